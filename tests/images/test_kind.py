"""Training on images, from Python and from the command line."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from pages import digits, idx_folder
from PIL import Image

import backprop as bp
from backprop.fitting import Fitting
from backprop.images.kind import in_groups
from backprop.settings import Settings

MODELS = Path(__file__).parents[1] / "models"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return idx_folder(tmp_path_factory.mktemp("idx"))


@pytest.fixture(scope="module")
def model(data):
    return bp.fit(data, epochs=6)


def fitting(data, **options):
    return Fitting.of(data, Settings.of(**options))


def label_folders(root, names=("ą", "B"), count=8, change=lambda image: image):
    """Black on white, as people's scans are."""
    for name, digit in zip(names, "017", strict=False):
        (root / name).mkdir(parents=True)
        for number, pixels in enumerate(digits(count, digit)[0]):
            change(Image.fromarray(255 - pixels)).save(root / name / f"{number}.PNG")
    return root


@pytest.mark.parametrize(
    "options", [{}, {"layers": "conv6k5s2-conv50k5s2-100"}, {"preset": "hsynapse"}], ids=str
)
def test_the_articles_network(options):
    network = fitting(digits(20), format="images", **options).network
    assert network.outline == [841, 1014, 1250, 100, 10]
    assert (network.neurons, network.parameters.size) == (3215, 133_816)


def test_other_networks_see_the_pictures_at_their_own_size(data):
    assert fitting(data, hidden=100).network.outline == [784, 100, 3]
    assert fitting(data, layers="conv2k3s2p1").network.outline == [784, 2 * 14 * 14, 3]
    assert fitting(data, size="12x10").network.shapes[0] == (10, 12)


def test_the_hsynapse_preset_is_the_articles_training(data):
    plan = fitting(data, preset="hsynapse")
    problem, recipe = plan.problem, plan.recipe
    assert (recipe.rule, recipe.eta, recipe.alpha) == ("momentum", 0.0005, 0)
    assert (recipe.batch_size, recipe.epochs, recipe.schedule) == (1, 10, "constant")
    assert {layer.activation for layer in plan.network.layers} == {"tanh"}
    assert plan.distort is None
    pixels = np.pad(digits(120, "017", seed=120)[0], [(0, 0), (0, 1), (0, 1)]).reshape(120, -1)
    np.testing.assert_allclose(problem.training.x[:], np.where(pixels > 127, 0.8, -0.8), rtol=1e-6)
    np.testing.assert_allclose(problem.codec.targets([7]), [[-0.8, -0.8, 0.8]], rtol=1e-6)
    order = problem.arrangement(plan.settings)(np.random.default_rng(0))
    assert (np.sort(problem.training.truth[order].reshape(-1, 3)) == [0, 1, 7]).all()
    assert bp.fit(data, preset="hsynapse", epochs=2).evaluate(data).accuracy > 0.9


def test_groups_are_shuffled_and_hold_every_picture_once():
    classes = np.repeat(np.arange(10), [5] * 9 + [7])
    order = in_groups(classes, np.random.default_rng(0))
    groups = classes[order[:50]].reshape(5, 10)
    assert sorted(order) == list(range(52))
    assert (np.sort(groups) == np.arange(10)).all()
    assert len({tuple(group) for group in groups}) == 5


def test_the_reader_preset_adds_to_the_training_rows_only():
    plan = fitting(digits(400), format="images", preset="reader")
    plain = fitting(digits(400), format="images", hidden=5).problem
    training = plan.problem.training
    np.testing.assert_array_equal(plan.problem.validation.x[:], plain.validation.x[:])
    np.testing.assert_array_equal(training.x[:360], plain.training.x[:])
    assert set(training.truth[360:]) == {-1, *range(10)}
    np.testing.assert_allclose(plan.problem.codec.targets([-1]), 0.1)
    x = plan.distort(training.x[:], np.random.default_rng(0))
    assert -1e-6 < x.min() < x.max() < 1 + 1e-6


def test_training_leaves_the_test_files_alone(run, folder):
    for path in idx_folder(folder / "d").glob("t10k*"):
        path.write_bytes(b"broken")
    run("train d --epochs 1 -o m.npz")
    assert "t10k-images" in run("evaluate m.npz d", code=1).err


def test_evaluate_scores_the_test_files(run, model, data, folder):
    model.save("m.npz")
    scores = run("evaluate m.npz --json --plot scores.png", data).json
    assert scores["confusion"] == [[14, 0, 0], [0, 13, 0], [0, 0, 13]]
    assert (folder / "scores.png").exists()


def test_predict_takes_pictures_in_any_form(model, tmp_path):
    x, y = digits(6, "017", seed=9)
    expected = model.outputs(x)
    assert model.predict(x).tolist() == y.tolist()
    for number, pixels in enumerate(x):
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    forms = [255 - x, x / 255, x.reshape(6, -1), x[:, None], x[..., None], list(x), tmp_path]
    for form in [*forms, np.stack([x] * 3, axis=-1), sorted(tmp_path.iterdir())]:
        np.testing.assert_allclose(model.outputs(form), expected, atol=1e-5)
    for one in (x[1], x[1].ravel(), tmp_path / "1.png", Image.fromarray(x[1]).resize((90, 90))):
        assert model.predict(one).tolist() == [1]


def test_a_folder_per_label(run, folder):
    root = label_folders(folder / "signs", ("a\u0328", "=B"))
    (root / "=B" / "Thumbs.db").write_bytes(b"x")
    (root / "=B" / "._0.png").write_bytes(b"x")
    (root / "=B" / "loop").symlink_to(root)
    (root / "stray.png").write_bytes((root / "=B" / "0.PNG").read_bytes())
    assert (
        "Left out 1 files, such as signs/stray.png" in run("train signs --epochs 15 -o m.npz").err
    )
    assert bp.load("m.npz").labels == ("=B", "ą")
    assert run("evaluate m.npz signs --json").json["right"] == 16
    (row,) = csv.DictReader(run("predict m.npz signs/stray.png").out.splitlines())
    assert (row["prediction"], row["file"]) == ("'=B", "signs/stray.png")


def test_train_and_test_folders_are_parts_and_not_labels(tmp_path, model):
    label_folders(tmp_path / "train", ("10", "2"))
    label_folders(tmp_path / "test", ("0", "1", "7"), count=2)
    assert fitting(tmp_path).problem.codec.labels == (2, 10)
    assert model.evaluate(tmp_path).summary()["right"] == 6


def test_colour_is_kept_when_there_is_any(tmp_path):
    for name in ("red", "green"):
        (tmp_path / name).mkdir()
        for side in range(70, 74):
            Image.new("RGB", (side, 80), name).save(tmp_path / name / f"{side}.jpg")
    model = bp.fit(tmp_path, epochs=10)
    assert model.network.shapes[0] == (3, 32, 32)
    assert model.predict([Image.new("RGB", (9, 9), "red")]).tolist() == ["red"]


def test_pictures_are_not_inverted_when_the_background_may_be_the_answer():
    x = np.repeat([10, 240], 8)[:, None, None] * np.ones((6, 6), int)
    y = np.repeat(["night", "day"], 8)
    assert bp.fit((x, y), format="images", epochs=20).evaluate((x, y)).accuracy == 1


def test_validation_is_small_and_apart():
    x, y = np.arange(30_000).reshape(-1, 1, 1) % 251 * np.ones((2, 5), int), np.arange(30_000) % 2
    problem = fitting((x, y), format="images").problem
    assert len(problem.validation) == pytest.approx(2000, abs=2)
    assert sorted([*problem.training.x.rows, *problem.validation.x.rows]) == list(range(30_000))


def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path):
    options = {"layers": "conv2k5s3", "schedule": "constant"}
    bp.fit(data, epochs=1, **options).save(tmp_path / "m.npz")
    np.testing.assert_array_equal(
        bp.fit(data, resume=tmp_path / "m.npz", epochs=2).network.parameters,
        bp.fit(data, epochs=2, **options).network.parameters,
    )


def test_a_problem_can_be_sent_to_a_sweeps_worker(data):
    problem = fitting(data).problem
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(problem)).training.x[:], problem.training.x[:]
    )


def test_a_model_carries_no_single_picture_of_the_users(model):
    x, y = digits(120, "017", seed=120)
    np.testing.assert_allclose(model.codec.means["7"][0], x[y == 7].mean(axis=0), atol=0.5)
    assert fitting(digits(30), format="images").problem.codec.sample() is None


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("empty", 1, "no IDX files, and no PNG or JPEG pictures in a subfolder per label"),
        ("one", 1, "one label only"),
        ("bad", 1, "bad/B/3.PNG is not a picture"),
        ("two --validation one", 1, "labels that are not trained on: C"),
        ("two --no-distort --distortions shift", 2, "would be ignored"),
        ("two --preset reader", 2, "digits 0 to 9"),
        ("two --preset hsynapse --size 9x9", 2, "28x28"),
    ],
)
def test_mistakes_get_a_plain_message(run, folder, line, code, message):
    (folder / "empty").mkdir()
    label_folders(folder / "one", "C", 1)
    label_folders(folder / "two", count=1)
    (label_folders(folder / "bad", count=1) / "B" / "3.PNG").write_text("text")
    assert message in run(f"train {line}", code=code).err


def test_a_saved_model_still_gives_its_answers():
    saved = json.loads((MODELS / "images.json").read_text("utf-8"))
    model = bp.load(MODELS / "images.npz")
    assert model.predict(np.array(saved["pictures"])).tolist() == saved["predictions"]
    np.testing.assert_allclose(
        model.outputs(np.array(saved["pictures"])), saved["outputs"], atol=1e-5
    )

"""From a table to a model and back to answers."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import backprop as bp
from backprop import kinds
from backprop.core import deferred
from backprop.settings import Settings
from backprop.tables import sentinels
from backprop.tables.table import Column

EXAMPLES = Path(__file__).parents[2] / "examples"
PENGUINS = EXAMPLES / "penguins.csv"
QUICK = {"hidden": 16, "epochs": 40}


def made(rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(1e9, 1, rows),
            "b": random.normal(0, 1e-3, rows),
            "c": random.choice(["red", "green", "blue"], rows),
        }
    )
    frame["y"] = 5000 + 100 * (frame.a - 1e9) + 1e5 * frame.b + 200 * (frame.c == "red")
    return frame


def problem(data, **options):
    return kinds.prepare(data, Settings.of(**options))


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_penguins_in_one_command(run):
    trained = run("train --target species -o m.npz --json", PENGUINS)
    assert trained.json["test"]["accuracy"] > 0.9 > 0.5 > trained.json["test"]["baseline"]
    assert "3 classes" in trained.err
    answers = pd.read_csv(io.StringIO(run("predict m.npz", PENGUINS).out))
    assert (answers.prediction == pd.read_csv(PENGUINS).species).mean() > 0.97
    np.testing.assert_allclose(
        answers[["p_Adelie", "p_Chinstrap", "p_Gentoo"]].sum(axis=1), 1, atol=1e-5
    )


def test_unscaled_numbers_need_no_preparing():
    model, fresh = bp.fit(made(), target="y"), made(seed=1)
    assert np.sqrt(np.mean((model.predict(fresh) - fresh.y) ** 2)) < 0.15 * fresh.y.std()


def test_a_saved_model_answers_alike_with_columns_in_any_order(folder):
    model, fresh = bp.fit(made(), target="y", epochs=3), made(20, 1)
    model.save("m.npz")
    fresh[["c", "b", "a"]].rename(columns=str.upper).to_csv("new.csv", index=False)
    np.testing.assert_allclose(bp.load("m.npz").predict("new.csv"), model.predict(fresh), rtol=1e-6)
    np.testing.assert_allclose(
        model.predict(fresh.iloc[0].to_dict()), model.predict(fresh)[:1], rtol=1e-6
    )
    with pytest.raises(bp.DataError, match="column b"):
        model.predict(fresh.drop(columns="b"))


def test_the_inputs_are_what_the_docs_say():
    frame = pd.DataFrame({"n": [0, 10, 20, 30, 40, None], "c": [*"aabab", None], "y": [*"pqpqpq"]})
    codec = bp.fit(frame, target="y", bins=2, epochs=1).codec
    (part,) = codec.stream({"n": [10, None, 1e6], "c": ["B", None, "new"]}, Settings())
    u = np.array([-10, 0, 1e6 - 20]) / (40 / 2.56)
    expected = np.c_[
        u / np.sqrt(1 + u**2 / 9),
        [0, 0.5, 0.5],
        [-0.5, -0.5, 0.5],
        [0, 1, 0],
        [[0, 1, 0], [0, 0, 1], [0, 0, 0]],
    ]
    np.testing.assert_allclose(part.x, expected, atol=1e-6)


def test_test_rows_change_nothing_that_is_learned():
    frame = made()
    frame["y"] = frame.y > 5000
    tested = problem(frame, target="y").splits.test
    prepared = problem(frame, target="y")
    model = bp.fit(frame, target="y", **QUICK)
    prepared.readings[tested, :2] = 99
    again = bp.fitting.Fitting(prepared, Settings.of(**QUICK)).run()
    np.testing.assert_array_equal(again.network.parameters, model.network.parameters)
    training = frame.b.to_numpy()[prepared.splits.member(0)[0]]
    assert model.codec.encoding.numbers[1].centre == np.quantile(training, 0.5, method="nearest")


@pytest.mark.parametrize("more", [{}, {"folds": 3}])
def test_copies_of_a_row_cannot_flatter_the_score(more):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 8))).assign(y=random.choice(["p", "q"], 400))
    frame = pd.concat([frame] * 3).assign(id=range(1200))
    model = bp.fit(
        frame, target="y", hidden=64, epochs=60, weight_decay=0, lasso=0, validation=0, **more
    )
    assert model.evaluate(frame).accuracy > 0.85
    assert model.facts["test"]["accuracy"] < 0.7
    assert model.facts["test"]["rows"] == pytest.approx(1200 if more else 120, abs=6)


@pytest.mark.parametrize("step", [1, -1])
def test_rows_in_date_order_hold_out_the_latest(step):
    frame = made(200).assign(day=pd.date_range("2020-01-01", periods=200))[::step]
    splits = problem(frame, target="y").splits
    days = [frame.day.to_numpy()[rows] for rows in (*splits.member(3), splits.test)]
    assert days[0].max() < days[1].min() <= days[1].max() < days[2].min()


def test_the_weekday_of_a_date_is_learned():
    days = pd.date_range("2020-01-01", periods=400)
    model = bp.fit({"day": days, "open": np.where(days.day_of_week < 5, "yes", "no")}, **QUICK)
    assert model.predict({"day": ["2021-03-05", "2021-03-06", "2021-03-08"]}).tolist() == [
        "yes",
        "no",
        "yes",
    ]


def test_splits_keep_the_classes_shares_and_train_on_every_class():
    frame = made(1000).assign(y=["rare"] + ["few"] * 99 + ["many"] * 900)
    prepared = problem(frame, target="y")
    assert (prepared.test.truth == "few").sum() in range(9, 12)
    for number in range(10):
        training, validation = prepared.member(number)
        assert "rare" in training.truth
        assert (validation.truth == "few").sum() in range(7, 12)


def test_xor_is_learned_whole(run):
    result = run("train --target xor -o m.npz", EXAMPLES / "xor.csv")
    assert "learned whole" in result.err
    assert "trained on" in result.out
    assert [
        row["prediction"] for row in rows_of(run("predict m.npz", EXAMPLES / "xor.csv").out)
    ] == [*"0110"]


@pytest.mark.parametrize("rule", ["momentum", "rprop", "lm"])
def test_every_rule_learns_a_table(rule):
    for target in ("y", "c"):
        score = bp.fit(
            made(),
            target=target,
            rule=rule,
            epochs=100,
            use=["a", "b", "c" if target == "y" else "y"],
        ).facts["test"]
        assert (
            score["rmse"] < 0.2 * score["baseline"]
            if target == "y"
            else score["accuracy"] > score["baseline"]
        )


def test_useless_columns_are_set_aside_and_named(run):
    made().assign(row=range(1, 301), same=7, note=[f"note {n}" for n in range(300)]).to_csv(
        "t.csv", index=False
    )
    assert (
        "row (ids), same (constant), note (ids or free text)"
        in run("train t.csv --target y --epochs 1 -o m.npz").err
    )
    assert bp.load("m.npz").codec.encoding.columns == ["a", "b", "c"]
    assert run("train t.csv --target y --ignore a,C --hidden 2 --json").json["layers"] == [1, 2, 1]
    assert "It has: a, b, c, y" in run("train t.csv", code=2).err


@pytest.mark.parametrize(
    ("rest", "value", "is_code"),
    [
        (range(2, 1400), -200, True),
        (range(18, 90), -1, True),
        (range(50), 9999, True),
        (range(114, 4000), 0, False),
        (range(9), -1, False),
        (range(20, 99), 99, False),
        (range(-90, 90), -100, False),
        ([1], -1, False),
    ],
)
def test_codes_for_missing(rest, value, is_code):
    column = Column("x", "number", np.array([*rest, *[value] * 20], float))
    assert sentinels.find([column]) == ({"x": (value,)} if is_code else {})


def test_a_code_gives_what_an_empty_cell_gives(caplog):
    coded, empty = made(), made()
    for frame, value in ((coded, -999), (empty, np.nan)):
        frame.loc[::7, "b"], frame.loc[::50, "y"] = value, value
    first, second = (bp.fit(frame, target="y", **QUICK) for frame in (coded, empty))
    assert "-999 is far from the rest of b, y" in caplog.text
    np.testing.assert_array_equal(first.predict(coded), second.predict(empty))


def test_a_code_that_only_new_rows_have_is_pointed_out(caplog):
    bp.fit(made(), target="y", epochs=1).predict(made(3).assign(b=-200))
    assert "b: -200.0 is far outside" in caplog.text


@pytest.mark.parametrize(
    "labels", [["007", "010"], [*"abcdeABCDE"], ["=1+1", "@x"], ["Łódź", "a,b"]]
)
def test_labels_come_back_as_written_and_inert(run, labels):
    pd.DataFrame({"x": [n + 0.5 for n in range(len(labels))] * 5, "y": labels * 5}).to_csv(
        "t.csv", index=False
    )
    run("train t.csv -o m.npz")
    answers = [row["prediction"] for row in rows_of(run("predict m.npz t.csv").out)]
    assert answers == ["'" * (label[0] in "=@") + label for label in labels] * 5
    assert run("evaluate m.npz t.csv --json").json["accuracy"] == 1


def test_labels_never_seen_are_named(run):
    run("train --target species --epochs 2 -o m.npz", PENGUINS)
    pd.read_csv(PENGUINS).replace("Gentoo", "Emperor").to_csv("t.csv", index=False)
    assert (
        "never seen these labels, so they count as wrong: 'Emperor'"
        in run("evaluate m.npz t.csv").err
    )


def test_several_targets(run):
    frame = made().assign(z=lambda f: -f.b)
    frame.to_csv("t.csv", index=False)
    run("train t.csv --target y --target z -o m.npz")
    answers = pd.read_csv(io.StringIO(run("predict m.npz t.csv").out))
    assert answers.prediction.corr(frame.y) > 0.98 < answers.prediction_z.corr(frame.z)


def test_weights_tilt_the_answer():
    frame = pd.DataFrame(
        {"x": [0.5, 1.5] * 10, "y": ["no"] * 16 + ["yes"] * 4, "w": [1] * 16 + [12] * 4}
    )
    for options, share in [
        ({}, 0.2),
        ({"class_weight": "balanced"}, 0.5),
        ({"class_weight": {"yes": 6}}, 0.6),
        ({"weight": "w"}, 0.75),
    ]:
        model = bp.fit(frame, target="y", use="x", **options)
        assert model.outputs({"x": [0.5]})[0, 1] == pytest.approx(share, abs=0.01)


def test_scores_agree_with_scikit_learn(run):
    metrics = pytest.importorskip("sklearn.metrics")
    frame = made().assign(noise=np.random.default_rng(5).normal(size=300))
    frame.to_csv("t.csv", index=False)
    run("train t.csv --target y --epochs 10 -o m.npz")
    scores, guess = (
        run("evaluate m.npz t.csv --json --plot r.png").json,
        bp.load("m.npz").predict(frame),
    )
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(frame.y, guess), 1e-5)
    assert scores["r2"] == pytest.approx(metrics.r2_score(frame.y, guess), 1e-5)
    assert list(scores["importance"])[-1] == "noise"
    frame["y"] = frame.y + 150 * np.sin(np.arange(300)) > 5100
    model = bp.fit(frame, target="y", **QUICK)
    summary, outputs = model.evaluate(frame).summary(), model.outputs(frame)
    assert summary["auc"] == pytest.approx(metrics.roc_auc_score(frame.y, outputs[:, 1]))
    assert summary["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(frame.y, outputs.argmax(1))
    )
    assert model.predict(frame).dtype == bool


def test_a_validation_file_is_not_trained_on(folder):
    made(50, 1).to_csv("v.csv", index=False)
    model = bp.fit(made(), target="y", validation="v.csv", test=0, **QUICK)
    scale = model.codec.wanted[0].scale
    assert model.history.validation.min() * scale == pytest.approx(
        model.evaluate("v.csv").rmse, 1e-4
    )


def test_an_interrupted_ensemble_resumes_to_the_same_weights():
    def stop(now):
        if now.epoch == 3:
            raise KeyboardInterrupt

    whole = bp.fit(PENGUINS, target="species", epochs=8)
    with pytest.raises(bp.Interrupted) as caught:
        bp.fit(PENGUINS, target="species", epochs=8, callback=stop)
    resumed = bp.fit(PENGUINS, resume=caught.value.model)
    assert len(whole.networks) > 1
    for ours, theirs in zip(resumed.networks, whole.networks, strict=True):
        np.testing.assert_array_equal(ours.parameters, theirs.parameters)


def test_a_table_too_large_to_encode_at_once_trains_alike(monkeypatch):
    kept = bp.fit(made(), target="y", epochs=3)
    monkeypatch.setattr(deferred, "SMALL", 0)
    np.testing.assert_array_equal(
        bp.fit(made(), target="y", epochs=3).network.parameters, kept.network.parameters
    )


def test_fann_data_with_one_output_a_class(run):
    Path("t.train").write_text("3 2 3\n0 0\n1 0 0\n0 1\n0 1 0\n1 1\n0 0 1\n")
    assert run("train t.train -o m.npz --json").json["training"]["accuracy"] == 1
    assert len({row["prediction"] for row in rows_of(run("predict m.npz t.train").out)}) == 3


def test_ctrl_c_after_the_first_network_has_finished_is_no_success(run, monkeypatch):
    def stop(now):
        if now.network > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(
        "backprop.cli.watching.run", lambda fitting, **_: fitting.run(callback=stop)
    )
    run("train --target species --hidden 4 --epochs 3 --folds 2 -o m.npz", PENGUINS, code=130)
    assert bp.load("m.npz").history.epochs == 3

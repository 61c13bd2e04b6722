"""`backprop morph` and the table behind it."""

import numpy as np
import pytest

import backprop as bp
from backprop.metrics import Window
from backprop.plots.glyphs import morph_figure
from backprop.tasks.morph import morph_table


@pytest.fixture(scope="module")
def model():
    return bp.fit()


def test_json_holds_the_frames_and_the_networks_outputs(run, model):
    frames = run("morph b h --json").json["frames"]
    x = bp.letters.morph("B", "H")
    assert [frame["pixels"] for frame in frames] == x.tolist()
    outputs = [[frame["outputs"][label] for label in model.labels] for frame in frames]
    np.testing.assert_allclose(outputs, model.network.predict(x))


def test_the_table_lists_the_letters_that_respond(run, model):
    lines = run("morph B H").out.splitlines()
    outputs = model.network.predict(bp.letters.morph("B", "H"))
    rows = {line[0]: line.split()[1:] for line in lines[1:] if line[1:3] == "  " and line[0] != " "}
    assert set(rows) == {model.labels[n] for n in np.flatnonzero(outputs.max(axis=0) >= 0.05)}
    assert rows["A"][6] == f"█{outputs[6, 0]:.2f}"
    assert rows["A"][0] == "·"


@pytest.mark.parametrize("line", ["B H", "I W --via o", "B H --steps 40", "ż 8 polish"])
def test_it_fits_80_columns_without_colour(run, line):
    out = run(f"morph {line} --rule adam").out
    assert max(map(len, out.splitlines())) <= 80
    assert "\x1b" not in out


def test_the_window_wants_a_strong_and_clear_output(run, model):
    model.save("m.npz")
    frames = run("morph B H --model m.npz --threshold 0.5 --margin 0.3 --json").json["frames"]
    for frame in frames:
        (second, _), (first, label) = sorted((y, k) for k, y in frame["outputs"].items())[-2:]
        assert frame["recognised"] == (label if first > 0.5 and first - second >= 0.3 else None)
    assert {frame["recognised"] for frame in frames} == {"B", "A", "H", None}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("B 7", "Unknown letter '7'"),
        ("B H --via ?", "Unknown letter '?'"),
        ("B H --steps 1", "--via none"),
        ("B H --model m.npz --hidden 5", "would be ignored"),
    ],
)
def test_bad_usage_is_refused_before_training(run, line, cause):
    err = run(f"morph {line}", code=2).err
    assert cause in err
    assert "Trained" not in err


def test_a_table_is_refused_as_having_no_glyphs(run, folder):
    (folder / "t.csv").write_text("name,age\nAla,7\nOla,9\n")
    assert "t.csv has no glyphs" in run("morph B H t.csv", code=1).err


def test_the_figure_shows_the_table(run, folder, model):
    table = morph_table(model, "B", "H", window=Window(0.5))
    axes = morph_figure(table).axes[1]
    letters = [label.get_text() for label in axes.get_yticklabels()]
    np.testing.assert_allclose(axes.images[0].get_array()[letters.index("H")], table.outputs[:, 7])
    run("morph B B --plot one.png")
    assert (folder / "one.png").read_bytes().startswith(b"\x89PNG")

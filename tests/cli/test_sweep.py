"""`backprop sweep` and `bp.sweep` on the letters."""

from statistics import median

import numpy as np
import pytest

import backprop as bp
from backprop.plots.canvas import render
from backprop.plots.training import sweep_figure


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_in_a_sweep_is_the_run_that_train_makes(run, jobs, engine):
    common = f"--epochs 15 --shuffle --engine {engine} --json"
    runs = run(
        f"sweep --hidden 4,6x5 --eta 0.2,0.9 --seeds 2 --seed 7 --jobs {jobs} {common}"
    ).json["runs"]
    assert [row["seed"] for row in runs] == [7, 8] * 4
    for row in runs:
        line = (
            f"--hidden {'x'.join(map(str, row['hidden']))} --eta {row['eta']} --seed {row['seed']}"
        )
        assert run(f"train {line} {common}", code=3).json["erms"] == row["erms"]


def test_small_layers_fail_as_in_the_article_and_the_advice_works(run):
    result = run("sweep --seeds 3 --json").json
    good = {
        size: sum(r["converged"] for r in result["runs"] if r["hidden"] == [size])
        for size in range(4, 14)
    }
    assert [good[size] for size in (4, 5, 6, 9, 10, 13)] == [0, 0, 0, 3, 3, 3]
    smallest = min(size for size in good if good[size] == 3)
    trained = run(result["best"]["command"].removeprefix("backprop"), "--json").json
    assert (trained["layers"], trained["converged"]) == ([35, smallest, 26], True)


def test_the_table_gives_the_share_median_and_range(run):
    epochs = [bp.fit(hidden=10, rule="rprop", seed=seed).history.epochs for seed in range(3)]
    lines = run("sweep --hidden 1,10 --rule rprop --epochs 300 --seeds 3").out.splitlines()
    assert lines[1].split()[:5] == ["1", "88", "0/3", "-", "-"]
    assert lines[2].split()[:5] == [
        "10",
        "646",
        "3/3",
        str(median(epochs)),
        f"{min(epochs)}..{max(epochs)}",
    ]
    assert lines[2].endswith("<-")


def test_with_a_validation_set_it_is_what_decides(run):
    line = "sweep --hidden 1,10 --rule rprop --epochs 100 --validation letters --seeds 2"
    assert "validation ERMS" in run(line).out
    assert run(line, "--json").json["best"]["hidden"] == [10]


def test_a_diverging_run_is_a_row(run):
    line = "sweep --hidden 5 --activation linear --output-activation linear --epochs 9 --seeds 1"
    result = run(line, "--eta", "0.01,50", "--json").json
    assert [(r["diverged"], r["erms"] is None) for r in result["runs"]] == [
        (False, False),
        (True, True),
    ]
    assert result["best"] is None
    assert (
        "No setting learned" in run(line, "--eta", 50, "--target-error", 0, "--plot", "p.png").out
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--hidden 1..1000 --seeds 1000", "at most 100,000"),
        ("--activation sigmoid,step", "cannot be trained"),
        ("--jobs 0", "jobs must be"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(run, folder, line, cause):
    assert cause in run(f"sweep -o runs.csv {line}", code=2).err
    assert not list(folder.iterdir())


def test_the_figure_has_the_winners_curve_and_a_heat_map_of_epochs():
    result = bp.sweep(hidden=[1, *range(9, 15)], eta="0.05,0.1", rule="rprop", epochs=200, seeds=3)
    figure = sweep_figure(result)
    curves, heat = (panel.axes[0] for panel in figure.subfigs)
    best = result.best
    lines = {line.get_label(): line for line in curves.lines}
    winner = lines[f"hidden {best['hidden'][0]}, eta {best['eta']}"]
    assert winner.get_xdata()[-1] == result.winner.epochs[0]
    cells = heat.images[0].get_array().filled(np.nan)
    assert np.isnan(cells[:, 0]).all()
    assert cells[1, 2] == median(
        r["epochs"] for r in result.runs if (r["hidden"], r["eta"]) == ([10], 0.1)
    )
    assert render(figure).startswith(b"\x89PNG")

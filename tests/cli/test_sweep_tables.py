"""`backprop sweep` on tables, and under a limit on flash."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import backprop as bp
from backprop import kinds
from backprop.fitting import Fitting
from backprop.settings import Settings
from backprop.tasks import budget

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
QUICK = "--target species --epochs 4 --engine numpy"


def sweep(run, options, code=0):
    return run(f"sweep {QUICK} --seeds 1 --jobs 1 {options}", PENGUINS, code=code)


def follow(run, best, more=""):
    return run(f"{best['command'].removeprefix('backprop')} --json {more}").json


def test_lists_of_table_options_and_the_advice_repeats_the_run(run):
    lists = "--hidden 6 --bins 0,4 --dropout 0,0.2 --weight-decay 0,5"
    result = sweep(run, f"{lists} --json").json
    assert len({row["validation"] for row in result["runs"]}) == 8
    best = result["best"]
    (row,) = (
        row
        for row in result["runs"]
        if all(row[name] == best[name] for name in ("bins", "dropout", "weight_decay"))
    )
    assert follow(run, best)["erms"] == row["erms"]


@pytest.mark.parametrize("weights", [("balanced",), ("Adelie=9", "Gentoo=2")])
def test_class_weights_are_one_setting_and_count_in_the_judging(run, weights):
    flags = " ".join(f"--class-weight {weight}" for weight in weights)
    (row,) = sweep(run, f"--hidden 5 {flags} --json").json["runs"]
    options = {"target": "species", "epochs": 4, "engine": "numpy", "hidden": 5}
    weighted = bp.fit(PENGUINS, class_weight=weights, **options).history
    assert row["validation"] == pytest.approx(weighted.validation.min(), rel=1e-5)
    assert row["erms"] == weighted.erms[-1] != bp.fit(PENGUINS, **options).history.erms[-1]


def test_folds_give_the_score_that_train_gives(run):
    result = sweep(run, "--layers 4-3 --folds 3 --json").json
    assert result["runs"][0]["score"] == follow(run, result["best"])["test"]["accuracy"] < 1


def test_an_ensemble_is_not_judged_on_rows_that_it_learned():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 21))).add_prefix("c")
    options = {"hidden": 64, "epochs": 40, "eta": 0.02, "ensemble": 4, "engine": "numpy"}
    result = bp.sweep(noise, target="c0", validation=0.25, seeds=1, jobs=1, **options)
    assert result.runs[0]["score"] > 0.85 * noise.c0.std()


def test_the_best_that_fits_is_recommended_and_exports_to_that_size(run):
    result = sweep(run, "--max-bytes 6K --json").json
    runs, best = result["runs"], result["best"]
    assert 0.97 * 6144 < max(row["flash"] for row in runs) <= 6144
    assert len({row["bins"] for row in runs}) > 1
    assert {len(row["hidden"]) for row in runs} == {1, 2}
    winner = min(runs, key=lambda row: row["validation"])
    assert (best["hidden"], best["bins"]) == (winner["hidden"], winner["bins"])
    follow(run, best, "-o m.npz")
    assert run("export m.npz m.h --json").json["flash"] == best["flash"]


def test_what_does_not_fit_is_not_trained(run):
    result = sweep(run, "--hidden 4,300 --max-bytes 8000")
    assert "Left out 1 of 2" in result.err
    assert [line.split()[0] for line in result.out.splitlines()[:2]] == ["hidden", "4"]
    assert "within 8,000 bytes" in result.out


def test_with_room_to_spare_the_default_model_takes_part(run):
    runs = sweep(run, "--max-bytes 4M --bins 4 --json").json["runs"]
    usual = bp.fit(PENGUINS, target="species", epochs=1, bins=4, engine="numpy")
    assert runs[-1]["parameters"] == sum(network.parameters.size for network in usual.networks)


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--max-bytes 900", "the smallest takes"), ("--max-bytes lots", "must be a number")],
)
def test_a_limit_that_cannot_be_met_is_refused(run, options, cause):
    assert cause in sweep(run, options, code=2).err


def test_the_letters_keep_their_small_steps(run):
    runs = run("sweep --max-bytes 4600 --epochs 1 --seeds 1 --jobs 1 --engine numpy --json").json
    sizes = [row["hidden"][0] for row in runs["runs"]]
    assert sizes == [*range(4, sizes[-1] + 1)]
    assert bp.export(bp.fit(hidden=sizes[-1] + 1, epochs=1), "m.h").footprint.flash > 4600


def test_sizes_stay_within_what_the_rule_can_train():
    problem = kinds.prepare(PENGUINS, Settings.of(target="species"))
    grid = budget.proposed(problem, [Settings(rule="lm", bins=0)], 2**20, 1)
    assert 2900 < max(Fitting(problem, one).network.parameters.size for one in grid) <= 3000


def test_folds_take_no_list(run):
    assert "takes one number" in sweep(run, "--folds 3,5", code=2).err


def test_sizes_as_chips_are_sold():
    assert [*map(budget.parse, ["8K", "8 kB", "1.5KiB", 500])] == [8192, 8192, 1536, 500]

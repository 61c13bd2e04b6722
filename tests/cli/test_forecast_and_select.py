"""What `forecast` and `select` print, and that the commands they suggest work."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest

import backprop as bp

EXAMPLES = Path(__file__).parents[2] / "examples"
SALES, PENGUINS = EXAMPLES / "sales.csv", EXAMPLES / "penguins.csv"
SEARCH = "--generations 2 --population 4 --hidden 8"


def rows(outcome):
    return list(csv.DictReader(outcome.out.splitlines()))


def test_a_forecast_is_csv_with_its_backtest_beside_it(run, folder):
    outcome = run("forecast --target sales --ahead 3 --plot f.png", SALES)
    expected = bp.forecast(SALES, ahead=3)
    assert [row["date"] for row in rows(outcome)] == ["2025-01-01", "2025-02-01", "2025-03-01"]
    for name in ("prediction", "low", "high"):
        printed = [float(row[name]) for row in rows(outcome)]
        assert printed == pytest.approx(getattr(expected, name), abs=0.01)
    for words in ("same as last ", 'It beats "same as last season (year)"', "80% interval held"):
        assert words in outcome.err
    assert (folder / "f.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in run("forecast --plot f.png", SALES, code=1).err


def test_share_prices_are_said_not_to_be_beaten(run, folder):
    prices = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 600).cumsum())
    np.savetxt(folder / "p.csv", prices, header="close", comments="")
    outcome = run("forecast p.csv --ahead 5 --hidden 8 --json")
    assert 'does not beat "same as last"' in outcome.err
    assert outcome.json["backtest"]["verdict"] == "no better"
    assert [row["step"] for row in outcome.json["forecast"]] == ["601", "602", "603", "604", "605"]
    assert outcome.json["forecast"][0]["prediction"] == pytest.approx(prices[-1], rel=0.01)


def test_the_suggested_forecast_repeats_the_selected_one(run):
    searched = run(f"forecast --ahead 2 --select {SEARCH} --json", SALES)
    again = run(searched.json["command"].removeprefix("backprop") + " --json")
    assert again.json["forecast"] == searched.json["forecast"]
    assert again.json["inputs"] == searched.json["selected"]
    everything = run("forecast --ahead 2 --hidden 8 --json", SALES)
    assert searched.json["mae_of_all"] == everything.json["backtest"]["mae"]
    assert "generation 2/2" in searched.err


def test_the_suggested_training_takes_the_selected_columns(run):
    result = run(f"select --target species {SEARCH} --json", PENGUINS).json
    assert min(result["score"], result["score_of_all"]) > 0.9 > result["baseline"]
    run(shlex.join([*shlex.split(result["command"])[1:], "-o", "m.npz"]))
    assert set(bp.load("m.npz").codec.groups()) == set(result["selected"])


def test_select_reports_in_words(run, folder):
    outcome = run(f"select --target species {SEARCH} --plot s.svg", PENGUINS)
    for words in ("of 7 inputs", "rows that the search never saw", "all 7", "backprop train"):
        assert words in outcome.out
    assert "bill_length_mm" in (folder / "s.svg").read_text()


def test_bad_data_and_bad_usage_differ(run):
    assert "needs 132" in run("forecast --ahead 60", SALES, code=1).err
    assert "without --select" in run("forecast --price 0.1", SALES, code=2).err
    assert "--target" in run("select", PENGUINS, code=2).err

"""Forecasts of series whose future is known, and the honesty of the backtest."""

from dataclasses import replace

import numpy as np
import pytest

import backprop as bp
from backprop.series import intervals, seasons
from backprop.tasks import forecaster

SHAPE = np.array([-3, -4, -1, 0, 1, 3, 5, 4, 1, -1, -3, -2.0])


def dated(values, unit, **others):
    days = (np.datetime64("2000-01", unit) + np.arange(len(values))).astype("M8[s]")
    return {"date": days, "y": values, **others}


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def forecast(data, **options):
    named = {"target": "y"} if isinstance(data, dict) else {}
    return bp.forecast(data, **{"jobs": 1, "ensemble": 1} | named | options)


@pytest.mark.parametrize(
    ("unit", "count", "options"),
    [
        ("M", 120, {}),
        ("D", 1100, {"use": "other", "epochs": 2}),
        (None, 120, {}),
        ("M", 120, {"select": True, "generations": 2, "population": 4}),
    ],
)
@pytest.mark.parametrize("late", [0, 13])
def test_nothing_looks_ahead(unit, count, options, late):
    """From the cut on, the series has another scale, sign and trend, and no season."""
    steps, cut = np.arange(count), count - count // 4 + late
    y, other = 50 + 0.2 * steps + SHAPE[steps % 12] + noise(count), noise(count, 1)
    y[[30, 31, cut - 2]] = other[cut - 1] = np.nan  # a gap must not be filled from after it
    tests = []
    for changed in (False, True):
        after = changed & (steps >= cut)
        values, past = (np.where(after, 1e4 * noise(count, 2), v) for v in (y, other))
        data = dated(values, unit, other=past) if unit else values
        tests.append(forecast(data, ahead=6, **options).backtest)
    first, second = tests
    before = first.origins < cut
    assert before.any()
    for name in ("predictions", "low", "high"):
        ours, theirs = getattr(first, name), getattr(second, name)
        assert np.isfinite(ours).all()
        assert np.array_equal(ours[before], theirs[before])
        assert not np.isclose(ours[~before], theirs[~before]).all()
    assert len(first.rivals) > 1
    for name, rival in first.rivals.items():
        assert np.array_equal(rival[before], second.rivals[name][before])


T = np.arange(132)


@pytest.mark.parametrize(
    ("clean", "logged"),
    [
        (100 * np.exp(0.012 * T + 0.06 * SHAPE[T % 12]), True),
        (30 - 0.5 * T + 3 * SHAPE[T % 12], False),
    ],
)
@pytest.mark.parametrize("dates", [True, False])
def test_trend_and_season_are_continued(clean, logged, dates):
    spread = 0.01 * clean if logged else np.ones(132)
    past = (clean + spread * noise(132))[:120]
    result = forecast(dated(past, "M") if dates else past, ahead=12)
    assert np.abs((result.prediction - clean[120:]) / spread[120:]).max() < 2
    assert (result.logged, result.backtest.verdict) == (logged, "better")
    assert (result.low < result.prediction).all()
    assert (result.prediction < result.high).all()


@pytest.mark.parametrize(
    "whole",
    [np.zeros(43), np.full(43, -7.5), 3 + 2.0 * T[:43], 1.1 ** T[:43], np.tile([1.0, 5, 2, 8], 13)],
)
def test_an_exact_pattern_is_continued_exactly(whole):
    assert forecast(whole[:-3], ahead=3).prediction == pytest.approx(whole[-3:], rel=1e-6)


def test_a_series_that_wakes_up_late_is_followed():
    assert forecast([0] * 80 + [50] * 20, ahead=2).prediction == pytest.approx([50, 50], abs=1)


def test_the_networks_learn_what_no_linear_rule_can(monkeypatch):
    values = [0.3]
    for _ in range(400):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    result, predict = forecast(values[:-1]), forecaster.Forecaster.predict
    assert result.prediction[0] == pytest.approx(values[-1], abs=0.05)
    monkeypatch.setattr(
        forecaster.Forecaster, "predict", lambda self, cases: predict(replace(self, trust=0), cases)
    )
    assert result.backtest.mae < 0.5 * forecast(values[:-1]).backtest.mae


def test_a_leading_column_is_used_and_selected():
    lead = noise(303)
    data = {"y": lead[:-3] * 5 + noise(300, 1) * 0.1, "lead": lead[2:-1], "idle": noise(300, 2)}
    result = forecast(data, ahead=2, use="lead,idle", select=True, generations=4, population=8)
    assert "past-lead" in result.inputs
    assert result.inputs == result.evolution.selected
    assert result.prediction == pytest.approx(5 * lead[300:302], abs=0.5)
    assert result.backtest.mae < 0.1 * forecast(data, ahead=2).backtest.mae


def test_a_holiday_is_found_by_its_date():
    data = dated(100 + noise(5 * 365 - 10), "D")
    data["y"][np.char.find(data["date"].astype(str), "-12-25") > 0] -= 40
    result = forecast(data, ahead=7, ensemble=4, backtest=10, refit=10)
    assert str(result.dates[result.prediction.argmin()]).startswith("2004-12-25")
    assert result.prediction.min() < 80


def test_counts_are_never_forecast_below_zero():
    counts = np.random.default_rng(0).poisson(np.tile([0, 0, 0.2, 0.5, 1, 4, 0], 30))
    result = forecast(dated(counts, "D"), ahead=7)
    assert result.low.min() == 0 <= result.prediction.min()
    assert result.prediction.argmax() == 5


def test_the_backtest_is_scored_against_the_right_values():
    y = 50 + SHAPE[T % 12] + noise(132)
    test = forecast(dated(y, "M"), ahead=14, backtest=36).backtest
    assert test.origins.tolist() == list(range(95, 131))
    misses = {"ours": [], "last": [], "season": [], "held": []}
    for row, origin in enumerate(test.origins):
        for lead in range(1, min(14, 131 - origin) + 1):
            outcome = y[origin + lead]
            misses["ours"].append(outcome - test.predictions[row, lead - 1])
            misses["last"].append(outcome - y[origin])
            misses["season"].append(outcome - y[origin + lead - (12 if lead <= 12 else 24)])
            misses["held"].append(test.low[row, lead - 1] <= outcome <= test.high[row, lead - 1])
    ours = [test.mae, *test.summary()["baselines"].values(), test.coverage]
    assert ours == pytest.approx([np.abs(each).mean() for each in misses.values()])


def test_a_random_walk_is_not_claimed_and_its_interval_is_right():
    result = forecast(noise(2000).cumsum(), ahead=9, epochs=1)
    assert (result.backtest.verdict, result.seasons) == ("no better", [])
    assert result.high - result.prediction == pytest.approx(1.2816 * np.sqrt(T[1:10]), rel=0.15)
    assert 0.75 < result.backtest.coverage < 0.85


def test_an_interval_needs_a_few_errors():
    assert np.isnan(intervals.reach(np.ones((3, 2)), 0.8)).all()
    misses = np.abs(noise((5000, 2)))
    assert intervals.reach(misses, 0.95) == pytest.approx([1.96, 1.96], rel=0.05)


@pytest.mark.parametrize("period", [2, 7, 24, 50])
def test_a_season_is_found_without_dates(period):
    steps = np.arange(400)
    values = 0.1 * steps + 4 * np.cos(2 * np.pi * steps / period) + noise(400)
    assert [season.period for season in seasons.found(values)] == [period]


def test_the_result_depends_on_the_seed_and_not_on_the_cores():
    values = np.sin(T**1.2 / 3) ** 3
    one, two, other = (
        forecast(values, ahead=2, **options).backtest.predictions
        for options in ({}, {"jobs": 2}, {"seed": 1})
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ahead": 0}, "ahead must be a whole number"),
        ({"level": 80}, "level must be a number from 0.5 to 0.99"),
        ({"seconds": 5}, "ignored without --select"),
        ({"select": True, "inputs": "lag1"}, "Use one"),
        ({"inputs": "lag1,rsi"}, "no input 'rsi'. Choose from: lag1"),
        ({"folds": 3}, "would ignore --folds"),
        ({"backtest": 130}, "--backtest must be from 4 to 122"),
        ({"season": 100}, "needs 200 steps"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bp.BackpropError, match=message):
        forecast(noise(132), **options)


def test_a_cluster_gives_the_same_search_and_forecast():
    values, options = np.sin(T**1.2 / 3), {"select": True, "generations": 2, "population": 4}
    with pytest.importorskip("distributed").LocalCluster(
        host="127.0.0.1",
        n_workers=1,
        threads_per_worker=1,
        dashboard_address=None,
        silence_logs=50,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        there = forecast(values, jobs=None, cluster=cluster.scheduler_address, **options)
    here = forecast(values, **options)
    assert there.evolution == here.evolution
    assert np.array_equal(there.backtest.predictions, here.backtest.predictions)

"""Scores `bp.forecast` and `bp.select`, each figure beside its target.

    python benchmarks/forecasts.py DATA [--only forecast|walks|select] [--seed N] [--earlier]

DATA holds series/ with the three files named below. To work on the method, use --earlier: it cuts
off the years that are scored, and tests on those before them.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np

import backprop as bp
from backprop.tables.reading import read_table

# file, column, steps ahead, steps scored, steps in a year, the naive forecast's season, target
SERIES = (
    ("airline-passengers.csv", "Passengers", 12, 36, 12, 12, 0.55),
    ("daily-min-temperatures.csv", "Temp", 14, 730, 365, 365, 0.70),
    ("opsd_germany_daily.csv", "Consumption", 14, 730, 365, 7, 0.65),
)
TRUE_INPUTS = {"x1", "x2", "x3", "x4", "x5"}


def show(what, figure, target, met):
    print(f"{what:58}{figure:>10}   target {target:12}{'met' if met else 'MISSED'}", flush=True)


def forecasts(folder, seed, earlier):
    held = []
    for file, column, ahead, window, year, season, target in SERIES:
        table = read_table(folder / "series" / file)
        table = table.take(slice(-window)) if earlier else table
        began = time.perf_counter()
        result = bp.forecast(
            table, target=column, ahead=ahead, backtest=window, refit=year, seed=seed
        )
        test, leads = result.backtest, np.arange(1, ahead + 1)
        # The naive forecast is worked out here, so that the library does not mark its own work.
        steps = test.origins[:, None] + leads - season * -(-leads // season)
        naive = np.abs(result.series.values[steps] - test.outcomes)
        known = ~np.isnan(naive)
        ours = np.abs(test.predictions - test.outcomes)[known].mean()
        share = ours / naive[known].mean()
        show(f"{file}: error / seasonal naive", f"{share:.3f}", f"{target:.2f}", share <= target)
        held.append(((test.low <= test.outcomes) & (test.outcomes <= test.high))[known])
        print(
            f"    {len(test.origins)} origins, error {ours:.4g} against {naive[known].mean():.4g}, "
            f"interval held {held[-1].mean():.1%}, trust {result.trust:.1f}, {test.verdict}, "
            f"{time.perf_counter() - began:.1f} s"
        )
    for what, share in (
        ("all outcomes pooled", np.concatenate(held).mean()),
        ("mean of the three series", np.mean([each.mean() for each in held])),
    ):
        show(f"80% interval, {what}", f"{share:.1%}", "70 to 90%", 0.7 <= share <= 0.9)


def walks(seed):
    """Random walks, like share prices: nothing can beat their last value."""
    for length, ahead in ((120, 12), (1000, 10)):
        claims, shares, held = 0, [], []
        for number in range(100):
            steps = np.random.default_rng([length, number]).normal(0, 0.01, length + ahead)
            past, future = np.split(100 * np.exp(steps.cumsum()), [length])
            result = bp.forecast(past, ahead=ahead, seed=seed)
            test = result.backtest
            claims += test.verdict == "better"
            shares.append(test.mae / test.error(test.rivals["same as last"]))
            held.append((result.low <= future) & (future <= result.high))
        print(
            f"100 random walks of {length}, {ahead} ahead: error / same as last {np.mean(shares):.2f}, "
            f"{claims} said to beat it, interval held {np.mean(held):.0%} of the real future"
        )


def selections(first):
    passed = 0
    for seed in range(first, first + 10):
        random = np.random.default_rng(seed)
        x = random.uniform(-1, 1, (50, 2000))
        y = x[0] + 0.8 * np.sin(np.pi * x[1]) + 2 * x[2] ** 2 + 0.6 * np.sign(x[3] * x[4])
        table = {f"x{n + 1}": column for n, column in enumerate(x)}
        began = time.perf_counter()
        result = bp.select(table | {"y": y + random.normal(0, 0.3, 2000)}, target="y", seed=seed)
        found, others = TRUE_INPUTS & {*result.selected}, {*result.selected} - TRUE_INPUTS
        passed += found == TRUE_INPUTS and len(others) <= 3
        print(
            f"    seed {seed}: {len(found)} of 5 and {len(others)} others, RMSE {result.score:.3f} "
            f"against {result.score_of_all:.3f} with all, {time.perf_counter() - began:.1f} s",
            flush=True,
        )
    show("select: seeds with all 5 and at most 3 others", f"{passed} of 10", "9", passed >= 9)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["forecast", "walks", "select"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--earlier", action="store_true")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    if given.only in {None, "forecast"}:
        forecasts(given.data, given.seed, given.earlier)
    if given.only in {None, "walks"}:
        walks(given.seed)
    if given.only in {None, "select"}:
        selections(given.seed)


if __name__ == "__main__":
    main()

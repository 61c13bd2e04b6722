"""Forecasting a series, after testing the same method on its past."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from backprop import parsing
from backprop.core import checks
from backprop.core.arrays import Array
from backprop.core.threads import one_blas_thread
from backprop.errors import DataError, SettingError
from backprop.files import log
from backprop.jobs import Workers
from backprop.series import intervals, seasons
from backprop.series.backtest import Backtest, rivals
from backprop.series.inputs import Cases
from backprop.series.reading import Series, read_series
from backprop.settings import Settings
from backprop.tables.table import listed
from backprop.tasks import quick
from backprop.tasks.forecaster import Lesson, learn
from backprop.tasks.genetic import Evolution, Genome, Report, Search, evolve

OPTIONS = (*quick.OPTIONS, *quick.READING)
MOST_AHEAD = 10_000
MOST_REFITS = 1000
MOST_CASES = 200_000  # in the backtest; past this, it takes every second origin, or third...
MOST_POOLED = 3_000_000  # errors, over all the intervals; past this, neighbours share a width
SEARCH = Search(generations=10, population=16, price=0.002)
_CHECKS = {
    "ahead": parsing.number(partial(checks.whole, most=MOST_AHEAD)),
    "level": parsing.number(partial(checks.between, low=0.5, high=0.99)),
    "time": parsing.text,
    "season": parsing.count,
    "backtest": parsing.count,
    "refit": parsing.count,
    "inputs": parsing.texts,
}


@dataclass(frozen=True)
class Request:
    """The options that only a forecast has."""

    ahead: int = 1
    level: float = 0.8
    time: str | None = None
    season: int | None = None
    backtest: int | None = None
    refit: int | None = None
    inputs: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Forecast:
    series: Series
    prediction: Array
    low: Array
    high: Array
    level: float  # the share of outcomes that should lie between those two
    backtest: Backtest
    inputs: list[str]
    seasons: list[str]
    logged: bool  # the trend and seasons multiply, rather than add
    trust: float  # how much of the networks' correction is used, from 0 to 1
    evolution: Evolution | None = None
    mae_of_all: float | None = None  # after a search: the backtest's error with every input

    @property
    def dates(self) -> Array:
        """Of the predictions; numbers, for a series that has no dates."""
        return self.series.timeline.stamps[len(self.series) :]


@dataclass(frozen=True, eq=False)
class _Plan:
    series: Series
    settings: Settings
    ahead: int
    origins: Array  # the last is the present
    ends: Array  # for each origin, how many steps its fit learned from
    scored: int  # the first of the origins to count; earlier ones only give intervals their errors
    window: int  # the steps that are counted
    spacing: int  # between origins

    def cases(self, origins: Array) -> Cases:
        leads = np.arange(1, self.ahead + 1)
        return Cases(np.repeat(origins, self.ahead), np.tile(leads, len(origins)))


@dataclass(frozen=True, eq=False)
class _Fit:
    end: int
    predictions: Array  # (its origins, leads)
    inputs: list[str]
    seasons: list[str]
    logged: bool
    trust: float


@one_blas_thread()
def forecast(
    data: Any,
    *,
    select: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Report | None = None,
    **options: Any,
) -> Forecast:
    """Continue a series in a file, a DataFrame, a pandas Series or a list of numbers.

    Args:
        select: choose the inputs by a genetic search, on the steps before the backtest.
        options: those of `backprop forecast`: `target`, `ahead`, `level`, `season`, `use` and so on.
        progress: is given the search's generations done, the most there can be, and a remark.
    """
    request, workers = quick.take(options, Request(), _CHECKS), Workers(jobs, cluster)
    if not select and (idle := [n for n in vars(SEARCH) if options.get(n) is not None]):
        raise SettingError(f"--{idle[0]} would be ignored without --select.")
    if select and request.inputs:
        raise SettingError("--select and --inputs both choose the inputs. Use one.")
    search = SEARCH.updated(options)
    settings = quick.settings_of(options, OPTIONS, "forecast")
    plan = _plan(read_series(data, settings, request.ahead, request.time), settings, request)
    threads = quick.fitting(np.zeros((2, 1)), np.zeros((2, 1)), settings).frees_python()
    names, evolution = _known(plan, request.inputs), None
    if select:
        lesson = Lesson.of(plan.series, plan.ends[plan.scored], plan.ahead)
        judge, seed = partial(_error, lesson, settings), settings.seed or 0
        evolution = evolve(judge, lesson.inputs, search, seed, workers, threads, progress)
        names = evolution.selected
    result = _forecast(plan, names, request.level, workers, threads)
    if select:
        everything = _forecast(plan, None, request.level, workers, threads)
        return replace(result, evolution=evolution, mae_of_all=everything.backtest.mae)
    return result


def _plan(series: Series, settings: Settings, request: Request) -> _Plan:
    count, ahead = len(series), request.ahead
    fewest = ahead + 9  # steps for the first fit
    window = request.backtest or max(count // 4, ahead + 3)
    if not ahead + 3 <= window <= count - fewest:
        raise DataError(
            f"With {count:,} steps and --ahead {ahead:,}, --backtest must be from "
            f"{ahead + 3:,} to {count - fewest:,}."
        )
    start, refit = count - window, request.refit or -(-window // 3)
    if window > MOST_REFITS * refit:
        raise SettingError(
            f"--refit must be {-(-window // MOST_REFITS)} or more: the limit is {MOST_REFITS:,} fits."
        )
    series = _seasoned(series, request.season, start)
    cycles = (2 * int(np.ceil(season.period)) for season in series.timeline.seasons)
    first = max(
        start - window, min(count // 3, start), fewest, *(c for c in cycles if c <= start - ahead)
    )
    spacing = -(-window * ahead // MOST_CASES)
    while any(np.gcd(spacing, round(s.period)) > 1 for s in series.timeline.seasons):
        spacing += 1  # or the origins would all fall on one day of the week
    sizes = np.arange(start - (start - first) // spacing * spacing, count, spacing)
    sizes = sizes[~np.isnan(series.values[sizes - 1])]
    if not (sizes >= start).any():
        raise DataError(f"The last {window:,} steps are nearly all gaps. Give a longer --backtest.")
    ends = np.maximum(start + (sizes - start) // refit * refit, first)
    origins, ends = np.append(sizes, count) - 1, np.append(ends, count)
    return _Plan(
        series, settings, ahead, origins, ends, int((sizes < start).sum()), window, spacing
    )


def _seasoned(series: Series, length: int | None, start: int) -> Series:
    """With the season that was asked for, or the calendar's, or one found before `start`."""
    chosen = series.timeline.seasons
    if length:
        if length > len(series) // 2:
            raise DataError(
                f"A season of {length:,} needs {2 * length:,} steps, and there are {len(series):,}."
            )
        alike = tuple(season for season in chosen if round(season.period) == length)
        chosen = alike or (seasons.Season("season", length),) * (length > 1)
    elif not chosen:
        chosen = seasons.found(series.values[:start])
    return replace(series, timeline=replace(series.timeline, seasons=chosen))


def _known(plan: _Plan, asked: tuple[str, ...] | None) -> Collection[str] | None:
    if not asked:
        return None
    offered = Lesson.of(plan.series, len(plan.series), plan.ahead).inputs
    names = [part.strip() for n in asked for part in ([n] if n in offered else n.split(","))]
    if unknown := [name for name in names if name not in offered]:
        raise SettingError(f"There is no input {unknown[0]!r}. Choose from: {listed(offered, 99)}.")
    return names


def _error(lesson: Lesson, settings: Settings, genome: Genome, trial: int) -> float:
    names = list(lesson.inputs)
    return learn(lesson, replace(settings, ensemble=1), [names[g] for g in genome], trial).error


def _fit(shared: tuple[_Plan, Collection[str] | None], end: int) -> _Fit:
    plan, names = shared
    lesson = Lesson.of(plan.series, end, plan.ahead)
    forecaster = learn(lesson, plan.settings, names)
    predictions = forecaster.predict(plan.cases(plan.origins[plan.ends == end]))
    return _Fit(
        end,
        predictions.reshape(-1, plan.ahead),
        [name for name in lesson.inputs if names is None or name in names],
        [f"{season.name} ({season.period:.0f} steps)" for season in lesson.parts.seasons],
        lesson.parts.logged,
        forecaster.trust,
    )


def _forecast(
    plan: _Plan, names: Collection[str] | None, level: float, workers: Workers, threads: bool
) -> Forecast:
    with workers.sharing(_fit, (plan, names), threads) as results:
        fits = sorted(results(np.unique(plan.ends).tolist()), key=lambda fit: fit.end)
    series, cases, last = plan.series, plan.cases(plan.origins), fits[-1]
    # A series that has never been negative, such as sales, is not forecast to be.
    floors = np.where(np.fmin.accumulate(series.values)[plan.origins, None] < 0, -np.inf, 0)
    predictions = np.maximum(np.vstack([fit.predictions for fit in fits]), floors)
    outcomes = np.append(series.values, [np.nan] * plan.ahead)[cases.steps].reshape(-1, plan.ahead)
    low, high = _intervals(plan, predictions, outcomes, {f.end: f.logged for f in fits}, level)
    low, past = np.maximum(low, floors), slice(plan.scored, -1)
    simple = rivals(series, plan.cases(plan.origins[past]))
    backtest = Backtest(
        *(plan.origins[past], predictions[past], low[past], high[past], outcomes[past]),
        {name: values.reshape(-1, plan.ahead) for name, values in simple.items()},
    )
    if np.isnan(low[-1]).any():
        log.warning("The backtest has too few forecasts to take an interval from.")
    return Forecast(
        *(series, predictions[-1], low[-1], high[-1], level, backtest),
        *(last.inputs, last.seasons, last.logged, last.trust),
    )


def _intervals(
    plan: _Plan, predictions: Array, outcomes: Array, logged: dict[int, bool], level: float
) -> Array:
    """(2, origins, leads). Each takes the latest errors whose outcomes its origin already knew."""
    origins, now, window = plan.origins, len(plan.origins) - 1, plan.window // plan.spacing + 1
    bounds = np.full((2, *predictions.shape), np.nan)
    steps = plan.cases(origins).steps.reshape(predictions.shape)
    every = 1 + window * window * plan.ahead // MOST_POOLED
    starts = [*range(plan.scored, now, every), now]
    for start, stop in zip(starts, [*starts[1:], now + 1], strict=True):
        rows = slice(max(start - window, 0), start)
        known = np.where(steps[rows] <= origins[start], outcomes[rows], np.nan)
        bounds[:, start:stop] = intervals.bounds(
            predictions[start:stop],
            predictions[rows],
            known,
            logged[plan.ends[start]],
            level,
            plan.spacing,
        )
    return bounds

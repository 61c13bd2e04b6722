"""What a forecast is made from. A case is an origin, the last step known, and a lead beyond it.

Whatever is learned here comes from the steps before `end`, and an input of a case from the steps
up to its origin, so nothing looks ahead.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backprop.core.arrays import Array
from backprop.series import seasons
from backprop.series.reading import Series
from backprop.series.seasons import Season, filled

LAGS = 6
WINDOWS = (2, 4, 8, 16, 32, 64, 128, 256, 512)
CYCLES = 10  # of a season, that an input averages
MOST_CASES = 20_000


class Cases(NamedTuple):
    origins: Array
    leads: Array

    @property
    def steps(self) -> Array:
        steps: Array = self.origins + self.leads
        return steps


def training_cases(values: Array, ahead: int) -> Cases:
    """Every case with both ends known in `values`, or an even sample of them, oldest first."""
    first = min(len(values) // 10, 64)
    total = (len(values) - 1 - first) * ahead
    picks = np.arange(total)
    if total > MOST_CASES:
        picks = np.sort(np.random.default_rng(0).choice(total, MOST_CASES, replace=False))
    origins, leads = first + picks // ahead, 1 + picks % ahead
    known = np.pad(~np.isnan(values), (0, ahead))
    usable = known[origins] & known[origins + leads]
    return Cases(origins[usable], leads[usable])


@dataclass(frozen=True, eq=False)
class Parts:
    """A series, or its logarithm, as a course (trend and seasons) and the rest."""

    series: Series
    end: int
    seasons: tuple[Season, ...]
    logged: bool
    course: Array  # for the steps ahead too
    rest: Array  # with its gaps filled
    window: int = 1  # the mean of so many steps is the level that a forecast starts from

    @cached_property
    def _sums(self) -> Array:
        return np.cumsum(np.append(0, self.rest - self.rest[0]))

    def mean(self, window: int, steps: Array) -> Array:
        """Of the rest, over the window that ends at each of `steps`."""
        starts = np.maximum(steps + 1 - window, 0)
        sums = self._sums[steps + 1] - self._sums[starts]
        means: Array = self.rest[0] + sums / (steps + 1 - starts)
        return means

    def changes(self, cases: Cases) -> Array:
        """What there is to learn: how far from its origin's level each outcome was."""
        changes: Array = self.rest[cases.steps] - self.mean(self.window, cases.origins)
        return changes

    def values(self, cases: Cases, changes: Array | float) -> Array:
        """The inverse of `changes`, in the series' own units."""
        values: Array = self.course[cases.steps] + self.mean(self.window, cases.origins) + changes
        if self.logged:
            values = np.exp(np.minimum(values, 300))
        return values

    def inputs(self, cases: Cases) -> dict[str, Array]:
        """By name, each of shape (columns, cases)."""
        origins, level = cases.origins, self.mean(self.window, cases.origins)

        def lagged(values: Array, lag: int) -> Array:
            earlier: Array = values[np.maximum(origins - lag, 0)]
            return earlier

        lags = range(min(LAGS, self.end // 12 + 1))
        made = {f"lag{n + 1}": [lagged(self.rest, n) - level] for n in lags}
        made["change"] = [self.rest[origins] - lagged(self.rest, 1)]
        made |= {f"mean{w}": [self.mean(w, origins) - level] for w in WINDOWS if w <= self.end / 2}
        for season in self.seasons:
            made |= self._repeats(season, cases)
            angles = 2 * np.pi * cases.steps / season.period
            made[f"time-of-{season.name}"] = [np.sin(angles), np.cos(angles)]
        for name, values in self.series.others.items():
            past = values[: self.end][~np.isnan(values[: self.end])]
            other = np.nan_to_num(filled(values) - past.mean()) if len(past) else 0 * self.rest
            usual = replace(self, rest=other).mean(16, origins)
            made[f"past-{name}"] = [usual, *(lagged(other, n) - usual for n in range(3))]
        return {name: np.array(columns) for name, columns in made.items()}

    def _repeats(self, season: Season, cases: Cases) -> dict[str, list[Array]]:
        """How the rest changed over the same stretch of earlier cycles."""
        cycles = season.cycles(cases.leads) + np.arange(CYCLES)[:, None]
        starts, stops = season.back(cases.origins, cycles), season.back(cases.steps, cycles)
        known = (starts >= 0) & (stops <= cases.origins)
        starts, stops = starts * known, stops * known
        everywhere, count = np.arange(len(self.rest)), known.sum(axis=0) + 1
        changes = [
            (self.rest[stops] - self.mean(window, everywhere)[starts]) * known
            for window in (self.window, min(round(season.period), 28))
        ]
        return {
            f"last-{season.name}": [each[0] for each in changes],
            f"past-{season.name}s": [each.sum(axis=0) / count for each in changes],
        }


def parts_of(series: Series, end: int, cases: Cases) -> Parts:
    """With the scale and the window that would have forecast `cases` best on their own."""
    past = series.values[:end]
    scales = (False, True) if np.nanmin(past) > 0 else (False,)
    choices = [
        replace(parts, window=window)
        for parts in (_split(series, end, logged) for logged in scales)
        for window in (1, *WINDOWS)
        if window <= end / 2
    ]
    outcomes, doubt = past[cases.steps], doubt_of(int(cases.leads.max()), end)

    def error(parts: Parts) -> float:
        misses = np.abs(parts.values(cases, 0) - outcomes)
        return float(misses.sum() * (1 + doubt * np.log(parts.window)))

    return min(choices, key=error)


def doubt_of(ahead: int, steps: int) -> float:
    """A gain in error that may be luck. A choice must gain about this share to beat a plainer one."""
    return float(np.sqrt(ahead) / steps)


def _split(series: Series, end: int, logged: bool) -> Parts:
    values, steps = series.values, len(series.timeline.stamps)
    if logged:  # a later value may not be positive
        values = np.log(np.maximum(values, np.nanmin(values[:end]) / 10))
    course = np.zeros(steps)
    usable = tuple(s for s in series.timeline.seasons if 2 * np.ceil(s.period) <= end)
    for season in usable:
        course += seasons.shape(values[:end] - course[:end], season, steps)
    if any(season.calendar is not None for season in usable):
        course += seasons.holidays(values[:end] - course[:end], series.timeline.stamps)
    course += _slope(filled(values[:end] - course[:end])) * np.arange(steps)
    return Parts(series, end, usable, logged, course, filled(values - course[: len(values)]))


def _slope(values: Array) -> float:
    """The rise a step, as far as eight stretches of the series agree on one."""
    width = max(len(values) // 8, 1)
    rises = np.diff(values[len(values) % width :].reshape(-1, width).mean(axis=1)) / width
    mean, noise = rises.mean(), rises.var(ddof=1) / len(rises)
    return float(mean - 2 * noise / mean) if mean**2 > 2 * noise else 0.0

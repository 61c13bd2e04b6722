"""Patterns that repeat: their shape, and their length where no calendar gives it."""

from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array

LONGEST_FOUND = 400  # steps
MEMORY = 0.8  # how much a cycle counts beside the one after it
YEARLY_WAVES = 6  # anything sharper, such as a holiday, is found by its date


@dataclass(frozen=True, eq=False)
class Season:
    name: str
    period: float  # in steps
    calendar: Array | None = None  # where years differ in length: see `back`

    def back(self, steps: Array, cycles: Array | int) -> Array:
        """The steps so many cycles earlier; negative before the series begins."""
        if self.calendar is None:
            return steps - cycles * int(self.period)
        earlier: Array = self.calendar[np.minimum(cycles, len(self.calendar) - 1), steps]
        return earlier

    def cycles(self, leads: Array) -> Array:
        """How many cycles back the latest value known at the origin is."""
        return -(-leads // int(self.period))


def filled(values: Array) -> Array:
    """Each gap takes the last value before it, never one from after."""
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]


def shape(past: Array, season: Season, steps: int) -> Array:
    """What the season adds to each of `steps`, going by two cycles or more of `past` values.

    Each cycle, less the trend, is a sum of waves. A wave is kept as far as the cycles agree on it,
    so a series with no such season gets nearly none.
    """
    width, count = round(season.period), int(len(past) / season.period)
    phases = np.arange(width) * season.period / width
    starts = len(past) - season.period * np.arange(1, count + 1)
    cycles = (past - _trend(past, width))[(starts[:, None] + phases).round().astype(int)]
    weights = np.maximum(MEMORY ** np.arange(count), 0.3 if width > 24 or count > 40 else 0)
    weights /= weights.sum()
    known = weights[:, None] * ~np.isnan(cycles)
    usual = np.nansum(known * cycles, axis=0) / np.maximum(known.sum(axis=0), 1e-300)
    waves = np.fft.rfft(np.where(np.isnan(cycles), usual, cycles))[:, 1:]
    mean, share = weights @ waves, weights @ weights
    noise = weights @ np.abs(waves - mean) ** 2 * share / (1 - share)
    noise = np.convolve(np.pad(noise, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    power = np.abs(mean) ** 2 + 1e-300
    doubt = 1 if np.mean(power / (noise + 1e-9 * power)) > 4 and width <= 24 else 2
    kept = mean * np.maximum(power - doubt * noise, 0) / power
    if season.calendar is not None:
        kept[YEARLY_WAVES:] = 0
    profile = np.fft.irfft(np.append(0, kept), width)
    return np.interp(np.arange(steps) - len(past), phases, profile, period=season.period)


def holidays(past: Array, stamps: Array) -> Array:
    """What its date adds to each step, where that date stands far out year after year."""
    months = stamps.astype("M8[M]")
    in_one_year = (months.astype(int) % 12 * 32).astype("m8[D]") + (stamps - months)
    dates, known = np.unique(in_one_year, return_inverse=True)[1], ~np.isnan(past)
    odd = (past - _trend(past, max(len(stamps) // len(np.unique(months)), 3) // 2))[known]
    years, sums, squares = (
        np.bincount(dates[: len(past)][known], odd**power, dates.max() + 1) for power in range(3)
    )
    means = sums / np.maximum(years, 1)
    # The years must agree with each other, and differ from an ordinary day.
    agreed = means**2 > 4 * (squares - sums * means) / np.maximum(years - 1, 1)
    far = np.abs(means) > 5 * np.median(np.abs(odd))
    effects: Array = np.where((years > 1) & agreed & far, means, 0)[dates]
    return effects


def _trend(past: Array, width: int) -> Array:
    """The mean of the cycle around each step, carried straight on at both ends."""
    steps, known = np.arange(len(past)), ~np.isnan(past)
    sums = np.cumsum(np.append(0, np.interp(steps, steps[known], past[known])))
    means = (sums[width:] - sums[:-width]) / width
    centres = np.arange(len(means)) + (width - 1) / 2
    before, after = 2 * means[0] - means[width], 2 * means[-1] - means[-1 - width]
    places = np.hstack([centres[0] - width, centres, centres[-1] + width])
    trend: Array = np.interp(steps, places, np.hstack([before, means, after]))
    return trend


def found(past: Array) -> tuple[Season, ...]:
    """The length of cycle that explains `past` best for its number of waves, if any does."""
    values = filled(past)[-20 * LONGEST_FOUND :]
    steps, count = np.arange(len(values)), len(values) - 1
    values = values - np.polyval(np.polyfit(steps, values, 1), steps)
    # Without what each value owes to the one before, a slow wander is not taken for a cycle.
    carried = max(values[1:] @ values[:-1] / (values @ values + 1e-300), 0)
    news = values[1:] - carried * values[:-1]
    news -= news.mean()
    if news.std() <= 1e-9 * np.nanmax(np.abs(past)):
        return ()
    best, length = 8.0, 0
    for period in range(2, min(len(values) // 3, LONGEST_FOUND) + 1):
        phases = steps[:-1] % period
        waves = np.fft.rfft(np.bincount(phases, news) / np.bincount(phases))[1:] / period
        terms = np.minimum(2 * np.arange(1, len(waves) + 1), period - 1)
        explained = np.cumsum(np.diff(terms, prepend=0) * np.abs(waves) ** 2)
        rest = news - (np.bincount(phases, news) / np.bincount(phases))[phases]
        left = (rest.var() + explained[-1] - explained) / news.var()
        evidence = np.max(-count * np.log(np.maximum(left, 1e-9)) - terms * np.log(count))
        if evidence > best:
            best, length = evidence, period
    return (Season("season", length),) if length else ()

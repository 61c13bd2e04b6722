"""From a table's columns to a network's inputs, in two steps that the exporters repeat.

    readings  a number less its median, over its spread; a wave of a date; a category's code
    inputs    each such number squashed softly; ramps between its quantiles; a flag where it is
              missing; a 0 or 1 for each category

Readings are as small as the table, so a large table is kept as readings, and its inputs are made
a block at a time.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array
from backprop.tables.table import Column, fold

DAY = 86_400
YEAR = 365.2425 * DAY
MOST_CATEGORIES = 256  # of one column; rarer ones are all zeros, like those never seen
SAMPLE = 50_000  # rows that quantiles are taken from
FAR = 1e6  # readings are cut off here, well short of overflowing float32


@dataclass(frozen=True)
class Number:
    """A column of numbers, or of dates as seconds since 1970."""

    column: str
    centre: float
    scale: float
    span: tuple[float, float] = (-FAR, FAR)  # of the training rows' readings
    codes: tuple[float, ...] = ()  # values that stand for missing
    flagged: bool = False  # some training rows were missing, so an input says when
    knots: tuple[float, ...] = ()  # readings; a ramp climbs from each to the next
    wave: bool = False  # the reading is the sine of (value - centre) / scale

    def __post_init__(self) -> None:
        vars(self).update({n: tuple(map(float, vars(self)[n])) for n in ("span", "codes", "knots")})


@dataclass(frozen=True)
class Category:
    column: str
    words: tuple[str, ...]  # an input each; "" stands for missing

    @cached_property
    def place(self) -> Callable[[str], int]:
        return finder(self.words)

    def read(self, column: Column) -> Array:
        """Each row's place among the words, or -1."""
        return np.array([*map(self.place, column.words), self.place("")], np.int32)[column.values]


def finder(words: Sequence[str]) -> Callable[[str], int]:
    """Gives a word's place as it is spelled, else in another spelling, else -1."""
    exact = {word: place for place, word in enumerate(words)}
    folded = {fold(word): place for word, place in reversed(exact.items())}
    return partial(_find, exact, {_bare(key): place for key, place in folded.items()} | folded)


def _find(exact: dict[str, int], folded: dict[str, int], word: str) -> int:
    if word in exact:
        return exact[word]
    key = fold(word)
    return folded[key] if key in folded else folded.get(_bare(key), -1)


def _bare(key: str) -> str:
    """Without a closing full stop, or the leading zeros that a spreadsheet drops from a code."""
    return (key.lstrip("0") or "0") if key.isdecimal() else key.removesuffix(".") or key


class Ramps(NamedTuple):
    """Input n is clip((readings[sources[n]] - middles[n]) * slopes[n], -1, 1) * RAMP."""

    sources: Array
    middles: Array
    slopes: Array


RAMP = 0.5


@dataclass(frozen=True)
class Encoding:
    numbers: tuple[Number, ...]
    categories: tuple[Category, ...] = ()
    limit: float = 3.0  # what a squashed number tends to; 0 leaves numbers as they are

    @cached_property
    def ramps(self) -> Ramps:
        rows = [
            (n, (low + high) / 2, 2 / (high - low))
            for n, number in enumerate(self.numbers)
            for low, high in pairwise(number.knots)
        ]
        sources, middles, slopes = np.reshape(rows, (-1, 3)).T
        return Ramps(sources.astype(int), middles.astype(np.float32), slopes.astype(np.float32))

    @cached_property
    def flagged(self) -> Array:
        return np.flatnonzero([number.flagged for number in self.numbers])

    @cached_property
    def owners(self) -> list[str]:
        """The column that each input comes from."""
        places = [*range(len(self.numbers)), *self.ramps.sources, *self.flagged]
        words = [category.column for category in self.categories for _ in category.words]
        return [self.numbers[place].column for place in places] + words

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.owners))

    @cached_property
    def _vectors(self) -> tuple[Array, Array, Array, list[tuple[float, Array]]]:
        numbers = self.numbers
        codes = sorted({code for number in numbers for code in number.codes})
        return (
            np.array([[number.centre] for number in numbers]),
            np.array([[number.scale] for number in numbers]),
            np.flatnonzero([number.wave for number in numbers]),
            [(code, np.array([[code in number.codes] for number in numbers])) for code in codes],
        )

    def readings(self, columns: dict[str, Column], rows: int) -> Array:
        """(rows, numbers + categories), with NaN where a number is missing."""
        count, (centres, scales, waves, codes) = len(self.numbers), self._vectors
        readings = np.empty((rows, count + len(self.categories)), np.float32)
        sources, block = (
            [as_numbers(columns[n.column]) for n in self.numbers],
            2**19 // (count + 1) + 1,
        )
        for start in range(0, rows if count else 0, block):
            values = np.array([source[start : start + block] for source in sources])
            for code, where in codes:
                values[(values == code) & where] = np.nan
            with np.errstate(over="ignore"):
                values = (values - centres) / scales
            if len(waves):
                values[waves] = np.sin(values[waves])
            readings[start : start + block, :count] = values.clip(-FAR, FAR).T
        for place, category in enumerate(self.categories, count):
            readings[:, place] = category.read(columns[category.column])
        return readings

    def inputs(self, readings: Array, rows: Array | slice = slice(None)) -> Array:
        readings, ramps = readings[rows], self.ramps
        count, x = len(self.numbers), np.zeros((len(readings), len(self.owners)), np.float32)
        missing = np.isnan(readings[:, :count])
        u = np.where(missing, 0, readings[:, :count])
        x[:, :count] = u / np.sqrt(1 + np.square(u / self.limit)) if self.limit else u
        start = count + len(ramps.sources)
        if len(ramps.sources):
            climb = u.take(ramps.sources, axis=1)
            climb -= ramps.middles
            climb *= ramps.slopes * RAMP
            climb.clip(-RAMP, RAMP, out=x[:, count:start])
        x[:, start : start + len(self.flagged)] = missing[:, self.flagged]
        if self.categories:
            widths = [len(self.flagged), *(len(c.words) for c in self.categories[:-1])]
            codes = readings[:, count:].astype(np.intp)
            row, column = np.nonzero(codes >= 0)
            x[row, start + np.cumsum(widths)[column] + codes[row, column]] = 1
        return x

    def with_ramps(self, readings: Array, rows: Array, bins: int) -> "Encoding":
        """Ramps let a network bend sharply where the data is dense (Gorishniy and others, 2022)."""
        sample = readings[rows[:: len(rows) // SAMPLE + 1]].T
        numbers = [
            replace(number, knots=() if number.wave else _knots(values, bins))
            for number, values in zip(self.numbers, sample, strict=False)
        ]
        return replace(self, numbers=tuple(numbers))

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Encoding":
        categories = (
            Category(c["column"], tuple(map(str, c["words"]))) for c in saved["categories"]
        )
        return cls(tuple(Number(**n) for n in saved["numbers"]), tuple(categories), saved["limit"])


def as_numbers(column: Column) -> Array:
    if column.kind != "date":
        return column.values
    return (column.values - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def learn(columns: Sequence[Column], rows: Array, codes: dict[str, tuple[float, ...]]) -> Encoding:
    """Everything here comes from `rows` alone."""
    numbers: list[Number] = []
    categories = []
    for column in columns:
        if column.kind == "text":
            categories.append(_category(column, rows))
            continue
        values, marks = as_numbers(column)[rows], codes.get(column.name, ())
        known = (
            values[~np.isnan(values) & ~np.isin(values, marks)]
            if marks
            else values[values == values]
        )
        flagged, known = len(known) < len(values), known if len(known) else np.zeros(1)
        centre, scale = centre_and_scale(known)
        span = ((known.min() - centre) / scale, (known.max() - centre) / scale)
        numbers.append(Number(column.name, centre, scale, span, marks, flagged))
        if column.kind == "date":
            numbers += _waves(column.name, known)
    return Encoding(tuple(numbers), tuple(categories))


def centre_and_scale(values: Array) -> tuple[float, float]:
    """The median, and a spread that outliers do not move: 1 for a standard normal."""
    ordered = np.sort(values[:: len(values) // SAMPLE + 1])
    low, middle, high = (ordered[round(share * (len(ordered) - 1))] for share in (0.1, 0.5, 0.9))
    return float(middle), float((high - low) / 2.56 or np.ptp(values) / 4 or 1)


def _waves(name: str, seconds: Array) -> list[Number]:
    """Sines and cosines of the day, the week and the year, where the dates show them twice."""
    moments = np.unique(seconds)
    span, step = np.ptp(moments), np.median(np.diff(moments)) if len(moments) > 1 else math.inf
    periods = [
        cycle / harmonic
        for cycle in (DAY, 7 * DAY, YEAR)
        for harmonic in (1, 2, 3)
        if span >= 1.5 * cycle and 2 * step < cycle / harmonic
    ]
    return [
        Number(name, shift * p, p / (2 * math.pi), wave=True)
        for p in periods
        for shift in (0, 0.25)
    ]


def _category(column: Column, rows: Array) -> Category:
    counts = np.bincount(column.values[rows] + 1, minlength=len(column.words) + 1)
    words = ("", *column.words)
    common = sorted(np.flatnonzero(counts), key=lambda n: (-counts[n], fold(words[n]), words[n]))
    return Category(column.name, tuple(words[n] for n in common[:MOST_CATEGORIES]))


def _knots(readings: Array, bins: int) -> tuple[float, ...]:
    """Quantiles in which a repeated value counts by its root, so that zeros do not take them all."""
    if not bins:
        return ()
    values, counts = np.unique(readings[~np.isnan(readings)], return_counts=True)
    if len(values) < 3:
        return ()
    shares = np.cumsum(np.sqrt(counts))
    knots = np.unique(
        values[
            np.searchsorted(shares, np.linspace(0, shares[-1], bins + 1)).clip(0, len(values) - 1)
        ]
    )
    return tuple(knots[np.diff(knots, prepend=-np.inf) > 1e-5].tolist())

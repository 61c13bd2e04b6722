"""From a table to a series: one value a step, oldest first."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, SettingError, TooBigError
from backprop.files import log
from backprop.series.timeline import Timeline, gap_error, spelled, timeline
from backprop.settings import Settings
from backprop.tables import roles, sentinels
from backprop.tables.codec import reading_of
from backprop.tables.reading import read_table
from backprop.tables.table import Column, Table, fold, listed

MOST_ROWS = 1_000_000
MOST_OTHERS = 50
_COUNTER = re.compile(r"t|time|timestamp|step|period|index|day|week|month|year|yr|rok|jahr|date")
_PARTS = {"year": "Y", "quarter": "3M", "month": "M", "day": "D", "hour": "h", "minute": "m"}


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    values: Array  # NaN in the gaps, but never first or last
    others: dict[str, Array]  # columns whose past is an input, on the same steps
    time: str | None  # the name of the column of dates, if there is one
    timeline: Timeline

    def __len__(self) -> int:
        return len(self.values)


def needed(ahead: int) -> int:
    """Values enough to learn each step ahead from, and then to test it on."""
    return 2 * ahead + 12


def read_series(data: Any, settings: Settings, ahead: int, time: str | None = None) -> Series:
    table = read_table(data, reading_of(settings))
    if len(table) > MOST_ROWS:
        raise TooBigError(f"{table.source} has {len(table):,} rows; the limit is {MOST_ROWS:,}.")
    named = roles.named(table, settings.target)
    clock = None if time == "none" else _clock(table, time, named)
    columns = _columns(table, settings, named, clock)
    target = columns[0].name
    codes = {} if "nothing" in (settings.missing or ()) else _codes(table, columns)
    values = np.array([sentinels.blanked(c, codes.get(c.name, ())) for c in columns])
    if clock is None:
        log.info("No dates are used: each row is one step, and the first is the oldest.")
    times = np.arange(1.0, len(table) + 1) if clock is None else clock.values
    rows = _in_order(table, times, values[0], target)
    _check_length(len(np.unique(times[rows][~np.isnan(values[0, rows])])), ahead, table, target)
    line = timeline(times[rows], ahead, table.source)
    stepped = _on_steps(values[:, rows], line, table, rows)
    gaps = np.isnan(stepped[0])
    if gaps.mean() > 0.5:
        raise gap_error(line.stamps[np.flatnonzero(~gaps)], table.source)
    _check_length(int((~gaps).sum()), ahead, table, target)
    if gaps.any():
        log.warning(
            "%s of %s steps have no %s, the first at %s. They are not learned or scored.",
            f"{gaps.sum():,}",
            f"{len(gaps):,}",
            target,
            spelled(line.stamps[[gaps.argmax()]])[0],
        )
    others = {column.name: past for column, past in zip(columns[1:], stepped[1:], strict=True)}
    return Series(target, stepped[0], others, clock.name if clock else None, line)


def _check_length(count: int, ahead: int, table: Table, target: str) -> None:
    if count < needed(ahead):
        most = (count - needed(0)) // 2
        raise DataError(
            f"{table.source} has {count:,} steps with a value of {target}, and forecasting "
            f"{ahead:,} ahead needs {needed(ahead):,}. Give a longer series"
            + (f", or --ahead {most} at most." if most > 0 else ".")
        )


def _clock(table: Table, name: str | None, targets: list[Column]) -> Column | None:
    """What says when each row is: dates, with any column of times; parts of dates; or a count."""
    free = [column for column in table.columns if column not in targets]
    given = table.find(name) if name else None
    if given and (given.kind == "text" or given in targets):
        raise DataError(f"--time needs dates or numbers besides the target, not {given.name}.")
    dates = given or next((column for column in free if column.kind == "date"), None)
    if dates and dates.kind == "date":
        decided, known = table.layout.get("columns", {}), dates.values[~np.isnat(dates.values)]
        hours = next(
            (c for c in free if decided.get(c.name, {}).get("clock") or fold(c.name) == "hour"),
            None,
        )
        if hours and hours.kind == "number" and len(np.unique(known)) < 0.6 * len(known):
            return replace(
                dates, values=dates.values + (hours.values * 3600).round().astype("m8[s]")
            )
        return dates
    parts = {fold(c.name): c.values for c in free if c.kind == "number" and fold(c.name) in _PARTS}
    if not given and "year" in parts and parts.keys() & {"month", "quarter"}:
        moments = (parts.pop("year") - 1970).astype("M8[Y]")
        for part in (p for p in _PARTS if p in parts and (p != "quarter" or "month" not in parts)):
            moments = moments + (parts[part] - (_PARTS[part] not in "hm")).astype(
                f"m8[{_PARTS[part]}]"
            )
        return Column("date", "date", moments.astype("M8[s]"))
    counters = (c for c in free if c.kind == "number" and len(table.columns) > 1 and _counts(c))
    counter = given or next(counters, None)
    if not counter and (np.diff(parts.get("year", [])) < 0).any():
        raise DataError(
            f"{table.source}: the years are not in rising order, and no column gives whole dates. "
            "Add one, or sort the rows oldest first."
        )
    return counter


def _counts(column: Column) -> bool:
    """Whether it is named as a time and seldom repeats, or has no name and counts by ones."""
    steps = np.diff(column.values[~np.isnan(column.values)])
    if not len(steps):
        return False
    if _COUNTER.fullmatch(fold(column.name)):
        return len(np.unique(column.values)) > 0.9 * len(steps)
    return column.name == "1" and abs(steps[0]) == 1 and np.ptp(steps) == 0


def _columns(
    table: Table, settings: Settings, named: list[Column], clock: Column | None
) -> list[Column]:
    """The target, and then the other columns to use."""
    timing = clock.name if clock else None
    targets = named or [c for c in table.columns if c.kind == "number" and c.name != timing]
    if len(targets) != 1:
        raise SettingError(
            f"Say which one column of {table.source} to forecast, with --target. "
            f"It has: {listed(f'{c.name} ({c.kind})' for c in table.columns)}."
        )
    others = [column for column in roles.named(table, settings.use) if column not in targets]
    if len(others) > MOST_OTHERS:
        raise TooBigError(f"--use names {len(others)} columns; the limit is {MOST_OTHERS}.")
    for column in (*targets, *others):
        if column.kind != "number":
            held = f"text such as {column.words[0]!r}" if column.words else "none"
            raise DataError(f"A forecast takes columns of numbers, and {column.name} holds {held}.")
        if np.fmax.reduce(np.abs(column.values), initial=0) > 1e100:
            raise TooBigError(f"{column.name} holds a number beyond the limit of ±1e100.")
    return [*targets, *others]


def _codes(table: Table, columns: list[Column]) -> dict[str, tuple[float, ...]]:
    """A table's codes for missing, and even a lone -200 or 9999: one could be the latest value."""
    codes = sentinels.find(table.columns)
    lone = sentinels.find(replace(c, values=np.tile(c.values, 2)) for c in columns)
    # A series that grows may spread so wide that a repeated -200 stands out only on a log scale.
    low = sentinels.find(
        replace(c, values=np.minimum(c.values, np.log1p(np.abs(c.values)))) for c in columns
    )
    for name, marks in (*lone.items(), *low.items()):
        codes[name] = (*codes.get(name, ()), *(mark for mark in marks if abs(mark) >= 99))
    for column in columns:
        for code in set(codes.get(column.name, ())).intersection(column.values):
            log.warning(
                "In %s, %g is taken as no reading (--missing nothing overrules).", column.name, code
            )
    return codes


def _in_order(table: Table, times: Array, values: Array, target: str) -> Array:
    """The rows from the first value to the last, oldest first."""
    if (undated := np.isnan(times) & ~np.isnan(values)).any():
        raise DataError(
            f"{table.source}, line {table.lines[undated.argmax()]}: a value of {target} has no "
            "date. Give it one or remove the row."
        )
    rows = np.argsort(times, kind="stable")[: (~np.isnan(times)).sum()]
    if (np.diff(rows) < 0).any():
        log.info("The rows were not oldest first, so they were sorted.")
    known = np.flatnonzero(~np.isnan(values[rows]))
    if not len(known):
        return known
    if late := len(rows) - 1 - known[-1]:
        log.warning("The latest %s rows have no %s, so the forecast starts there.", late, target)
    return rows[known[0] : known[-1] + 1]


def _on_steps(values: Array, line: Timeline, table: Table, rows: Array) -> Array:
    """(columns, steps). A few rows that share a step, as when the clocks go back, are averaged."""
    again = np.diff(line.places) == 0
    if (clashes := again & (np.abs(np.diff(values[0])) > 0)).any():
        at = clashes.argmax()
        where = "lines {} and {} give different values for {}".format(
            *sorted(table.lines[rows[at : at + 2]]), *spelled(line.stamps[line.places[[at]]])
        )
        if clashes.sum() > max(0.02 * len(rows), 2):
            raise DataError(
                f"{table.source}: {where}, and {clashes.sum() - 1:,} more rows repeat a date. "
                "Give one series with one row a step: total them, or keep those of one kind."
            )
        log.warning("Averaged repeated dates (%d): %s.", clashes.sum(), where)
    elif again.any():
        log.warning("Left out rows that repeat a date and its value (%d).", again.sum())
    sums, counts = (
        np.array([np.bincount(line.places, column) for column in part])
        for part in (np.nan_to_num(values), ~np.isnan(values))
    )
    stepped: Array = sums / np.where(counts, counts, np.nan)
    return stepped

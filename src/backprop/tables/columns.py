"""Deciding whether a column of cells holds numbers, dates or text, and converting it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, NoReturn

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.files import log
from backprop.tables import categories, dates, numbers
from backprop.tables.choices import Reading
from backprop.tables.table import MAX_SPELLINGS, Column, fold, listed, shown, tidy

# Among numbers and dates only: in text these are categories like any other.
NO_VALUE = categories.MISSING | {"none", "nil", "missing", "..", "...", "---"}
_DATE_NAME = re.compile(r"(?<![A-Za-z])(?i:date|datum|datetime|timestamp)(?![a-z])|[a-z]Date\b")


@lru_cache(maxsize=2**14)
def sort_of(cell: str) -> str:
    """What a cell looks like alone: "blank", "missing", "value" or "word"."""
    word = tidy(cell)
    if word.lower() in NO_VALUE:
        return "missing" if word else "blank"
    shape = numbers.shape_of(numbers.normal([word])[0])
    known = numbers.form(shape)[0] or dates.date_form(shape) or dates.clock_form(shape)
    return "value" if known else "word"


@lru_cache(maxsize=64)
def missing_marks(missing: tuple[str, ...]) -> tuple[frozenset[str], Array]:
    """The user's marks for "no value", as folded words and as numbers."""
    words = numbers.normal([tidy(word) for word in missing])
    values = numbers.parse(words, numbers.by_shape(words), ".")
    return frozenset(map(fold, missing)), values[~np.isnan(values)]


def dated(column: Column) -> Column:
    """A column of numbers as dates, if its name says that it holds them and every number is one."""
    if _DATE_NAME.search(column.name):
        moments = dates.from_numbers(column.values)
        absent = np.isnan(column.values)
        if not absent.all() and (np.isnat(moments) == absent).all():
            return Column(column.name, "date", moments)
    return column


@dataclass(frozen=True)
class Cells:
    """A column as written: its different cells, and which of them each row holds."""

    name: str
    words: Sequence[str]
    codes: Array
    lines: Array

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.words))


@dataclass
class Typist:
    """Types the columns of one table, and remembers what it decided from part to part."""

    source: str
    reading: Reading
    trained: dict[str, Any] = field(default_factory=dict)  # the training table's layout
    place: str = "line"
    separator: str | None = None
    decimal: str | None = None  # the mark that the table's first rows show
    decided: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.missing = (*self.reading.missing, *self.trained.get("missing", ()))
        self.absent_words, self.absent_numbers = missing_marks(self.missing)

    def layout(self, header: bool) -> dict[str, Any]:
        return {
            "header": header,
            "separator": self.separator,
            "decimal": self.decimal,
            "missing": list(self.missing),
            "columns": self.decided,
        }

    def trained_mark(self, name: str = "") -> str | None:
        """Training's decimal mark, unless another separator shows another way of saving."""
        if self.separator and self.trained.get("separator") not in (None, self.separator):
            return None
        mark: str | None = self._trained(name).get("decimal", self.trained.get("decimal"))
        return mark

    def _trained(self, name: str) -> dict[str, Any]:
        decisions: dict[str, Any] = self.trained.get("columns", {}).get(name, {})
        return decisions

    def _decide(self, name: str, **decisions: Any) -> None:
        self.decided.setdefault(name, {}).update(decisions)

    def blanked(self, values: Array) -> Array:
        """Numbers with NaN for those that the user calls missing."""
        if len(self.absent_numbers):
            return np.where(np.isin(values, self.absent_numbers), np.nan, values)
        return values

    def column(self, cells: Cells, kind: str | None) -> Column:
        """The cells as `kind`, or as the kind that they look like."""
        words = [tidy(word) for word in cells.words]
        if kind in ("text", "unused"):
            return self._text(cells, words, quiet=kind == "unused")
        absent = np.array([word.lower() in NO_VALUE for word in words], bool)
        if self.absent_words:
            absent |= np.array([fold(word) in self.absent_words for word in words], bool)
        plain = numbers.normal(
            ["" if no else word for word, no in zip(words, absent.tolist(), strict=True)]
        )
        groups = numbers.by_shape(plain)
        groups.pop("", None)
        unit = self._trained(cells.name).get("unit")
        if kind is None and len(words) > 10:
            unit = "" if any(map(dates.clock_form, list(groups)[:3])) else numbers.unit_of(groups)
        if unit:
            self._decide(cells.name, unit=unit)
            plain = [word.removesuffix(unit).rstrip() for word in plain]
            groups = numbers.by_shape(plain)
            groups.pop("", None)
        sort = self._sort(cells, plain, groups, kind)
        if sort is None:
            return self._text(cells, words)
        doubt = ""
        if sort == "number":
            values, doubt = self._numbers(cells, plain, groups)
        elif sort == "date":
            values, doubt = self._dates(cells, plain, groups)
            if kind and np.isnat(values).any():
                counted = dates.from_numbers(numbers.parse(plain, groups, "."))
                values = np.where(np.isnat(values), counted, values)
        else:
            values = dates.parse_clocks(plain, groups)
        stray = np.isnan(values) & ~absent
        if stray.any():
            if kind is None and self._is_mixed(cells, words, stray, ~stray & ~absent, sort):
                self.decided.pop(cells.name, None)
                return self._text(cells, words)
            self._refuse(cells, stray, sort, kind)
        if doubt:
            raise DataError(doubt)
        if sort == "date":
            return Column(cells.name, "date", values[cells.codes])
        if sort == "time":
            self._decide(cells.name, clock=True)
        written = {}
        if len(words) <= 4 * MAX_SPELLINGS:
            written = dict(zip(values.tolist()[::-1], words[::-1], strict=True))
        rows = self.blanked(values)[cells.codes]
        column = Column(cells.name, "number", rows, written=partial(dict, written))
        return column if kind else dated(column)

    def _sort(
        self, cells: Cells, words: list[str], groups: dict[str, list[int]], kind: str | None
    ) -> str | None:
        """Whichever of "number", "date" and "time" most rows look like; None if none does."""
        if kind is not None:
            return "time" if self._trained(cells.name).get("clock") else kind
        counts = cells.counts
        rows = {"number": 0, "date": 0, "time": 0}
        for shape, members in groups.items():
            if "9" in shape:
                count = counts[members].sum()
                if numbers.form(shape)[0]:
                    rows["number"] += count
                else:
                    rows["date"] += count * bool(dates.date_form(shape))
                    rows["time"] += count * bool(dates.clock_form(shape))
        if rows["date"] and rows["time"]:  # 18.00.00 and 18.01.24 have one shape
            rows["date"] = counts[~np.isnat(dates.parse_dates(words, groups, "day-first"))].sum()
            rows["time"] = counts[~np.isnan(dates.parse_clocks(words, groups))].sum()
        sort = max(rows, key=rows.__getitem__)
        endless = all(shape.lstrip("-") == "inf" for shape in groups)
        nothing = endless and not any(word.strip().lower() == "none" for word in cells.words)
        return sort if rows[sort] or nothing else None

    def _numbers(
        self, cells: Cells, words: list[str], groups: dict[str, list[int]]
    ) -> tuple[Array, str]:
        votes = numbers.votes(words, groups)
        mark = self.reading.decimal or self.decided.get(cells.name, {}).get("decimal")
        if mark is None and any(votes.values()):
            mark = max(votes, key=votes.__getitem__)
        doubt = ""
        unsure = [members[0] for shape, members in groups.items() if numbers.is_open(shape)]
        unsure = [index for index in unsure if mark is None and numbers.is_open(words[index])]
        if unsure:
            word = words[unsure[0]]
            mark = self.decimal or self.trained_mark(cells.name)
            if mark is None and "." in word and self.separator != ";":
                mark = "."
            mark = mark or numbers.implied_mark(words)
            if mark is None:
                used, other = ",." if "," in word else ".,"
                doubt = (
                    f"{self._where(cells, unsure[:1])}: the {used!r} in {shown(word)} could mark "
                    f"decimals or thousands. Add --decimal {used} if decimals, or --decimal {other} "
                    "if thousands."
                )
        if mark:
            self._decide(cells.name, decimal=mark)
        return numbers.parse(words, groups, mark or "."), doubt

    def _dates(
        self, cells: Cells, words: list[str], groups: dict[str, list[int]]
    ) -> tuple[Array, str]:
        order = self.reading.dates or self.decided.get(cells.name, {}).get("dates")
        if not dates.has_order(groups):
            return dates.parse_dates(words, groups, "day-first"), ""
        read = {way: dates.parse_dates(words, groups, way) for way in ("day-first", "month-first")}
        day, month = read.values()
        if order is None and (lead := int(np.isnat(month).sum() - np.isnat(day).sum())):
            order = "day-first" if lead > 0 else "month-first"
        order = order or self._trained(cells.name).get("dates")
        if order:
            self._decide(cells.name, dates=order)
            return read[order], ""
        unsure = np.flatnonzero((day != month) & ~np.isnat(day))
        if not len(unsure):
            return day, ""
        return day, (
            f"{self._where(cells, unsure[:1])}: {shown(words[unsure[0]])} could have the day or the "
            "month first, and the rest of the column does not settle it. "
            "Add --dates day-first or --dates month-first."
        )

    def _is_mixed(
        self, cells: Cells, words: list[str], stray: Array, good: Array, sort: str
    ) -> bool:
        """Whether the words among the values are too many to be slips."""
        counts = cells.counts
        rows = counts[stray].sum()
        share = rows / (rows + counts[good].sum())
        if not good.any():
            return sort != "number"
        if good.sum() <= 10:  # grades such as 1, 2, 3+
            graded = stray.sum() > 1 or any(map(str.isdigit, words[stray.argmax()]))
            mixed = share > 0.5 or (graded and share >= 0.05 and rows >= 3 * stray.sum())
        else:
            mixed = share > 0.1 and stray.sum() > 5
        # Values in two spellings, such as 1.5 and 1,5, are a fault however many there are of each.
        if sort != "time" and good.sum() > 10 and share <= 0.5:
            mixed &= any(sort_of(words[index]) == "word" for index in np.flatnonzero(stray))
        if mixed and share < 0.8:
            log.warning(
                "Column %s mixes %ss with words such as %s, so it was read as text.",
                shown(cells.name),
                sort,
                shown(words[stray.argmax()]),
            )
        return bool(mixed)

    def _where(self, cells: Cells, indices: Array | list[int]) -> str:
        line = cells.lines[np.isin(cells.codes, indices).argmax()]
        return f"{self.source}, {self.place} {line}, column {shown(cells.name)}"

    def _refuse(self, cells: Cells, stray: Array, sort: str, kind: str | None) -> NoReturn:
        import shlex

        rows = stray[cells.codes]
        index = cells.codes[rows.argmax()]
        word = tidy(cells.words[index])
        decided = self.decided.get(cells.name, {})
        wanted = f"a {sort}"
        if sort_of(word) == "value" and "dates" in decided:
            wanted = f"a {decided['dates']} date (--dates)"
        elif sort_of(word) == "value" and "decimal" in decided and ("." in word or "," in word):
            wanted = f"a number with the decimal mark {decided['decimal']!r} (--decimal)"
        more = f" ({rows.sum():,} cells are not)" if rows.sum() > 1 else ""
        mark = shlex.quote(word) if len(word) <= 40 and word.isprintable() else "WORD"
        steps = f"Correct it, or add --missing {mark} if it means no value"
        if self.place == "line" and rows.argmax() == 0 and rows.sum() == 1:
            steps = steps.replace("Correct it", "Correct it (or remove the row if it is a heading)")
        if kind is None:
            steps += f", or --categorical {shlex.quote(cells.name)} to read the column as text"
        raise DataError(
            f"{self._where(cells, [index])}: {shown(word)} is not {wanted}{more}. {steps}."
        )

    def _text(self, cells: Cells, words: list[str], quiet: bool = False) -> Column:
        counts = cells.counts.tolist()
        habits = self._trained(cells.name) if self.trained else categories.habits(words, counts)
        if habits:
            self._decide(cells.name, **habits)
        codes, kept, merged = categories.grouped(words, counts, self.absent_words, habits)
        if merged and len(kept) <= 100 and not quiet and not self.trained:
            log.warning("In column %s, %s.", shown(cells.name), listed(merged, 3))
        return Column(cells.name, "text", np.array(codes, np.int32)[cells.codes], kept)

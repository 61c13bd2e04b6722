"""A table of typed columns, whatever it was read from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, TooBigError

MAX_COLUMNS = 100_000
MAX_SPELLINGS = 1000

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
_TYPED = str.maketrans("_‘’“”–—−", " ''\"\"---")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # one between digits keeps 1 23 from 12 3


def tidy(text: str) -> str:
    """`text` without the spaces around it and the characters that cannot be seen."""
    if text.isascii():
        return text.replace("\0", "").strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


@lru_cache(maxsize=2**14)
def fold(text: str) -> str:
    """The key under which two spellings of a word or a column name are the same."""
    text = unicodedata.normalize("NFKC", tidy(text)).casefold()
    whole = _WHOLE.fullmatch(text)
    if whole:
        return whole[1]
    return _SPACE.sub("", " ".join(text.translate(_TYPED).split())) or text


def shortest(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def shown(text: str) -> str:
    """A cell as a message quotes it."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Iterable[str], most: int = 40) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name if name.isprintable() else repr(name) for name in names[:most]) + rest


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise TooBigError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")


def unique_names(cells: Iterable[str]) -> list[str]:
    """Names from a header: a blank one is its column's number, and a second x is "x (2)"."""
    given = [" ".join(tidy(cell).split()) for cell in cells]
    taken = set(given)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for number, cell in enumerate(given, 1):
        name = stem = cell or str(number)
        while name in names or (name != cell and name in taken):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)


def position(reference: str | int, names: list[str], source: str) -> int:
    """Where a column is: by its name, exact or folded, or else by its number from 1."""
    text = str(reference).strip()
    if text in names:
        return names.index(text)
    alike = [index for index, name in enumerate(names) if fold(name) == fold(text)]
    if len(alike) == 1:
        return alike[0]
    if not alike and re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= len(names):
        return int(text) - 1
    fault = "more than one column like" if alike else "no column"
    raise DataError(f"{source} has {fault} {shown(text)}. Its columns are {listed(names)}.")


def positions(references: Iterable[str], names: list[str], source: str) -> list[int]:
    """The columns that an option names. `a,b` is two of them, unless one is called just that."""
    parts = (p for r in references for p in ([r] if r.strip() in names else r.split(",")))
    return list(dict.fromkeys(position(part, names, source) for part in parts))


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str  # "number", "date" or "text"
    values: Array  # float64 with NaN, datetime64[s] with NaT, or int32 codes into `words` with -1
    words: tuple[str, ...] = ()
    written: Callable[[], Mapping[float, str]] = field(default=dict, repr=False)

    @cached_property
    def spelling(self) -> dict[float, str]:
        """How each number was written, if the column has at most 1000 different ones."""
        if self.kind != "number":
            return {}
        ordered = np.sort(self.values[~np.isnan(self.values)])  # np.unique imports numpy.ma
        distinct = np.append(ordered[:1], ordered[1:][ordered[1:] > ordered[:-1]])
        if len(distinct) > MAX_SPELLINGS:
            return {}
        written = self.written()
        return {number: written.get(number) or shortest(number) for number in distinct.tolist()}


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: tuple[Column, ...]
    header: bool
    lines: Array  # each row's line in the file, or its number from 1 in a Python object
    outputs: int = 0  # how many of the last columns a FANN file gives as targets
    layout: dict[str, Any] = field(default_factory=dict)  # what was decided about its spelling

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Array | slice | list[int]) -> "Table":
        columns = tuple(replace(column, values=column.values[rows]) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def find(self, reference: str | int) -> Column:
        names = [column.name for column in self.columns]
        return self.columns[position(reference, names, self.source)]

"""Leaving out the rows that are not data: empty ones, repeated headers, totals and footnotes."""

import re

import numpy as np

from backprop.core.arrays import Array
from backprop.tables import numbers
from backprop.tables.cells import Part, Strings, among, plain_numbers
from backprop.tables.table import fold, shown, tidy

_FOOTNOTE = re.compile(rb'("?)[*A-Za-z][^"]*(?:: | [^" ]+ )[^"]+\1')
_TOTAL = re.compile(r"((grand)?totals?|sum|suma|summe|gesamt|razem|ogółem|totale):?(\(.*\))?")


def _rows_like(part: Part, cells: list[str]) -> Array:
    """Which rows hold just these cells."""
    same = np.ones(len(part.lines), bool)
    for column, cell in zip(part.columns, cells, strict=True):
        same &= among(column, [cell])
        if not same.any():
            break
    return same


def only_data(part: Part, names: list[str] | None, source: str, notes: dict[str, None]) -> Part:
    """The part without empty rows and repeats of the header."""
    unwanted = _rows_like(part, [""] * len(part.columns))
    if len(part.columns) == 1:
        unwanted |= among(part.columns[0], ["```", "~~~", "\x1a"])
    if names and any(name[:1].isalpha() for name in names):
        repeats = _rows_like(part, names)
        if repeats.any():
            line = part.lines[repeats.argmax()]
            notes[f"{source}, line {line}: a repeat of the header was left out."] = None
            unwanted |= repeats
    return part.take(np.flatnonzero(~unwanted)) if unwanted.any() else part


def without_total(part: Part, whole: bool, source: str, notes: dict[str, None]) -> Part:
    """The last part without a closing row of totals."""
    if len(part.lines) < (3 if whole else 1):
        return part
    last = [tidy(column[-1].as_py()) for column in part.columns[:50]]
    labels = [at for at, cell in enumerate(last) if _TOTAL.fullmatch(fold(cell))]
    where = f"{source}, line {part.lines[-1]}"
    shapes = map(numbers.shape_of, numbers.normal(last))
    sums = [part.columns[at] for at, shape in enumerate(shapes) if numbers.form(shape)[0]]
    if not labels:
        bare = len(sums) == sum(map(bool, last)) > 1 and whole and len(part.lines) > 5
        if not (bare and all(map(_adds_up, sums))):
            return part
    elif among(part.columns[labels[0]], [last[labels[0]]]).sum() > 1:
        return part
    elif whole and not any(map(_adds_up, sums)):
        notes[f"{where}: if {shown(last[labels[0]])} marks a row of totals, remove it."] = None
        return part
    notes[f"{where}: the row of totals was left out."] = None
    return part.take(np.arange(len(part.lines) - 1))


def _adds_up(cells: Strings) -> bool:
    if (plain := plain_numbers(cells, ".")) is not None:
        readings = [plain]
    else:
        words = numbers.normal([tidy(cell) for cell in cells.to_pylist()])
        readings = [numbers.parse(words, numbers.by_shape(words), mark) for mark in ".,"]
    with np.errstate(all="ignore"):
        for values in readings:
            above = values[:-1][np.abs(values[:-1]) > 0]
            if len(above) > 1 and np.isclose(above.sum(), values[-1], 1e-3, 0) and values[-1]:
                return True
    return False


def without_footnote(
    data: bytes, separator: str, line: int, source: str, notes: dict[str, None]
) -> bytes:
    """The last rows without a few sentences that follow them after an empty line."""
    padding = b" " + separator.encode()
    lines = data.rstrip(padding + b"\n").rsplit(b"\n", 6)
    for count in range(1, len(lines) - 1):
        text = lines[-count].rstrip(padding)
        if (
            len(text) > 500
            or not _FOOTNOTE.fullmatch(text)
            or (text[:1] != b'"' and separator.encode() in text)
        ):
            break
        if not lines[-count - 1].strip(padding):
            kept = b"\n".join(lines[: -count - 1]) + b"\n"
            line += kept.count(b"\n") + 1
            note = f"{source}, line {line}: {shown(text.decode())} was left out as a footnote."
            notes[note] = None
            return kept
    return data

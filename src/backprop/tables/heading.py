"""Finding a table's header and its first row of data, below any title and above any units."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from backprop.errors import DataError
from backprop.tables.columns import sort_of
from backprop.tables.dialect import Row, is_remark, usual_width
from backprop.tables.matching import inputs_of
from backprop.tables.table import fold, shown, tidy

TITLE_ROWS = 50
_RULE_OR_BRACKETS = re.compile(r":?[-=]{3,}:?|\(.*\)|\[.*\]")
_JUDGED = 200  # columns that are enough to tell a header by


class Top(NamedTuple):
    header: int | None  # both count rows of the sample
    first: int


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell.strip()]


def _valued(rows: list[Row], width: int) -> list[int]:
    """The columns that hold mostly numbers or dates in the sample's later rows."""
    even = [row.cells for row in rows if len(row.cells) == width]
    even = even[:1] + [cells for cells in even if cells != even[0]]  # no repeats of a header
    body = even[len(even) // 2 :][-20:]
    valued = []
    for at in range(width):
        sorts = [sort_of(cells[at]) for cells in body]
        if sorts.count("value") > 2 * sorts.count("word"):
            valued.append(at)
            if len(valued) == _JUDGED:
                break
    return valued


def _over(row: Row, valued: list[int]) -> list[str]:
    return [sort_of(row.cells[at]) for at in valued if at < len(row.cells)]


def _counts_up(row: Row, valued: list[int]) -> bool:
    """Whether the row's numbers are evenly spaced, like the names 1, 2, 3 or 2019, 2020, 2021."""
    cells = [row.cells[at].strip() for at in valued if at < len(row.cells)]
    counted = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {later - earlier for earlier, later in pairwise(counted)}
    return len(counted) >= max(2, len(cells) - 1) and len(steps) == 1 and steps != {0}


def _is_years(row: Row) -> bool:
    """Whether a word heads the row and years follow it."""
    first, *rest = (cell.strip() for cell in row.cells)
    return sort_of(first) != "value" and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in rest)


def _is_numbered(rows: list[Row], at: int, valued: list[int]) -> bool:
    row, below = rows[at], rows[at + 1 : at + 21]
    if not below or not _counts_up(row, valued):
        return False
    if _is_years(row) and not any(map(_is_years, below)):
        return True
    if any(_counts_up(other, valued) for other in below):
        return False
    from_zero = all(cell.strip() == str(number) for number, cell in enumerate(row.cells))
    return len(valued) >= 5 or (from_zero and all("." in "".join(r.cells) for r in below))


def _by_names(rows: list[Row], expected: Mapping[str, str], named: bool) -> int | None:
    """The row that holds the training table's names."""
    keys = {fold(name) for name in expected}
    for at, row in enumerate(rows[:TITLE_ROWS] if named else []):
        cells = [fold(cell) for cell in _filled(row)]
        found = keys.intersection(cells)
        if any(sort_of(name) == "word" for name in found):
            if 2 * len(found) > min(len(keys), max(len(cells), usual_width(rows))):
                return at
        elif at == 0 and len(cells) == len(found) and found >= set(map(fold, inputs_of(expected))):
            return at
    return None


def _is_title(rows: list[Row], at: int, width: int, valued: list[int]) -> bool:
    row = rows[at]
    filled = _filled(row)
    if sort_of(filled[0] if filled else "") != "word":
        return False
    if len(row.cells) != width:
        apart = at + 1 < len(rows) and row.end < rows[at + 1].start
        worded = filled[0].endswith(":") or all(sort_of(cell) != "value" for cell in filled)
        shorter = len(row.cells) < width and len(filled) <= max(2, width // 2)
        return apart or is_remark(row.cells[0]) or (shorter and worded)
    return len(filled) == 1 and width > 2 and "value" not in _over(row, valued) and bool(valued)


def _is_data(row: Row, valued: list[int], used: int) -> bool:
    over, filled = _over(row, valued), _filled(row)
    if over.count("value") <= over.count("word") or is_remark(row.cells[0]):
        return False
    detail = filled[0].strip().endswith(":") or (len(filled) == 2 and used > 2)  # Rows, 344
    return not (detail and sort_of(filled[0]) == "word")


def _by_words(rows: list[Row], width: int, valued: list[int]) -> int | None:
    """Of the rows above the data that have words where it has values, the fullest."""
    best, most = None, 0
    used = max(len(_filled(row)) for row in rows[len(rows) // 2 :])
    for at, row in enumerate(rows[:TITLE_ROWS]):
        if _is_data(row, valued, used):
            break
        over = _over(row, valued)
        names = len(_filled(row))
        fits = len(row.cells) == width or (2 * names > used and not is_remark(row.cells[0]))
        if not fits or "word" not in over or 2 * names < used:
            continue
        if best is not None and ("value" in over or row.cells == rows[best].cells):
            continue
        apart = rows[at - 1].end < row.start or is_remark(rows[best or 0].cells[0])
        detail = "value" in _over(rows[best or 0], valued)
        if names > most or (names == most and (apart or detail)):
            best, most = at, names
    return best


def _is_short_header(row: Row, below: Row) -> bool:
    """Whether names stand right above rows with more cells, as when 1,5 is split at its comma."""
    named = len(row.cells) > 1 and all(sort_of(cell) == "word" for cell in row.cells)
    return named and row.end == below.start and not is_remark(row.cells[0])


def _is_units(row: Row, valued: list[int]) -> bool:
    """Whether the row below a header holds units, or rules it off, as in a Markdown table."""
    over, filled = _over(row, valued), [cell.strip() for cell in _filled(row)]
    if not over or "value" in over:
        return False
    if all(_RULE_OR_BRACKETS.fullmatch(cell) for cell in filled):
        return True
    short = all(len(cell) <= 10 and not (len(cell) > 3 and cell.istitle()) for cell in filled)
    bare = len(filled) <= len(over) and len(filled) < len(row.cells)  # none under a text column
    if "word" not in over:
        return bare and set(filled) == {"-"}
    return short and (over.count("word") > 1 or (bare and not any(len(c) > 3 for c in filled)))


def find_top(
    rows: list[Row], header: bool | None, expected: Mapping[str, str], named: bool, source: str
) -> Top:
    width = usual_width(rows)
    valued = _valued(rows, width)
    first = 0
    while first < min(len(rows) - 1, TITLE_ROWS) and _is_title(rows, first, width, valued):
        first += 1
    if header is False:
        return Top(None, first)
    at = _by_names(rows, expected, named)
    if at is None:
        at = _by_words(rows, width, valued)
    if at is None and (header or _is_numbered(rows, first, valued)):
        at = first
    if at is None and first and _is_short_header(rows[first - 1], rows[first]):
        at = first - 1
    if at is None and not valued and not expected:
        # In a table of text alone, a name does not come again further down its column.
        cells = rows[first].cells
        below = [row.cells for row in rows[first + 1 :]]
        if len(below) > 10 and width > 1:  # but the whole header may, in files that were joined
            below = [row for row in below if row != cells]
        again = sum(any(row[i : i + 1] == [cell] for row in below) for i, cell in enumerate(cells))
        at = first if 2 * again < len(cells) else None
    if at is None:
        strays = [rows[first].cells[i] for i in valued if i < len(rows[first].cells)]
        strays = [cell for cell in strays if sort_of(cell) == "word"]
        if strays and not expected:
            raise DataError(
                f"{source}, line {rows[first].start + 1}: this could be a header or data, with "
                f"{shown(tidy(strays[0]))} among numbers. Add --header or --no-header."
            )
        return Top(None, first)
    units = at + 2 < len(rows) and _is_units(rows[at + 1], valued)
    return Top(at, at + 1 + units)

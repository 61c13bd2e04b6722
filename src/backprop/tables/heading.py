"""Finding a table's header and its first row of data, below any title and above any units."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from backprop.errors import DataError
from backprop.tables.columns import sort_of
from backprop.tables.dialect import Row, is_remark, usual_width
from backprop.tables.matching import inputs_of
from backprop.tables.table import fold, shown, tidy

TITLE_ROWS = 50
_JUDGED = 200  # columns that are enough to tell a header by


class Top(NamedTuple):
    header: int | None  # both count rows of the sample
    first: int


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell.strip()]


def _valued(rows: list[Row], width: int) -> list[int]:
    """The columns that hold mostly numbers or dates in the sample's later rows."""
    even = [row.cells for row in rows if len(row.cells) == width]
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


def _is_numbered(rows: list[Row], at: int, valued: list[int]) -> bool:
    below = rows[at + 1 : at + 21]
    if not below or not _counts_up(rows[at], valued) or any(_counts_up(r, valued) for r in below):
        return False
    cells = [cell.strip() for cell in rows[at].cells]
    from_zero = cells == [str(number) for number in range(len(cells))]
    fractions = all("." in "".join(row.cells) for row in below)
    years = all(
        cell.isdecimal() and "1900" <= cell <= "2100" and len(cell) == 4 for cell in cells[1:]
    )
    named = sort_of(cells[0]) != "value"
    return len(valued) >= 5 or (from_zero and fractions) or (years and named)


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
        shorter = len(row.cells) < width and len(filled) <= max(2, width // 2)
        return (
            shorter
            or is_remark(row.cells[0])
            or (at + 1 < len(rows) and row.end < rows[at + 1].start)
        )
    return len(filled) == 1 and width > 2 and "value" not in _over(row, valued) and bool(valued)


def _by_words(rows: list[Row], width: int, valued: list[int]) -> int | None:
    """The fullest of the top rows that has words where later rows have values."""
    best, most = None, 0
    used = max(len(_filled(row)) for row in rows[len(rows) // 2 :])
    data_above = 0
    for at, row in enumerate(rows[:TITLE_ROWS]):
        over = _over(row, valued)
        names = len(set(_filled(row)))
        if "word" in over and over.count("word") >= over.count("value"):
            apart = at > 0 and rows[at - 1].end < row.start and best is None
            fits = len(row.cells) == width or (2 * names > used and not is_remark(row.cells[0]))
            if fits and names > most and (not data_above or apart) and 2 * names >= used:
                best, most = at, names
            elif fits and names == most and rows[at - 1].end < row.start and at + 1 < len(rows):
                over_data = "value" in _over(rows[at + 1], valued)
                if over_data and row.cells != rows[best or 0].cells:
                    best = at  # the earlier one was a line of details, such as "Author, Ann"
        elif "value" in over and len(row.cells) == width and 2 * len(_filled(row)) > used:
            if best is not None and not any(
                r.end < s.start for r, s in pairwise(rows[at : at + 4])
            ):
                break
            data_above += 1
    return best


def _is_units(row: Row, valued: list[int]) -> bool:
    over = _over(row, valued)
    bracketed = all(cell.strip()[0] + cell.strip()[-1] in ("()", "[]") for cell in _filled(row))
    alone = over.count("word") == len(_filled(row)) < len(row.cells)
    return "value" not in over and "word" in over and (over.count("word") > 1 or bracketed or alone)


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
    if at is None and not valued and not expected:
        # In a table of text alone, a name does not come again further down its column.
        cells = rows[first].cells
        below = [row.cells for row in rows[first + 1 :] if row.cells != cells]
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

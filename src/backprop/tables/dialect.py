"""Working out from a file's first lines what separates its cells and what marks its decimals."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from backprop.tables import numbers
from backprop.tables.columns import sort_of
from backprop.tables.table import tidy

SEPARATORS = "\t;,| "  # where two fit equally well, the earlier
_JUDGED = 40  # cells of a row that are enough to judge it by


class Row(NamedTuple):
    cells: list[str]
    start: int  # lines before it
    end: int  # lines up to its end


def is_remark(line: str) -> bool:
    """A comment, or the fence around a table copied from Markdown."""
    return line.startswith(("#", "```", "~~~"))


def split(lines: Iterable[str], separator: str) -> list[Row]:
    """The rows that hold anything."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            if "".join(cells).strip(" \t\xa0,;\0\x1a"):
                rows.append(Row(cells, start, reader.line_num))
            start = reader.line_num
    except csv.Error:  # a cell of over 128 KB: the rows above it must do
        pass
    return rows


def usual_width(rows: list[Row]) -> int:
    # Counted from the end, so that a title loses a tie.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _fit(rows: list[Row], separator: str) -> float:
    """How well rows split this way agree in width and, second to that, give values."""
    rows = [row for row in rows if not is_remark(row.cells[0])] or rows
    if not rows or (width := max(len(row.cells) for row in rows)) == 1:
        return 0
    width = usual_width([row for row in rows if len(row.cells) > 1])
    even = [row for row in rows if len(row.cells) == width]
    body = [cell for row in even[len(even) // 2 :][-5:] for cell in row.cells[:_JUDGED]]
    values = sum(sort_of(cell) == "value" for cell in body) / len(body)
    agreement = len(even) / len(rows)
    if separator == " " and (not values or agreement < 0.6):
        return 0
    if sum(len(row.cells) > 1 for row in rows) < len(rows) / 3:
        return 0
    return agreement + values / 2


def find_separator(lines: list[str]) -> str | None:
    """None means that there is only one column."""
    text = "\n".join(lines)
    fits = {mark: _fit(split(lines, mark), mark) for mark in SEPARATORS if mark in text}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or not fits[best]:
        return None
    if best in ", ":  # these also stand inside values: 20,7 and 2024-01-31 12:00
        filled = [line.strip() for line in lines if line.strip()]
        words = [line for line in filled if sort_of(line) == "word"]
        values = [line for line in filled if sort_of(line) == "value"]
        if len(words) <= 1 <= len(values):
            dated = not any(numbers.form(numbers.shape_of(line))[0] for line in values)
            if dated or not (any(best in x for x in words) or all(best in x for x in filled)):
                return None
    return best


def declared_separator(line: str) -> str | None:
    """The separator in Excel's first line, `sep=;`."""
    match = re.fullmatch(r'"?sep=([\t -~])"?[,; ]*', line, re.IGNORECASE)
    return match[1] if match and match[1] != '"' else None


def decimal_marks(rows: list[Row]) -> str:
    """The marks that some cell shows beyond doubt to be decimal ones."""
    cells = {cell for row in rows for cell in row.cells[: 10 * _JUDGED]}
    words = numbers.normal([tidy(cell) for cell in cells if "." in cell or "," in cell])
    return "".join(mark for mark, n in numbers.votes(words, numbers.by_shape(words)).items() if n)

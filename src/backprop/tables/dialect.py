"""Working out from a file's first lines its format, its separator and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from backprop.tables import blocks, numbers
from backprop.tables.columns import sort_of
from backprop.tables.table import tidy

SEPARATORS = "\t;,| "  # where two fit equally well, the earlier
FANN_COUNTS = re.compile(rb"\s*(\d{1,12})[ \t]+([1-9]\d{0,11})[ \t]+([1-9]\d{0,11})[ \t]*\n")
_JUDGED = 40  # cells of a row that are enough to judge it by


class Row(NamedTuple):
    cells: list[str]
    start: int  # lines before it
    end: int  # lines up to its end


def is_remark(line: str) -> bool:
    """A comment, or the fence around a table copied from Markdown."""
    return (
        line.startswith(("# ", "##", "```", "~~~")) or re.fullmatch("#[^,;\t|]*", line) is not None
    )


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
        return rows
    unfinished = len(rows) > 1 and rows[-1].cells[-1].endswith("\n")  # the sample ended in quotes
    return rows[:-1] if unfinished else rows


def usual_width(rows: list[Row]) -> int:
    # Counted from the end, so that a title loses a tie.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


class Fit(NamedTuple):
    agreement: float = 0  # the share of rows that have the usual width
    values: float = 0  # the share of cells that are numbers or dates


def _fit(rows: list[Row], separator: str) -> Fit:
    rows = [row for row in rows if not is_remark(row.cells[0])] or rows
    several = [row for row in rows if len(row.cells) > 1]
    if not several or len(several) < len(rows) / 3:
        return Fit()
    width = usual_width(several)
    even = [row for row in several if len(row.cells) == width]
    body = [cell for row in even[len(even) // 2 :][-5:] for cell in row.cells[:_JUDGED]]
    fit = Fit(len(even) / len(rows), sum(sort_of(cell) == "value" for cell in body) / len(body))
    listed = sum(cell.endswith((",", ";", "|")) for cell in body) > len(body) / 3
    if separator == " " and (listed or not fit.values or fit.agreement < 0.6):
        return Fit()
    return fit


def _score(fit: Fit, mark: str) -> float:
    """Agreement counts most, above all if even the header agrees. A tab is seldom inside a cell."""
    bonus = 0.25 * (fit.agreement == 1) + 0.15 * (mark == "\t" and fit.agreement > 0.5)
    return fit.agreement + fit.values / 2 + bonus


def find_separator(lines: list[str]) -> str | None:
    """None means that there is only one column."""
    text = "\n".join(lines)
    fits = {mark: _fit(split(lines, mark), mark) if mark in text else Fit() for mark in SEPARATORS}
    spaces = fits.pop(" ")
    best = max(fits, key=lambda mark: _score(fits[mark], mark))
    # Spaces stand inside many cells, so they must do clearly better than any other mark.
    agreement, share = fits[best]
    richer = spaces.values >= share + 0.4 or spaces.values == 1 > share
    evener = spaces.agreement > agreement and spaces.values >= share
    if evener or (spaces.agreement == agreement > 0 and richer):
        best = " "
    elif not agreement:
        return None
    if best in ", ":  # these also stand inside values: 20,7 and 2024-01-31 12:00
        filled = [line.strip() for line in lines if line.strip()]
        words = [line for line in filled if sort_of(line) == "word"]
        values = [line for line in filled if sort_of(line) == "value"]
        if len(words) <= 1 <= len(values):
            dated = not any(numbers.form(numbers.shape_of(line))[0] for line in values)
            dated &= not (best == "," and any(best in x for x in words))  # ,5 is no half second
            if dated or not (any(best in x for x in words) or all(best in x for x in filled)):
                return None
    return best


def is_fann(start: bytes) -> bool:
    """Whether a file that starts so is FANN's rather than a table of three columns."""
    match = FANN_COUNTS.match(start)
    if not match:
        return False
    patterns, inputs, outputs = map(int, match.groups())
    rest = start[match.end() :]
    widths = [len(line.split()) for line in rest.split(b"\n", 20)[:20] if line.strip()]
    if len(rest.split()) == patterns * (inputs + outputs) and patterns:
        return set(widths) != {3} or inputs == outputs == 3
    if set(widths) == {3}:
        return inputs == outputs == 3 and len(start) >= blocks.BLOCK // 2 and patterns > 1000
    return widths[:2] == [inputs, outputs] or widths[:1] == [inputs + outputs]


def declared_separator(line: str) -> str | None:
    """The separator in Excel's first line, `sep=;`."""
    match = re.fullmatch(r'"?sep=([\t -~])"?[,; ]*', line, re.IGNORECASE)
    return match[1] if match and match[1] != '"' else None


def decimal_marks(rows: list[Row]) -> str:
    """The marks that some cell shows beyond doubt to be decimal ones."""
    cells = {cell for row in rows for cell in row.cells[: 10 * _JUDGED]}
    words = numbers.normal([tidy(cell) for cell in cells if "." in cell or "," in cell])
    return "".join(mark for mark, n in numbers.votes(words, numbers.by_shape(words)).items() if n)

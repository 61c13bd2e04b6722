"""A CSV file and its like, as a header and parts that hold only rows of data."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from backprop.core.threads import cores
from backprop.errors import DataError, TooBigError
from backprop.files import log
from backprop.tables import blocks, dialect
from backprop.tables.cells import Part
from backprop.tables.choices import Reading
from backprop.tables.cutting import Cutter
from backprop.tables.heading import find_top
from backprop.tables.margins import only_data, without_footnote, without_total
from backprop.tables.matching import inputs_of
from backprop.tables.table import check_width, shown, tidy

T = TypeVar("T")

_SAMPLE_LINES = 120
_NO_SEPARATOR = "\x1f"
_NOT_A_TABLE = re.compile(r'[\x01-\x08]|\A\s*(\[\s*)?{\s*"|\A\s*<(\?xml|!doctype|html)', re.I)
_LONE_NUMBER = re.compile(r"[-+\d. ]*(,\d+)?\s*")


@dataclass
class Grid:
    """A file opened as a table."""

    source: str
    names: list[str] | None
    width: int
    jobs: Callable[[], Iterator[Callable[[], Part]]]  # each makes one part, on any thread
    separator: str | None = None
    marks: str = "."  # the decimal marks that its first rows show
    outputs: int = 0
    rows: int = 0  # a generous guess
    notes: dict[str, None] = field(default_factory=dict)

    def parts(self, work: Callable[[Part], T]) -> Iterator[T]:
        """`work` done on every part that has rows, in order, a few at a time."""

        def run(job: Callable[[], Part]) -> list[T]:
            part = job()
            return [work(part)] if len(part.lines) else []

        jobs = self.jobs()
        ahead = [job for _, job in zip(range(2), jobs, strict=False)]
        if len(ahead) < 2:
            yield from chain.from_iterable(map(run, ahead))
            return
        from concurrent.futures import ThreadPoolExecutor

        threads = min(cores(), 4)
        with ThreadPoolExecutor(threads) as pool:
            running = deque(pool.submit(run, job) for job in ahead)
            ahead.clear()
            for job in jobs:
                running.append(pool.submit(run, job))
                if len(running) > threads + 1:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def report(self) -> None:
        for note in list(self.notes)[:5]:
            log.warning("%s", note)


def sample_of(text: Iterable[bytes], source: str) -> list[str]:
    """A file's first whole lines: fewer if they are long."""
    data = b""
    for block in text:
        data += block
        if len(data) - data.rfind(b"\n") > blocks.MAX_ROW or len(data) > 4 * blocks.MAX_ROW:
            raise TooBigError(f"{source} has a row longer than 16 MB, the limit.")
        if len(data) >= blocks.BLOCK // 2 and data.count(b"\n") > 4:
            data = data[: data.rfind(b"\n")] if len(block) >= blocks.BLOCK // 2 else data
            break
    blank = len(data) - len(data.lstrip())
    lines = data.split(b"\n", _SAMPLE_LINES + data.count(b"\n", 0, blank))
    lines = lines[:-1] if len(lines) > _SAMPLE_LINES else lines
    sizes = np.cumsum([len(line) for line in lines])
    kept = max(5, int(np.searchsorted(sizes, 2**17 + blank)))
    return [line.decode(errors="replace") for line in lines[:kept]]


def _below(text: Iterable[bytes], lines: int) -> Iterator[bytes]:
    for block in text:
        if lines:
            *above, block = block.split(b"\n", lines)
            lines -= len(above)
        if not lines:
            yield block


def _separator(lines: list[str], lone_comma: bool) -> str | None:
    found = dialect.find_separator(lines)
    if found == "," and lone_comma and all(_LONE_NUMBER.fullmatch(x) for x in lines[1:]):
        return None
    return found


def _names(header: list[str], body: list[dialect.Row], width: int, padded: bool) -> list[str]:
    names = [tidy(cell) for cell in header]
    if names[0].startswith("# "):
        names[0] = names[0][2:]
    if padded:
        names[-1] = names[-1].rstrip(",")
    while len(names) > width and not names[-1]:
        names.pop()
    if not any("".join(row.cells[len(names) :]).strip() for row in body):
        names += [""] * (width - len(names))
    return names


def open_delimited(
    text: Iterable[bytes],
    source: str,
    reading: Reading,
    expected: Mapping[str, str],
    layout: Mapping[str, Any],
) -> Grid:
    lines = sample_of(text, source)
    if _NOT_A_TABLE.search("\n".join(lines[:5])):
        raise DataError(f"{source} is not a table of text. Save it as CSV or xlsx.")
    declared = dialect.declared_separator(lines[0])
    lines = ["" if line.startswith(("```", "~~~")) else line for line in lines]
    lines[0] = "" if declared else lines[0]
    one_input = len(inputs_of(expected)) == 1 and layout.get("separator") != ","
    lone_comma = reading.decimal == "," or (one_input and layout.get("decimal") == ",")
    found = reading.separator or declared or _separator(lines, lone_comma)
    separator = found or _NO_SEPARATOR
    rows = dialect.split(lines, separator)
    if not rows:
        if max(map(len, lines)) > 2**17:
            raise TooBigError(f"{source} starts with a cell of more than 128 KB, the limit.")
        raise DataError(f"{source} is empty.")
    width = dialect.usual_width(rows)
    if separator == " " and rows[0].cells[0] == "#" and len(rows[0].cells) == width + 1:
        del rows[0].cells[0]  # as numpy.savetxt writes a header
    check_width(max(len(row.cells) for row in rows), source)
    top = find_top(rows, reading.header, expected, layout.get("header", False), source)
    names, padded = None, False
    if top.header is None:
        skipped = rows[top.first].start
    else:
        header, skipped = rows[top.header].cells, rows[top.first - 1].end
        # A spreadsheet that took the file for comma-separated pads its lines with commas.
        padded = separator != "," and header[-1].endswith(",")
        names = _names(header, rows[top.first :], width, padded)
        width = len(names)
    named = max(at for at, name in enumerate(["-", *names]) if name) if names else width
    cut = Cutter(separator, width, named, source)
    notes: dict[str, None] = {}
    if above := [row.start for at, row in enumerate(rows[: top.first]) if at != top.header]:
        what = shown(tidy(lines[above[0]]).rstrip(separator))
        more = f", with {len(above) - 1} more," * (len(above) > 1)
        notes[f"{source}, line {above[0] + 1}: {what} was left out{more} as a heading."] = None

    def job(data: bytes, line: int, count: int, last: bool) -> Callable[[], Part]:
        def make() -> Part:
            kept = re.sub(rb",+\n", b"\n", data) if padded else data
            if last and width > 1 and separator != " ":
                kept = without_footnote(kept, separator, line, source, notes)
            part = only_data(cut(kept, line, count), names, source, notes)
            return without_total(part, line == skipped + 1, source, notes) if last else part

        return make

    def jobs() -> Iterator[Callable[[], Part]]:
        size = min(max(2 * blocks.BLOCK, 2048 * width), blocks.MAX_ROW)
        runs = blocks.whole_rows(_below(text, skipped), separator, skipped + 1, size, source)
        return (job(*run) for run in runs)

    marks = dialect.decimal_marks(rows[top.first :])
    shortest = min(sum(map(len, row.cells)) + width for row in rows[len(rows) // 2 :])
    guess = int(1.1 * text.size / shortest) if isinstance(text, blocks.Text) else 0
    return Grid(source, names, width, jobs, found, marks, rows=guess, notes=notes)

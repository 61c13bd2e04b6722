"""FANN's training files: the numbers of patterns, inputs and outputs, then every value in turn."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from backprop.errors import DataError
from backprop.tables import blocks
from backprop.tables.cells import Part, strings
from backprop.tables.delimited import Grid
from backprop.tables.dialect import FANN_COUNTS
from backprop.tables.table import check_width


def open_fann(text: Iterable[bytes], source: str) -> Grid:
    match = FANN_COUNTS.match(next(iter(text), b""))
    if not match:
        raise DataError(
            f"{source} is not a FANN file: its first line must give the numbers of patterns, "
            "inputs and outputs."
        )
    patterns, inputs, outputs = map(int, match.groups())
    width = inputs + outputs
    check_width(width, source)

    def jobs() -> Iterator[Callable[[], Part]]:
        cells: list[bytes] = []
        lines = np.zeros(0, np.int64)
        skip, seen = 3, 0
        for data, line, _, _ in blocks.whole_rows(text, " ", 1, blocks.BLOCK, source):
            rows = [row.split() for row in data.split(b"\n")]
            new = [cell for row in rows for cell in row][skip:]
            numbers = np.repeat(np.arange(line, line + len(rows)), [len(row) for row in rows])
            cells, lines = cells + new, np.concatenate([lines, numbers[skip:]])
            skip, seen = 0, seen + len(new)
            end = len(cells) - len(cells) % width
            columns = [strings(cells[at:end:width]) for at in range(width)]
            yield partial(Part, columns, lines[:end:width])
            cells, lines = cells[end:], lines[end:]
        if seen != patterns * width:
            raise DataError(
                f"{source} holds {seen:,} values, but its first line promises {patterns:,} patterns "
                f"of {inputs} + {outputs}, which is {patterns * width:,}. Correct that line, or add "
                "--format csv if this is a plain table."
            )

    return Grid(source, None, width, jobs, outputs=outputs)

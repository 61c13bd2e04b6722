"""Rows of text cut into columns of cells by Arrow, and plain numbers taken from them in bulk.

Arrow's own bridges to NumPy and Python import pandas if it is installed, so buffers are used.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.tables.columns import NO_VALUE
from backprop.tables.dialect import is_remark, split
from backprop.tables.table import shown

Strings: TypeAlias = Any  # an Arrow array of strings, with no nulls

# Under a decimal comma, or a mark not yet known, a full stop must not pass for a decimal point.
_TO_POINT = {",": bytes.maketrans(b",.", b".x"), None: bytes.maketrans(b".", b"x")}


class Part(NamedTuple):
    columns: list[Strings]
    lines: Array

    def take(self, rows: Array) -> "Part":
        indices = _arrow(rows.astype(np.int64))
        return Part([column.take(indices) for column in self.columns], self.lines[rows])


def _arrow(values: Array) -> Any:
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def view(array: Any, dtype: Any) -> Array:
    """An Arrow array's values, whatever lies under its nulls."""
    size = np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * size)


def flags(array: Any) -> Array:
    bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def strings(words: Sequence[bytes]) -> Strings:
    offsets = np.cumsum([0, *map(len, words)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(words), pa.py_buffer(offsets), pa.py_buffer(b"".join(words))
    )


def among(column: Strings, words: Sequence[str]) -> Array:
    """Which cells are one of `words`, apart from the spaces around them."""
    choices = strings([word.encode() for word in words])
    return flags(pc.is_in(pc.utf8_trim_whitespace(column), value_set=choices))


@cache
def _no_value() -> Strings:
    ways = {way for word in NO_VALUE for way in (word, word.upper(), word.title())}
    return strings([way.encode() for way in {*ways, "NaN"} if way.lower() in NO_VALUE])


def plain_numbers(column: Strings, mark: str | None) -> Array | None:
    """The cells' values, if each is missing or just digits with a sign, `mark` and an exponent."""
    # A cast that fails is slow, so a few cells go first and the usual causes are looked for.
    lengths = np.diff(
        np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
    )
    if lengths.all() and _cast(column[:16], mark) is not None:
        values = _cast(column, mark)
        if values is not None:
            return values
    column = pc.ascii_trim_whitespace(column)
    present = pc.invert(pc.is_in(column, value_set=_no_value()))
    column = column.filter(present)
    if _cast(column[:16], mark) is None or (found := _cast(column, mark)) is None:
        return None
    values = np.full(len(present), np.nan)
    values[flags(present)] = found
    return values


def _cast(column: Strings, mark: str | None) -> Array | None:
    if mark != "." and len(column):
        _, offsets, data = column.buffers()
        end = np.frombuffer(offsets, np.int32)[column.offset + len(column)]
        data = pa.py_buffer(data[:end].to_pybytes().translate(_TO_POINT[mark]))
        column = pa.StringArray.from_buffers(len(column), offsets, data, offset=column.offset)
    try:
        values = view(pc.cast(column, pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def distinct(chunks: list[Any]) -> tuple[list[str], Array]:
    """The different cells in dictionary-encoded chunks, and which of them each row holds."""
    if len(chunks) > 1:
        chunks = pa.chunked_array(chunks).unify_dictionaries().chunks
    codes = np.concatenate([view(chunk.indices, np.int32) for chunk in chunks])
    return chunks[0].dictionary.to_pylist(), codes


def merged(sets: list[Strings]) -> Strings:
    return pc.unique(pa.concat_arrays(sets))


class Cutter:
    """Cuts runs of whole rows into `width` columns."""

    def __init__(self, separator: str, width: int, source: str) -> None:
        self.separator, self.width, self.source = separator, width, source
        self.names = [str(at) for at in range(width)]
        self.types = csv.ConvertOptions(
            column_types=dict.fromkeys(self.names, pa.string()), check_utf8=False
        )

    def __call__(self, data: bytes, line: int, lines: int) -> Part:
        table, odd = self._parse(self._tightened(data))
        if odd:
            table = self._mended(table, odd)
        columns = [
            column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for column in table.columns
        ]
        heights = np.ones(len(table), np.int64)
        if len(table) != lines:
            for column in columns:
                heights += view(pc.count_substring(column, "\n"), np.int32)
        starts = line + np.cumsum(heights) - heights
        for row in odd:
            if self._refitted(row.text) is None:
                raise DataError(self._ragged(row, starts[row.number - 1]))
        return Part(columns, starts)

    def _tightened(self, data: bytes) -> bytes:
        """Rows without the spaces that Arrow would take for cells, or for the start of one."""
        if self.separator == " ":
            data = data.replace(b"\t", b" ")
            while b"  " in data:
                data = data.replace(b"  ", b" ")
            return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
        if b'"' in data and b' "' in data:
            mark = re.escape(self.separator.encode())
            return re.sub(rb'(?<![^\n%b]) *("[^"]*+(?:""[^"]*+)*+")' % mark, rb"\1", data)
        return data

    def _parse(self, data: bytes) -> tuple[Any, list[Any]]:
        odd: list[Any] = []

        def set_aside(row: Any) -> str:
            odd.append(row)
            return "skip"

        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self.names),
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            self.types,
        )
        return table, odd

    def _refitted(self, text: str) -> str | None:
        """A row of another width as one of the right width, if nothing is lost or guessed."""
        rows = split(text.split("\n"), self.separator)
        if not text.strip(" \t\xa0,;\0\x1a" + self.separator) or is_remark(text):
            return ""
        cells = rows[0].cells if rows else []
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            return None
        return self.separator.join(
            '"' + cell.replace('"', '""') + '"' for cell in cells[: self.width]
        )

    def _mended(self, table: Any, odd: list[Any]) -> Any:
        text = "".join(f"{self._refitted(row.text) or ''}\n" for row in odd)
        mended = np.zeros(len(table) + len(odd), bool)
        mended[[row.number - 1 for row in odd]] = True
        order = np.argsort(np.argsort(mended, kind="stable"))
        return pa.concat_tables([table, self._parse(text.encode())[0]]).take(_arrow(order))

    def _ragged(self, row: Any, line: int) -> str:
        found = row.actual_columns
        step = "Complete the row or remove it"
        if found > self.width:
            step = f"Put quotes around any cell that holds {self.separator!r}"
        return (
            f"{self.source}, line {line}: {shown(row.text)} has {found} cell{'s' * (found != 1)} "
            f"where the table has {self.width}. {step}, or name the right --separator."
        )

"""Rows of text cut into columns of cells by Arrow, with each row's line in the file."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.tables.cells import Part, as_arrow, view
from backprop.tables.dialect import is_remark, split
from backprop.tables.table import shown


class Cutter:
    """Cuts runs of whole rows into `width` columns. A row may stop after `least` of them."""

    def __init__(self, separator: str, width: int, least: int, source: str) -> None:
        self.separator, self.width, self.source = separator, width, source
        self.least = least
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
        if b'"' in data and self._has_late_quote(np.frombuffer(data, np.uint8)):
            mark = re.escape(self.separator.encode())
            return re.sub(rb'(?<![^\n%b]) *("[^"]*+(?:""[^"]*+)*+")' % mark, rb"\1", data)
        return data

    def _has_late_quote(self, text: Array) -> bool:
        spaces = np.flatnonzero((text[:-1] == ord(" ")) & (text[1:] == ord('"')))
        return not {ord(" "), ord("\n"), ord(self.separator)}.isdisjoint(text[spaces - 1].tolist())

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
        if len(cells) < self.least or "".join(cells[self.width :]).strip():
            return None
        cells = (cells + [""] * self.width)[: self.width]
        return self.separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _mended(self, table: Any, odd: list[Any]) -> Any:
        text = "".join(f"{self._refitted(row.text) or ''}\n" for row in odd)
        mended = np.zeros(len(table) + len(odd), bool)
        mended[[row.number - 1 for row in odd]] = True
        order = np.argsort(np.argsort(mended, kind="stable"))
        return pa.concat_tables([table, self._parse(text.encode())[0]]).take(as_arrow(order))

    def _ragged(self, row: Any, line: int) -> str:
        found = row.actual_columns
        step = "Complete the row or remove it"
        if found > self.width:
            step = f"Put quotes around any cell that holds {self.separator!r}"
        return (
            f"{self.source}, line {line}: {shown(row.text)} has {found} cell{'s' * (found != 1)} "
            f"where the table has {self.width}. {step}, or name the right --separator."
        )

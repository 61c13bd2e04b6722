"""Reading a table, from a file or a Python object, into typed columns."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from backprop.errors import SettingError
from backprop.files import PathLike, existing
from backprop.tables.choices import Reading as Reading
from backprop.tables.columns import Typist
from backprop.tables.frames import SOURCE, column_of, frame_of
from backprop.tables.matching import as_chosen, as_trained, inputs_of
from backprop.tables.table import Table

if TYPE_CHECKING:
    from backprop.tables.delimited import Grid

PART_CELLS = 2**20
_AS_FOUND = Reading()
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def read_table(data: Any, reading: Reading = _AS_FOUND) -> Table:
    """The whole of a file, DataFrame, dict of columns, list of dicts or rows, array or Table."""
    if isinstance(data, str | os.PathLike):
        from backprop.tables.gathering import whole_table

        return whole_table(_open(data, reading, {}, {}), reading)
    if isinstance(data, Table) and not (reading.missing or reading.categorical or reading.ignore):
        return data
    frame = frame_of(data, reading.header)
    if isinstance(data, Table):
        frame = frame._replace(categorical=tuple(c.name for c in data.columns if c.kind == "text"))
    if frame.categorical:
        reading = replace(reading, categorical=(*reading.categorical, *frame.categorical))
    typist = Typist(SOURCE, reading, place="row", decimal=reading.decimal)
    lines = np.arange(1, len(frame.columns[0]) + 1)
    columns = tuple(
        column_of(frame.columns[wanted.at], wanted, lines, typist)
        for wanted in as_chosen(frame.names, reading, SOURCE)
    )
    if isinstance(data, Table):
        missing = [*data.layout.get("missing", ()), *reading.missing]
        return replace(data, columns=columns, layout={**data.layout, "missing": missing})
    return Table(SOURCE, columns, frame.header, lines, 0, typist.layout(frame.header))


def stream_table(
    data: Any, reading: Reading, expected: Mapping[str, str], layout: dict[str, Any]
) -> Iterator[Table]:
    """New rows for a trained model, in parts of bounded size.

    `expected` gives the training table's columns in order, each as "number", "date", "text",
    or "unused", with "target:" before those that new rows may lack. The used ones that are here come
    back under the same names and kinds. That table's `layout` settles what these rows leave open.
    """
    if isinstance(data, str | os.PathLike):
        from backprop.tables.gathering import table_parts

        yield from table_parts(_open(data, reading, expected, layout), reading, expected, layout)
        return
    frame = frame_of(data, reading.header, (len(expected), len(inputs_of(expected))))
    wanted = as_trained(frame.names, frame.header, expected, layout.get("header", True), SOURCE)
    typist = Typist(SOURCE, reading, layout, place="row")
    rows, step = len(frame.columns[0]), max(1024, PART_CELLS // len(frame.columns))
    for start in range(0, rows, step):
        lines = np.arange(start + 1, min(start + step, rows) + 1)
        columns = [
            column_of(frame.columns[one.at][start : start + step], one, lines, typist)
            for one in wanted
        ]
        yield Table(SOURCE, tuple(columns), frame.header, lines, 0, layout)


def _open(
    path: PathLike, reading: Reading, expected: Mapping[str, str], layout: dict[str, Any]
) -> "Grid":
    from backprop.tables.blocks import Text
    from backprop.tables.delimited import open_delimited
    from backprop.tables.dialect import is_fann
    from backprop.tables.fann import open_fann

    file, source = existing(path), os.fspath(path)
    text = Text(file, reading.encoding)
    kind = reading.format
    if kind == "xlsx" or (kind is None and next(text.raw(), b"").startswith(_WORKBOOKS)):
        from backprop.tables.sheets import sheet_text

        sheet = sheet_text(file, reading.sheet, reading.decimal or ".")
        return open_delimited(sheet, source, replace(reading, separator=","), expected, layout)
    if reading.sheet is not None:
        raise SettingError(f"{source} is not a workbook, so --sheet would be ignored.")
    if kind == "fann" or (kind is None and is_fann(next(iter(text), b""))):
        return open_fann(text, source)
    return open_delimited(text, source, reading, expected, layout)

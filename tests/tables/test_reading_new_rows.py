"""Python objects as tables, and new rows matched to the table that a model was trained on."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from backprop.errors import DataError
from backprop.tables import blocks
from backprop.tables.reading import Reading, read_table, stream_table

COLUMNS = {
    "size": [1.5, None, 3.0],
    "colour": ["red", "blue", None],
    "day": [dt.datetime(2024, 1, 31), None, dt.datetime(2024, 2, 1, 12)],
}
ROWS = list(zip(*COLUMNS.values(), strict=True))
EXPECTED = {"size": "number", "code": "text", "day": "date", "label": "target:text"}


def listed(*tables):
    found = {}
    for column in (column for table in tables for column in table.columns):
        values = pd.Series(column.values, dtype=object)
        if column.kind == "text":
            values = values.map(dict(enumerate(column.words)))
        found.setdefault(column.name, []).extend(None if pd.isna(v) else v for v in values)
    return found


@pytest.fixture
def stream(tmp_path):
    def stream(data, expected=EXPECTED, **layout):
        if isinstance(data, str):
            (tmp_path / "new.csv").write_text(data)
            data = tmp_path / "new.csv"
        return listed(*stream_table(data, Reading(), expected, {"header": True, **layout}))

    return stream


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
        [list(COLUMNS), *ROWS],
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"colour": "category"}),
        pd.DataFrame(COLUMNS).set_index("day"),
    ],
)
def test_python_objects(data):
    assert listed(read_table(data)) == COLUMNS
    if isinstance(data, pd.DataFrame):  # long frames are taken a column at a time
        long = read_table(pd.concat([data] * 20))
        assert listed(long) == {name: cells * 20 for name, cells in COLUMNS.items()}


def test_arrays_and_tables():
    table = read_table(np.array([[1, 2], [3, 4]]))
    assert (listed(table), table.header) == ({"1": [1, 3], "2": [2, 4]}, False)
    assert listed(read_table([1, 2.5])) == {"1": [1, 2.5]}
    assert listed(read_table(pd.Series([1, 2.5]))) == {"0": [1, 2.5]}
    assert listed(read_table(np.ma.masked_equal([1, 9], 9))) == {"1": [1, None]}
    assert read_table(table) is table
    changed = read_table(table, Reading(categorical=("2",), missing=("3",)))
    assert listed(changed) == {"1": [1, None], "2": ["2", "4"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "'b' must be a flat list of 2"),
        ([[1, 2], [3]], "Row 2"),
        ({"a": [1, 2, "x"]}, "row 3, column 'a': 'x' is not a number"),
        (np.array([[1.0], [np.inf], [2.0]]), "row 2.*'inf'"),
        (np.array([[np.inf], [np.inf]]), "row 1.*'inf'"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (None, "NoneType"),
        ([], "empty"),
    ],
)
def test_faults_in_objects(data, message):
    with pytest.raises(DataError, match=message):
        read_table(data)


@pytest.mark.parametrize(
    "data",
    [
        "size,code,day\n1.5,7,2024-01-31\n",
        "DAY;remark;Code ;SIZE\n31.01.2024;x;7;1,5\n",
        "1.5,7,2024-01-31",
        "1.5,7,45322,,\n",
        {"day": "31 Jan 2024", "code": 7.0, "Size": "1.5"},
        [1.5, 7, dt.date(2024, 1, 31)],
        pd.DataFrame({"size": [1.5], "code": [7], "day": pd.to_datetime(["2024-01-31"])}),
        pd.Series({"size": 1.5, "code": "7", "day": "2024-01-31"}),
    ],
)
def test_one_new_row(stream, data):
    assert stream(data) == {"size": [1.5], "code": ["7"], "day": [dt.datetime(2024, 1, 31)]}


def test_positions_and_absent_columns(stream):
    expected = {"y": "target:text", "1": "number", "2": "number"}
    assert stream("a,2,1\n", expected) == {"y": ["a"], "1": [2], "2": [1]}
    assert stream("2,1\n5,6\n", expected) == {"1": [6], "2": [5]}
    assert stream(np.array([5, 6]), expected) == {"1": [5], "2": [6]}
    assert stream("size,other\n1,2\n") == {"size": [1]}
    unnamed = {"1": "text", "2": "number", "3": "target:text"}
    assert stream("kind,n\na,4\n", unnamed, header=False) == {"1": ["a"], "2": [4]}
    with pytest.raises(DataError, match=r"2 columns and no names.*needs 3, or 4 with the target"):
        stream("1,2\n")
    with pytest.raises(DataError, match="more than one column 'size'"):
        stream("size,size,code\n1,2,3\n")
    with pytest.raises(DataError, match="line 2, column 'size': 'big' is not a number"):
        stream("size,code\nbig,3\n")


def test_training_settles_what_new_rows_leave_open(stream, tmp_path):
    (path := tmp_path / "old.csv").write_text(
        "x;day;zone;at\n1,5;13/02/2024;EU;10:30\n-1;14/02/2024;NA;11:00\n2;15/02/2024;AS;12:00\n"
    )
    table = read_table(path, Reading(missing=("-1",)))
    expected = {column.name: column.kind for column in table.columns}
    new = "x;day;zone;at\n1,234;01/02/2024;NA;6:15\n1.234;;;\n-1;;;\n"
    assert stream(new, expected, **table.layout) == {
        "x": [1.234, 1234, None],
        "day": [dt.datetime(2024, 2, 1), None, None],
        "zone": ["NA", None, None],
        "at": [6.25, None, None],
    }
    assert stream("x,zone\n1.234,EU\n", expected, **table.layout)["x"] == [1.234]
    assert stream({"x": [1.234, "?"]}, expected, **table.layout)["x"] == [1.234, None]
    assert stream("x,day\n1,02/13/2024\n", expected, **table.layout)["day"] == [
        dt.datetime(2024, 2, 13)
    ]


def test_a_long_file_comes_in_parts_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 256)
    (path := tmp_path / "new.csv").write_text(
        "size,code\n" + "".join(f"{n},c\n" for n in range(9000))
    )
    parts = list(stream_table(path, Reading(), EXPECTED, {"header": True}))
    assert max(map(len, parts)) < 2000
    assert listed(*parts) == {"size": list(range(9000)), "code": ["c"] * 9000}
    assert np.concatenate([part.lines for part in parts]).tolist() == list(range(2, 9002))

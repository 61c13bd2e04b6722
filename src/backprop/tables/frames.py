"""Tables held in Python: DataFrames, dicts of columns, lists of rows or dicts, and arrays."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.tables.columns import Cells, Typist, dated, sort_of
from backprop.tables.matching import Wanted
from backprop.tables.table import Column, Table, check_width, shortest, shown, unique_names

SOURCE = "The table"
_NUMBERS = {int, float, type(None), np.float64, np.float32, np.int64, np.int32}
_FEW_ROWS = 32  # up to here, one conversion of a whole DataFrame beats one for each column
_FIRST_ROW = np.zeros(1, np.intp)


class Frame(NamedTuple):
    names: list[str]
    header: bool
    columns: Sequence[Any]  # lists or 1-D arrays of one length
    categorical: tuple[str, ...] = ()


def frame_of(data: Any, header: bool | None, width: Iterable[int] = ()) -> Frame:
    """`data` by columns. A flat sequence is one row if its length is in `width`, else a column."""
    if isinstance(data, Table):
        names = [column.name for column in data.columns]
        frame = Frame(names, data.header, [_unpacked(column) for column in data.columns])
    elif isinstance(data, Mapping):
        frame = _from_mapping(data)
    elif hasattr(data, "iloc"):
        frame = _from_pandas(data, width)
    elif hasattr(data, "to_dict") and hasattr(data, "columns"):  # polars and its like
        frame = _from_mapping(data.to_dict())
    elif isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        if not all(isinstance(row, Mapping) for row in data):
            raise DataError("The table mixes dicts with other rows. Give every row as a dict.")
        keys = dict.fromkeys(key for row in data for key in row)
        frame = _named(keys, [[row.get(key) for row in data] for key in keys])
    elif isinstance(data, list | tuple):
        frame = _from_rows(data, header, width)
    else:
        frame = _from_array(data, header, width)
    check_width(len(frame.names), SOURCE)
    if not frame.columns or not len(frame.columns[0]):
        raise DataError("The table is empty.")
    return frame


def _named(keys: Iterable[Any], columns: Sequence[Any]) -> Frame:
    return Frame(unique_names(map(str, keys)), True, columns)


def _numbered(columns: Sequence[Any]) -> Frame:
    return Frame([str(number + 1) for number in range(len(columns))], False, columns)


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, list | tuple | range)
        or getattr(value, "ndim", 0) > 0
        or (
            hasattr(value, "__array__") and hasattr(value, "__len__") and not hasattr(value, "ndim")
        )
    )


def _from_mapping(data: Mapping[Any, Any]) -> Frame:
    columns: list[Any] = []
    for key, value in data.items():
        if isinstance(value, str | int | float) or not _is_sequence(value):
            columns.append([value])
        else:
            columns.append(value if isinstance(value, list) else _array(value))
        if getattr(columns[-1], "ndim", 1) != 1 or len(columns[-1]) != len(columns[0]):
            raise DataError(
                f"Column {shown(str(key))} must be a flat list of {len(columns[0])}, like the first."
            )
    return _named(data, columns)


def _array(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    return np.asarray(values, object if isinstance(values, tuple) else None)


def _from_pandas(data: Any, width: Iterable[int]) -> Frame:
    if data.ndim == 1:
        if width and len(data) and all(isinstance(key, str) for key in data.index):
            return _from_mapping(data.to_dict())  # one row of a DataFrame
        data = data.to_frame()
    keys = data.columns.tolist()
    if len(data) <= _FEW_ROWS:
        columns = data.to_numpy(object).T.tolist()
    else:
        columns = [np.asarray(series) for _, series in data.items()]
    frame = _named(keys, columns)._replace(header=keys != list(range(len(keys))))
    if not width:
        kinds = zip(frame.names, data.dtypes, strict=True)
        frame = frame._replace(categorical=tuple(n for n, kind in kinds if kind.name == "category"))
    index = data.index
    if index.dtype.kind == "M" or hasattr(index, "to_timestamp"):
        moments = np.asarray(index if index.dtype.kind == "M" else index.to_timestamp())
        name = str(index.name or "date")
        if name not in frame.names and (frame.header or len(keys) == 1):
            return Frame([name, *frame.names], True, [moments, *columns], frame.categorical)
    return frame


def _is_one_row(length: int, width: Iterable[int]) -> bool:
    return length in width and 1 not in width


def _from_rows(rows: Sequence[Any], header: bool | None, width: Iterable[int]) -> Frame:
    if not rows or not _is_sequence(rows[0]):
        rows = [rows] if _is_one_row(len(rows), width) else [[cell] for cell in rows]
    for number, row in enumerate(rows, 1):
        if not _is_sequence(row) or len(row) != len(rows[0]):
            raise DataError(
                f"Row {number} of the table is not a list of {len(rows[0])}, like row 1."
            )
    if header is None and len(rows) > 1 and all(isinstance(cell, str) for cell in rows[0]):
        sorts = [(sort_of(a), sort_of(spell(b))) for a, b in zip(*rows[:2], strict=True)]
        header = ("word", "value") in sorts and all(above != "value" for above, _ in sorts)
    columns = [list(column) for column in zip(*rows[bool(header) :], strict=True)]
    return _named(rows[0], columns) if header else _numbered(columns)


def _from_array(data: Any, header: bool | None, width: Iterable[int]) -> Frame:
    array = _array(data)
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim not in (1, 2):
        what = f"an array of shape {array.shape}" if array.ndim else f"a {type(data).__name__}"
        raise DataError(
            f"Cannot read {what} as a table. Give a path, a DataFrame, a dict of columns, "
            "a list of rows or a 2-D array."
        )
    if array.dtype.kind in "OUS":
        return _from_rows(array.tolist(), header, width)
    if array.ndim == 1:
        array = array[None] if _is_one_row(len(array), width) else array[:, None]
    if len(array) == 1 and array.dtype.kind in "iuf":
        return _numbered(array.T.tolist())
    return _numbered(list(array.T))


def _unpacked(column: Column) -> Array:
    if column.kind == "text":
        return np.array([*column.words, None], object)[column.values]
    return column.values


def spell(value: Any) -> str:
    """A Python value as a file would hold it."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        return shortest(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.timedelta):
        return shortest(value.total_seconds() / 3600)
    return "" if value is None else str(value)


def column_of(values: Any, wanted: Wanted, lines: Array, typist: Typist) -> Column:
    _, name, kind = wanted
    if kind in (None, "number"):
        numbers = _numbers(values, kind)
        if numbers is not None:
            column = Column(name, "number", typist.blanked(numbers))
            return column if kind else dated(column)
    if not isinstance(values, list):
        if values.dtype.kind == "M" and kind in (None, "date"):
            return Column(name, "date", values.astype("M8[s]"))
        values = (values.astype("M8[s]") if values.dtype.kind == "M" else values).tolist()
    if kind == "number":  # with an exponent, the float 1.234 cannot pass for a thousand and more
        values = [f"{v:.17e}" if isinstance(v, float | np.floating) else v for v in values]
    if len(values) == 1:
        return typist.column(Cells(name, [spell(values[0])], _FIRST_ROW, lines), kind)
    places: dict[str, int] = {}
    codes = [places.setdefault(v if type(v) is str else spell(v), len(places)) for v in values]
    return typist.column(Cells(name, list(places), np.array(codes), lines), kind)


def _numbers(values: Any, kind: str | None) -> Array | None:
    """Values that are numbers already, unless one is infinite: the typist names that one."""
    if isinstance(values, list) or values.dtype.kind == "O":
        if len(values) == 1 and type(values[0]) in (int, float) and abs(values[0]) < 1e308:
            return np.array(values, float)
        if not set(map(type, values)) <= (_NUMBERS | {bool} if kind else _NUMBERS):
            return None
    elif values.dtype.kind == "m":
        values = values / np.timedelta64(1, "h")
    elif values.dtype.kind not in ("biuf" if kind else "iuf"):
        return None
    try:
        numbers = np.asarray(values, float)
    except OverflowError:
        return None
    return None if np.isinf(numbers).any() else numbers

"""Columns of cells in Arrow arrays, and plain values taken from them in bulk.

Arrow's own bridges to NumPy and Python import pandas if it is installed, so buffers are used.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from backprop.core.arrays import Array
from backprop.tables import dates
from backprop.tables.columns import NO_VALUE
from backprop.tables.numbers import LONGEST, shape_of

Strings: TypeAlias = Any  # an Arrow array of strings, with no nulls

# Under a decimal comma, or a mark not yet known, a full stop must not pass for a decimal point.
_TO_POINT = {",": bytes.maketrans(b",.", b".x"), None: bytes.maketrans(b".", b"x")}
_TO_FLOAT = pc.CastOptions.safe(pa.float64())
_NINES = bytes.maketrans(b"012345678", b"999999999")


class Part(NamedTuple):
    columns: list[Strings]
    lines: Array

    def take(self, rows: Array) -> "Part":
        indices = as_arrow(rows.astype(np.int64))
        return Part([column.take(indices) for column in self.columns], self.lines[rows])


def as_arrow(values: Array) -> Any:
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


def _offsets(column: Strings) -> Array:
    return np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)


def plain_numbers(column: Strings, mark: str | None, likely: bool = False) -> Array | None:
    """The cells' values, if each is missing or just digits with a sign, `mark` and an exponent."""
    # A cast that fails is slow, so unless it is likely to pass, a few cells go first.
    offsets = _offsets(column)
    filled = offsets[1:] > offsets[:-1]
    if likely or _cast(column[:16], filled[:16], mark) is not None:
        values = _cast(column, filled, mark)
        if values is not None:
            return values
    column = pc.ascii_trim_whitespace(column)
    filled = ~flags(pc.is_in(column, value_set=_no_value()))
    if _cast(column[:16], filled[:16], mark) is None:
        return None
    return _cast(column, filled, mark)


def _cast(column: Strings, filled: Array, mark: str | None) -> Array | None:
    whole = filled.all()
    if mark != "." or not whole:
        offsets, data = _offsets(column), column.buffers()[2]
        if mark != ".":
            data = pa.py_buffer(data[: offsets[-1]].to_pybytes().translate(_TO_POINT[mark]))
        valid = None if whole else pa.py_buffer(np.packbits(filled, bitorder="little"))
        column = pa.StringArray.from_buffers(len(column), pa.py_buffer(offsets), data, valid)
    try:
        values = view(pc.call_function("cast", [column], _TO_FLOAT), np.float64)
    except pa.ArrowInvalid:
        return None
    if whole:
        return values if np.isfinite(values).all() else None
    return np.where(filled, values, np.nan) if np.isfinite(values[filled]).all() else None


def plain_dates(column: Strings) -> Array | None:
    """The cells' moments, if all are dates of one shape that leaves no doubt about its order."""
    offsets = _offsets(column)
    first = column[0].as_py()
    shape = shape_of(first) if len(first) <= LONGEST and first.isascii() else ""
    match = dates.date_form(shape)
    if not match or dates.has_order([shape]) or (np.diff(offsets) != len(shape)).any():
        return None
    data = column.buffers()[2][offsets[0] : offsets[-1]].to_pybytes()
    if data.translate(_NINES) != shape.encode() * len(column):
        return None
    moments = dates.moments(match, np.frombuffer(data, np.uint8).reshape(len(column), -1))
    return None if np.isnat(moments).any() else moments


def distinct(chunks: list[Any]) -> tuple[list[str], Array]:
    """The different cells in dictionary-encoded chunks, and which of them each row holds."""
    if len(chunks) > 1:
        chunks = pa.chunked_array(chunks).unify_dictionaries().chunks
    codes = np.concatenate([view(chunk.indices, np.int32) for chunk in chunks])
    return chunks[0].dictionary.to_pylist(), codes


def merged(sets: list[Strings]) -> Strings:
    return pc.unique(pa.concat_arrays(sets))

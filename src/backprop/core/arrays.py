"""Making the engine's buffers, and checking the arrays that users hand in."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from backprop.errors import DataError, TooBigError

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

LINE = 64  # bytes in a cache line


def zeros(shape: Shape, dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, with a spare line behind for a vector that overhangs."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -address(memory) % LINE)


def padded(count: int, lanes: int) -> int:
    return math.ceil(count / lanes) * lanes


def matrix(rows: int, columns: int, dtype: DTypeLike, lanes: int = 1) -> Array:
    """Zeros: row-major for NumPy, or with each column padded to whole vectors of `lanes`."""
    if lanes == 1:
        return zeros((rows, columns), dtype)
    return zeros((columns, padded(rows, lanes)), dtype)[:, :rows].T


def address(array: Array) -> int:
    return array.ctypes.data


def require_memory(size: float, what: str, advice: str) -> None:
    """Refuse work that needs `size` bytes before the system starts to swap or kills the process."""
    if size < 2**28:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise TooBigError(
            f"{what} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:.1f} GB is free. {advice}"
        )


def as_rows(name: str, values: Any, shape: Shape, dtype: DTypeLike) -> Array:
    """`values` as finite numbers, one flat row per pattern of the given shape."""
    width = math.prod(shape)
    ready = type(values) is np.ndarray and values.dtype == dtype and values.shape[1:] == (width,)
    if ready and values.flags.c_contiguous and math.isfinite(np.vdot(values, values)):
        return values  # type: ignore[no-any-return]
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise ValueError(f"it holds {array.dtype}")
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(array, dtype)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be numbers in rows of equal length: {error}") from None
    if array.shape[1:] not in {shape, (width,), shape[shape[0] == 1 :]}:
        raise DataError(
            f"{name} has shape {array.shape}, but the network needs (patterns, {width}): "
            f"a row of {width} per pattern."
        )
    array = array.reshape(len(array), width)
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        row, column = np.argwhere(~np.isfinite(array))[0]
        fault = "NaN" if np.isnan(array[row, column]) else f"infinite in {array.dtype}"
        raise DataError(f"{name}[{row}, {column}] is {fault}. Fill it in or drop the row.")
    return array

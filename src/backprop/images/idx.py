"""MNIST's file format: two zero bytes, a type, the number of sizes, the sizes, then the values."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, TooBigError

LARGEST = 2**32  # bytes, unpacked
UNSIGNED_BYTES = b"\0\0\x08"
_IMAGES = re.compile(r"images([-._]idx)[34]([-._]ubyte)?(\.gz)?$", re.IGNORECASE)
_TEST = re.compile(r"t10k|test", re.IGNORECASE)


def is_idx(path: Path) -> bool:
    return bool(re.search(r"[-._]idx\d?([-._]ubyte)?(\.gz)?$", path.name, re.IGNORECASE))


def read(path: Path) -> Array:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            head = file.read(4)
            if head[:3] != UNSIGNED_BYTES or head[3:] not in {b"\1", b"\3", b"\4"}:
                raise DataError(
                    f"{path} is not an IDX file of bytes. If it is gzipped, end its name in .gz."
                )
            shape = struct.unpack(f">{head[3]}I", file.read(4 * head[3]))
            size, values = math.prod(shape), bytearray()
            if not size:
                raise DataError(f"{path} is empty.")
            if size > LARGEST:
                raise TooBigError(f"{path} says it holds {size:,} bytes; the limit is 4 GB.")
            # In pieces, so that a header which overstates the size costs no memory.
            while len(values) <= size and (piece := file.read(2**20)):
                values += piece
    except (OSError, EOFError, zlib.error, struct.error) as error:
        raise DataError(f"{path} is damaged or cut short ({error}). Copy it again.") from None
    if len(values) != size:
        fault = "is cut short of" if len(values) < size else "runs past"
        raise DataError(f"{path} {fault} the {size:,} values in its header. Copy it again.")
    return np.frombuffer(values, np.uint8).reshape(shape)


def images(path: Path) -> Array:
    """(pictures, height, width), or with a last axis of red, green and blue."""
    values = read(path)
    if values.ndim < 3 or values.shape[3:] not in {(), (1,), (3,)}:
        raise DataError(f"{path} holds values of shape {values.shape}, which are not pictures.")
    return values[..., 0] if values.shape[3:] == (1,) else values


def labels(path: Path, count: int) -> Array:
    """From the file that goes with the images at `path`."""
    name = _IMAGES.sub(r"labels\g<1>1\2", path.name)
    twins = [twin for end in ("", ".gz") if (twin := path.with_name(name + end)).is_file()]
    if name == path.name or not twins:
        wanted = "...-labels-idx1-ubyte" if name == path.name else name
        raise DataError(f"{path} has no labels. Put {wanted} beside it.")
    values = read(twins[0])
    if values.shape != (count,):
        raise DataError(
            f"{path} has {count:,} pictures, but {twins[0].name} has {values.size:,} labels."
        )
    return values


def find(folder: Path, test: bool) -> Path | None:
    """The folder's file of test images or of training images; None if it has neither."""
    # A file beside its own gzipped copy counts once.
    every = {
        path.name.removesuffix(".gz"): path
        for path in sorted(folder.iterdir(), reverse=True)
        if _IMAGES.search(path.name) and path.is_file() and not path.name.startswith(".")
    }
    found = sorted(path for name, path in every.items() if bool(_TEST.search(name)) == test)
    if every and len(found) != 1:
        role = "test" if test else "training"
        raise DataError(
            f"{folder} has {len(found) or 'no'} IDX files of {role} images. "
            f"Name the file to use, such as {(found or [*every.values()])[0]}."
        )
    return found[0] if found else None

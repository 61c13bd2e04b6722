"""Reading text, and writing files so that nothing is lost or left half written."""

import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from backprop.errors import DataError, TooBigError

PathLike: TypeAlias = str | os.PathLike[str]

log = logging.getLogger("backprop")

# Unrestricted, the detector takes short Polish files for Chinese.
ENCODINGS = ["utf_8", "utf_16", "cp1250", "cp1252"]


def existing(path: PathLike) -> Path:
    path = Path(path)
    if not path.exists():
        raise DataError(f"There is no file {path}.")
    return path


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with existing(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise TooBigError(f"{path} is larger than {limit // 2**20} MB, the limit for such a file.")
    return data


def encoding_of(sample: bytes, path: PathLike) -> str:
    from charset_normalizer import from_bytes

    # Data is not prose, so how messy it looks rules nothing out and never counts against UTF-8.
    matches = from_bytes(
        sample, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = next((m for m in matches if m.encoding == "utf_8"), matches.best())
    if match is None:
        raise DataError(f"{path} is not text in a known encoding. Name one with --encoding.")
    if not match.encoding.startswith("utf"):
        log.warning(
            "%s is not UTF-8; it was read as %s (--encoding sets another).", path, match.encoding
        )
    return match.encoding


def read_text(path: PathLike, limit: int, encoding: str | None = None) -> str:
    data = read_bytes(path, limit)
    encoding = encoding or encoding_of(data, path)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding} text. Name its encoding with --encoding."
        ) from None


def check_writable(path: PathLike, force: bool) -> None:
    """Refuse now, before any work, a path that could not or should not be written later."""
    if Path(path).is_file() and not force:
        raise DataError(
            f"{path} already exists. Choose another name, or add --force to replace it."
        )
    with _draft(path):
        pass


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is complete."""
    with _draft(path) as (file, target):
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        if target.exists():
            Path(file.name).chmod(target.stat().st_mode)
        Path(file.name).replace(target)


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[IO[bytes], Path]]:
    target = Path(os.path.realpath(path))
    draft = target.parent / f".backprop-{os.urandom(6).hex()}.tmp"
    try:
        if (target.exists() and not target.is_file()) or os.fspath(path).endswith(("/", os.sep)):
            raise DataError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if target.exists() and not os.access(target, os.W_OK):
            raise DataError(f"Cannot write {path}: it is read-only.")
        file = draft.open("xb")
        try:
            with file:
                yield file, target
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from None


def inert(cell: Any) -> Any:
    """A CSV cell that a spreadsheet will not run as a formula. Numbers pass unchanged."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r")
    ):
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}" if len(cell) > 1 else cell
    return cell

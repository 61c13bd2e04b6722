"""A text file of any length as blocks of UTF-8 that end where a row ends."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from backprop.errors import DataError, TooBigError
from backprop.files import encoding_of

BLOCK = 2**20
MAX_ROW = 2**24  # bytes


class Text:
    """A file's text with \\n for every line end. It can be gone through more than once."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding
        self._piped: list[bytes] | None = None
        try:
            self.size = path.stat().st_size
            if not path.is_file():  # a pipe can be read only once
                with path.open("rb") as file:
                    self._piped = _drained(iter(lambda: file.read(BLOCK), b""), path)
        except OSError as error:
            raise DataError(f"Cannot read {path}: {error.strerror}.") from None

    def raw(self) -> Iterator[bytes]:
        if self._piped is not None:
            yield from self._piped
            return
        try:
            with self.path.open("rb") as file:
                stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
                yield from iter(lambda: stream.read(BLOCK), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise DataError(f"{self.path} is a damaged gzip file. Fetch it again.") from None
        except OSError as error:
            raise DataError(f"Cannot read {self.path}: {error.strerror}.") from None

    def __iter__(self) -> Iterator[bytes]:
        held = b""
        for block in self._decoded():
            block, held = held + block, b""
            if b"\r" in block:
                if block.endswith(b"\r"):  # its \n may open the next block
                    block, held = block[:-1], b"\r"
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        try:
            for number, block in enumerate(self.raw()):
                wide = number == 0 and b"\0" in block[:200]
                if decoder is None and (self.encoding or wide or not block.isascii()):
                    whole = block if wide or len(block) < BLOCK else block[: block.rfind(b"\n") + 1]
                    self.encoding = self.encoding or encoding_of(whole or block, self.path)
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                if decoder:
                    block = decoder.decode(block).replace("\ufeff", "").encode()
                yield block
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError:
            raise DataError(
                f"{self.path} is not {self.encoding} text. Name its encoding with --encoding."
            ) from None


def _drained(blocks: Iterable[bytes], path: Path) -> list[bytes]:
    kept = []
    for block in blocks:
        kept.append(block)
        if len(kept) * BLOCK > 2**29:
            raise TooBigError(f"{path} is a pipe of more than 512 MB. Save it as a file first.")
    return kept


def open_quote(data: bytes, end: int, separator: bytes) -> int:
    """Where the quoted cell that is still open at `end` began, or -1.

    Pairs of quotes change nothing. A lone quote that does not begin a cell either closes one or is
    plain text, so no cell is open after it, and the search need go no further back.
    """
    lone = []
    while (last := data.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and data[end - 1] == ord('"'):
            end -= 1
        if (last - end) % 2 == 0:
            before = end
            while before and data[before - 1] == ord(" ") != separator[0]:
                before -= 1
            if before and data[before - 1] not in (ord("\n"), separator[0]):
                break
            lone.append(end)
    return lone[0] if len(lone) % 2 else -1


def whole_rows(
    blocks: Iterable[bytes], separator: str, line: int, size: int, source: str
) -> Iterator[tuple[bytes, int, int, bool]]:
    """Runs of rows of about `size` bytes: each with its first line, its lines, and if it is last."""

    def count(data: bytes) -> int:
        return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))

    mark = separator.encode()
    pieces: list[bytes] = []
    held = 0
    for block in blocks:
        if held >= size and block.strip():
            data = b"".join(pieces)
            end = data.rfind(b"\n") + 1
            while end and (quote := open_quote(data, end, mark)) >= 0:
                end = data.rfind(b"\n", 0, quote) + 1
            if end:
                rows = data[:end]
                lines = count(rows)
                yield rows, line, lines, False
                line += lines
            pieces, held = [data[end:]], len(data) - end
        if held > MAX_ROW + size:
            raise TooBigError(
                f"{source}, line {line}: the row is longer than {MAX_ROW // 2**20} MB, the limit. "
                "Look for a quote that is never closed."
            )
        pieces.append(block)
        held += len(block)
    data = b"".join(pieces)
    if (quote := open_quote(data, len(data), mark)) >= 0:
        raise DataError(
            f"{source}, line {line + count(data[:quote])}: a quote opens and is never closed. "
            "Close it or remove it."
        )
    if data:
        data += b"" if data.endswith(b"\n") else b"\n"
        yield data, line, count(data), True

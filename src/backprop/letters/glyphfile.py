"""The glyph file: a label line, then its rows of pixels, again and again."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from backprop.errors import DataError
from backprop.letters.glyphs import Glyphs

INK = "#1"
_BETWEEN = re.compile(r"[\s,;]")
_PIXEL = re.compile(r"[#1.0]")


class Line(NamedTuple):
    number: int
    text: str
    pixels: str  # the text without what stands between pixels
    after_gap: bool

    @property
    def looks_like_row(self) -> bool:
        """Mostly pixels, so that a row with a typo is reported and not taken for a label."""
        return len(self.pixels) > 1 and len(_PIXEL.findall(self.pixels)) > len(self.pixels) / 2


def split_lines(text: str) -> list[Line]:
    lines, gap = [], True
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        pixels = _BETWEEN.sub("", line).replace("…", "...")  # as word processors "correct" dots
        if pixels or len(line.strip()) == 1:
            # A spreadsheet pads a label with the empty cells beside it.
            label = line.rstrip(",; \t").strip() or line.strip()
            lines.append(Line(number, label, pixels, gap))
        gap = not pixels
    return lines


def _is_label(line: Line, heads_block: bool, width: int, in_digits: bool) -> bool:
    """A label such as 10, A01 or 1.5 is told from a row by its place and by what rows are like."""
    if not line.looks_like_row:
        return True
    foreign = line.text.isdigit() and not in_digits
    if heads_block:
        return foreign or len(line.pixels) != width or bool(_PIXEL.sub("", line.pixels))
    return foreign and len(line.pixels) != width


def parse(text: str, source: object) -> Glyphs:
    lines = split_lines(text)
    rows = [line.pixels for line in lines if line.looks_like_row]
    if not rows:
        raise DataError(
            f"{source} has no glyphs. Each is a label line, then rows such as .##.# or 01101."
        )
    # A line with a gap above it may be a label, so it has a vote only in a double-spaced file.
    rows = [line.pixels for line in lines if line.looks_like_row and not line.after_gap] or rows
    width = Counter(map(len, rows)).most_common(1)[0][0]
    in_digits = sum(row.isdigit() for row in rows) > len(rows) / 2
    blocks: list[tuple[Line, list[Line]]] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        label_is_due = not blocks or bool(blocks[-1][1])
        set_apart = line.after_gap and following is not None and not following.after_gap
        if _is_label(line, label_is_due and set_apart, width, in_digits):
            blocks.append((line, []))
        elif blocks:
            blocks[-1][1].append(line)
        else:
            raise DataError(f"{source}, line {line.number}: pixels with no label line above them.")
    height = Counter(len(rows) for _, rows in blocks if rows).most_common(1)
    for label, block in blocks:
        _check(source, label, block, width, height[0][0] if height else 1)
    names = [unicodedata.normalize("NFC", label.text) for label, _ in blocks]
    if all(len(name) > 1 and name.endswith(":") for name in names):
        names = [name[:-1].rstrip() for name in names]
    cells = np.frombuffer(
        "".join(row.pixels for _, block in blocks for row in block).encode(), np.uint8
    )
    return Glyphs(
        tuple(names),
        np.isin(cells, list(INK.encode())).astype(np.uint8).reshape(len(names), -1, width),
    )


def _check(source: object, label: Line, rows: list[Line], width: int, height: int) -> None:
    name = repr(label.text[:40])
    for row in rows:
        place = f"{source}, line {row.number}: this row of {name}"
        if strange := _PIXEL.sub("", row.pixels):
            raise DataError(
                f"{place} has {strange[0]!r}. Pixels are # or 1 for ink, . or 0 for paper."
            )
        if len(row.pixels) != width:
            raise DataError(f"{place} has {len(row.pixels)} pixels, and the others have {width}.")
    if len(rows) != height:
        raise DataError(
            f"{source}, line {label.number}: {name} has {len(rows)} rows of pixels, and the others have "
            f"{height}. Every glyph needs one label line and the same number of rows."
        )

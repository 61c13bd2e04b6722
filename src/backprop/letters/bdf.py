"""Glyphs from a BDF bitmap font (Adobe's Glyph Bitmap Distribution Format 2.1)."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.letters.glyphs import Glyphs

LARGEST = 256  # pixels a side


def parse(text: str, source: object, chars: Sequence[str], also: Sequence[str] = ()) -> Glyphs:
    """Each of `chars`, and any of `also` that the font has, on the baseline of its bounding box."""
    head, *entries = re.split(
        r"^[ \t]*STARTCHAR\b", re.sub(r"\r\n?", "\n", text), flags=re.MULTILINE
    )
    box = _numbers("FONTBOUNDINGBOX", head, 4)
    if not box or not entries:
        raise DataError(f"{source} is not a BDF font: it has no FONTBOUNDINGBOX or no characters.")
    if not (box[0] >= 1 and box[1] >= 1 and max(box[:2]) <= LARGEST):
        raise DataError(
            f"{source} has {box[0]}x{box[1]} glyphs; a side can be 1 to {LARGEST} pixels."
        )
    drawn = _by_character(head, entries)
    if missing := [char for char in chars if char not in drawn]:
        raise DataError(
            f"{source} has no glyph for: {' '.join(missing[:40])}. Choose others with --chars."
        )
    chars, pictures = list(dict.fromkeys([*chars, *(c for c in also if c in drawn)])), []
    for char in chars:
        try:
            pictures.append(_draw(drawn[char], box))
        except (ValueError, IndexError):
            raise DataError(
                f"{source}: the BBX or BITMAP of {char!r} is damaged or cut short."
            ) from None
    return Glyphs(tuple(chars), np.array(pictures, np.uint8))


def _numbers(keyword: str, text: str, count: int) -> list[int]:
    found = re.search(rf"^[ \t]*{keyword}((?:[ \t]+-?\d{{1,9}}){{{count}}})", text, re.MULTILINE)
    return [int(word) for word in found[1].split()] if found else []


def _by_character(head: str, entries: list[str]) -> dict[str, str]:
    charset = dict(re.findall(r'CHARSET_(REGISTRY|ENCODING)\s+"([^"]*)"', head))
    registry, page = charset.get("REGISTRY", "ISO10646").upper(), charset.get("ENCODING", "")
    unicode = registry.startswith(("ISO10646", "UNICODE"))
    encoding = f"{registry}-{page}" if registry in {"ISO8859", "KOI8"} else page
    drawn = {}
    for entry in entries:
        for code in _numbers("ENCODING", entry, 1):
            # -1 marks a glyph with no code. Of a charset that Python lacks, only ASCII is known.
            with suppress(ValueError, LookupError):
                char = chr(code) if unicode or code < 128 else bytes([code]).decode(encoding)
                drawn[char] = entry
    # Fonts with square cells keep their Latin letters as full-width forms.
    wide = {
        unicodedata.normalize("NFKC", char): drawn[char] for char in drawn if "！" <= char <= "～"
    }
    return wide | drawn


def _draw(entry: str, box: list[int]) -> Array:
    width, height, left, bottom = _numbers("BBX", entry, 4)
    rows = entry[entry.index("BITMAP") + len("BITMAP") : entry.index("ENDCHAR")].split()
    if width < 0 or len(rows) != height or any(4 * len(row) < width for row in rows):
        raise ValueError
    picture = np.zeros((box[1], box[0]), np.uint8)
    top, left = box[1] + box[3] - height - bottom, left - box[2]
    for y, row in enumerate(rows, top):
        for x in (
            np.flatnonzero(np.unpackbits(np.frombuffer(bytes.fromhex(row), np.uint8))[:width])
            + left
        ):
            if 0 <= y < box[1] and 0 <= x < box[0]:
                picture[y, x] = 1
    return picture

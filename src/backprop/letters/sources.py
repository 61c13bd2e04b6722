"""Where glyphs come from: the alphabets in the package, a glyph file or a font."""

import re
import unicodedata
from importlib.resources import files
from pathlib import Path

from backprop.errors import DataError, SettingError, TooBigError
from backprop.files import PathLike, read_text
from backprop.letters import bdf, glyphfile
from backprop.letters.glyphs import Glyphs

ALPHABETS = {"letters": "letters_5x7.txt", "polish": "polish_9x14.txt"}
LARGEST_FILE = 32 * 2**20
MOST_LABELS = 5000


def alphabet(name: str = "letters") -> Glyphs:
    """ "letters" is the article's A-Z on 5x7; "polish" is A-Z, ĄĆĘŁŃÓŚŹŻ and 0-9 on 9x14."""
    if name not in ALPHABETS:
        raise SettingError(f"Unknown alphabet {name!r}. Choose from: {', '.join(ALPHABETS)}.")
    return glyphfile.parse((files("backprop_data") / ALPHABETS[name]).read_text("utf-8"), name)


def is_alphabet(source: object) -> bool:
    return source is None or (
        isinstance(source, str) and source in ALPHABETS and not Path(source).exists()
    )


def read(
    source: PathLike | Glyphs | None = None,
    chars: str | None = None,
    size: tuple[int, int] | None = None,
    encoding: str | None = None,
    font_chars: tuple[str, ...] | None = None,
) -> Glyphs:
    """Glyphs from a glyph file, a BDF font or the name of an alphabet.

    Args:
        chars: which to take, such as "A-Z0-9Ł". By default all of a file, and `font_chars` or A-Z of a font.
        size: (width, height) of the grid to fit them to.
    """
    wanted = None if chars is None else expand(chars)
    if isinstance(source, Glyphs):
        glyphs = source
    elif source is None or is_alphabet(source):
        glyphs = alphabet(str(source or "letters"))
    else:
        text = read_text(source, LARGEST_FILE, encoding)
        if text.lstrip().startswith("STARTFONT") or Path(source).suffix.lower() == ".bdf":
            glyphs = bdf.parse(text, source, wanted or font_chars or expand("A-Z"))
        else:
            glyphs = glyphfile.parse(text, source)
    if wanted is not None:
        if missing := [char for char in wanted if char not in glyphs.names]:
            raise DataError(
                f"{source or 'The 5x7 alphabet'} has no glyph for: {' '.join(missing[:40])}."
            )
        glyphs = glyphs.take([place for place, name in enumerate(glyphs.names) if name in wanted])
    if len(glyphs.labels) > MOST_LABELS:
        raise TooBigError(
            f"{source} has {len(glyphs.labels):,} labels; the limit is {MOST_LABELS:,}."
        )
    return glyphs.resized(*size) if size else glyphs


def expand(chars: str) -> tuple[str, ...]:
    """ "A-C1" is A, B, C and 1. A dash at either end is itself, and spaces are skipped."""
    found: dict[str, None] = {}
    for first, last in re.findall(r"(\S)(?:-(\S))?", unicodedata.normalize("NFC", chars)):
        codes = range(ord(first), ord(last or first) + 1)
        if not codes or len(found) + len(codes) > MOST_LABELS:
            raise SettingError(
                f"The range {first}-{last} is backwards or passes {MOST_LABELS:,} characters."
            )
        found |= dict.fromkeys(map(chr, codes))
    if not found:
        raise SettingError("chars is empty. Name some characters, such as A-Z.")
    return tuple(found)

"""Where glyphs come from: the alphabets in the package, a glyph file or a font."""

import re
import unicodedata
from importlib.resources import files
from pathlib import Path

from backprop.core.arrays import require_memory
from backprop.errors import DataError, SettingError, TooBigError
from backprop.files import PathLike, read_text
from backprop.letters import bdf, glyphfile
from backprop.letters.glyphs import Glyphs

ALPHABETS = {"letters": "letters_5x7.txt", "polish": "polish_9x14.txt"}
LARGEST_FILE = 32 * 2**20
MOST_LABELS = 5000


def alphabet(name: str = "letters") -> Glyphs:
    """The name "letters" is the article's A-Z on 5x7; "polish" is A-Z, ĄĆĘŁŃÓŚŹŻ and 0-9 on 9x14."""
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
    *,
    format: str | None = None,
    learned: tuple[str, ...] = (),
) -> Glyphs:
    """Glyphs from a glyph file, a BDF font or the name of an alphabet.

    Args:
        chars: which to take, such as "A-Z0-9Ł". By default all of a file, and A-Z of a font.
        size: (width, height) of the grid to fit them to.
        format: "glyphs" or "font", if the file's name and first line do not tell.
        learned: the labels of the model that will read them. They stand in for a font's A-Z.
    """
    wanted = None if chars is None else expand(chars)
    if isinstance(source, Glyphs):
        glyphs = source
    elif source is None or is_alphabet(source):
        glyphs = alphabet(str(source or "letters"))
    else:
        text = read_text(source, LARGEST_FILE, encoding)
        font = text.lstrip().startswith("STARTFONT") or Path(source).suffix.lower() == ".bdf"
        if format == "font" or (font and format != "glyphs"):
            glyphs = bdf.parse(text, source, wanted or learned or expand("A-Z"), learned)
        else:
            glyphs = glyphfile.parse(text, source)
    present = set(glyphs.names)
    if missing := [char for char in wanted or () if char not in present]:
        raise DataError(
            f"{source or 'The 5x7 alphabet'} has no glyph for: {' '.join(missing[:40])}. "
            "Choose others with --chars."
        )
    if len(wanted or present) > MOST_LABELS:
        raise TooBigError(f"{source} has {len(present):,} labels; the limit is {MOST_LABELS:,}.")
    if size:
        require_memory(
            10 * len(glyphs.names) * size[0] * size[1], "That grid", "Use a smaller --size."
        )
        glyphs = glyphs.resized(*size, by=learned or wanted or ())
    if wanted:
        return glyphs.take([place for place, name in enumerate(glyphs.names) if name in wanted])
    return glyphs


def expand(chars: str) -> tuple[str, ...]:
    """A, B, C and 1 from "A-C1". It skips spaces, and a comma between letters or digits."""
    chars = re.sub(r"(?<=\w) *, *(?=\w)", " ", unicodedata.normalize("NFC", chars))
    found: dict[str, None] = {}
    for first, last in re.findall(r"(\S)(?:-(\S))?", chars):
        codes = range(ord(first), ord(last or first) + 1)
        if not codes or len(found) + len(codes) > MOST_LABELS:
            raise SettingError(
                f"The range {first}-{last} is backwards or passes {MOST_LABELS:,} characters."
            )
        found |= dict.fromkeys(map(chr, codes))
    if not found:
        raise SettingError("chars is empty. Name some characters, such as A-Z.")
    return tuple(found)

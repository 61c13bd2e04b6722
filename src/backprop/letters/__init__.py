"""Small black-and-white pictures of characters: the article's 26 letters, glyph files and fonts."""

from backprop.core.arrays import Array
from backprop.letters.glyphs import Glyphs
from backprop.letters.morphing import morph
from backprop.letters.sources import alphabet, read

__all__ = ["Glyphs", "alphabet", "morph", "patterns", "read"]


def patterns() -> tuple[Array, Array]:
    """The 26 letters as inputs (26, 35) and targets (26, 26), a row per letter."""
    return alphabet().patterns()

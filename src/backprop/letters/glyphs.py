"""A set of glyphs: labelled pictures of one size."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import SettingError


@dataclass(frozen=True, eq=False)
class Glyphs:
    """A label may have several pictures."""

    names: tuple[str, ...]  # each picture's label
    pixels: Array  # (pictures, height, width) of 0 and 1

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names))

    @property
    def size(self) -> str:
        return f"{self.pixels.shape[2]}x{self.pixels.shape[1]}"

    @property
    def x(self) -> Array:
        return self.pixels.reshape(len(self.names), -1).astype(np.float64)

    def patterns(self) -> tuple[Array, Array]:
        """Inputs and targets, a row per picture."""
        return self.x, np.equal.outer(self.names, self.labels).astype(np.float64)

    def find(self, label: str) -> int:
        return find(label, self.names)

    def take(self, places: Sequence[int]) -> "Glyphs":
        return Glyphs(tuple(self.names[place] for place in places), self.pixels[list(places)])

    def twins(self) -> list[tuple[str, ...]]:
        """Groups of different labels that have the same picture."""
        groups: dict[bytes, dict[str, None]] = {}
        for name, picture in zip(self.names, self.pixels, strict=True):
            groups.setdefault(picture.tobytes(), {})[name] = None
        return [tuple(group) for group in groups.values() if len(group) > 1]

    def resized(self, width: int, height: int, by: Sequence[str] = ()) -> "Glyphs":
        """On another grid: by trimming or adding empty margins if that is enough, else by scaling.

        The margins are those of the labels `by`, if any are here, so that glyphs shown to a model
        are placed as they were in its training, whatever others come with them.
        """
        pixels, known = self.pixels, np.isin(self.names, by)
        ink: Array = np.asarray((pixels[known] if known.any() else pixels).any(axis=0))
        for axis, wanted in ((1, height), (2, width)):
            inked = np.flatnonzero(ink.any(axis=2 - axis))
            have = pixels.shape[axis]
            first, last = (inked[0], inked[-1] + 1) if len(inked) else (0, 1)
            if wanted >= 2 * have:
                pixels = pixels.take(np.arange(wanted) * have // wanted, axis)
            elif wanted >= have:
                before = (wanted - have) // 2
                pixels = np.pad(
                    pixels,
                    [(before, wanted - have - before) if a == axis else (0, 0) for a in range(3)],
                )
            elif last - first <= wanted:
                start = min(first, have - wanted)
                pixels = pixels.take(range(start, start + wanted), axis)
            else:  # merging neighbours keeps a thin stroke that sampling would skip
                edges = first + np.arange(wanted) * (last - first) // wanted
                pixels = np.maximum.reduceat(pixels.take(range(last), axis), edges, axis)
        return Glyphs(self.names, pixels)

    def text(self) -> str:
        """As a glyph file."""
        return "\n".join(
            "".join(
                f"{line}\n" for line in [name, *("".join(".#"[p] for p in row) for row in picture)]
            )
            for name, picture in zip(self.names, self.pixels.tolist(), strict=True)
        )


def find(label: str, names: Sequence[str]) -> int:
    """The place of the first such name, or failing that, of the first in the other letter case."""
    label = unicodedata.normalize("NFC", str(label))
    for spelling in (label, label.upper(), label.lower()):
        if spelling in names:
            return names.index(spelling)
    known = list(dict.fromkeys(names))
    raise SettingError(
        f"Unknown letter {label!r}. Choose from: {' '.join(known[:60])}{' ...' * (len(known) > 60)}"
    )

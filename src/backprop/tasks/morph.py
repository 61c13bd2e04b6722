"""The article's table 3: how a trained network answers as one letter turns into another."""

from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.letters import Glyphs, morphing
from backprop.letters.kind import GlyphCodec
from backprop.metrics import Window
from backprop.model import Model

RESPONSE = 0.05  # a letter is listed if its output reaches this in some frame


@dataclass(frozen=True, eq=False)
class MorphTable:
    stops: tuple[str, ...]  # the letters that it passes
    frames: Array  # (frames, height, width)
    labels: tuple[str, ...]
    outputs: Array  # (frames, labels)
    window: Window

    @property
    def recognised(self) -> list[str | None]:
        return [self.labels[n] if n >= 0 else None for n in self.window.winners(self.outputs)]

    @property
    def responding(self) -> list[int]:
        """The outputs that stir, in the order in which they peak."""
        shown = (self.outputs.max(axis=0) >= RESPONSE) | np.isin(self.labels, self.stops)
        shown[self.outputs.argmax(axis=1)] = True
        return sorted(np.flatnonzero(shown).tolist(), key=lambda n: self.outputs[:, n].argmax())


def glyphs_of(model: Model) -> Glyphs:
    if not isinstance(model.codec, GlyphCodec):
        raise DataError(
            f"This needs a model trained on glyphs; that one is for {model.codec.kind}."
        )
    return model.codec.glyphs


def morph_table(
    model: Model,
    start: str,
    end: str,
    via: str | None = "auto",
    steps: int | None = None,
    window: Window | None = None,
) -> MorphTable:
    glyphs = glyphs_of(model)
    stops = tuple(glyphs.names[place] for place in morphing.route(start, end, via, glyphs))
    frames = morphing.morph(start, end, via, steps, glyphs)
    pictures = frames.reshape(-1, *glyphs.pixels.shape[1:])
    return MorphTable(stops, pictures, glyphs.labels, model.respond(frames), window or Window())

"""The article's test: turning one letter into another, a pixel at a time."""

from itertools import pairwise

import numpy as np

from backprop.core import checks
from backprop.core.arrays import Array
from backprop.errors import SettingError
from backprop.letters.glyphs import Glyphs
from backprop.letters.sources import alphabet

MOST_STEPS = 1000


def route(start: str, end: str, via: str | None, glyphs: Glyphs) -> list[int]:
    """The pictures that a morph passes through. Between B and H it passes A, as in the article."""
    first, last = glyphs.find(start), glyphs.find(end)
    if via == "auto":
        via = (
            "A"
            if {glyphs.names[first], glyphs.names[last]} == {"B", "H"} and "A" in glyphs.names
            else None
        )
    if via is None or (via.lower() == "none" and via not in glyphs.names):
        return [first, last]
    return [first, glyphs.find(via), last]


def morph(
    start: str,
    end: str,
    via: str | None = "auto",
    steps: int | None = None,
    glyphs: Glyphs | None = None,
) -> Array:
    """The frames from one letter to another, both included, a row of pixels per frame.

    Args:
        via: a letter to pass through, or None to go direct.
        steps: one fewer than the frames. By default each step changes one pixel; with more
            steps than pixels, a pixel fades through grey.
    """
    glyphs = glyphs or alphabet()
    stops = glyphs.x[route(start, end, via, glyphs)]
    legs = [(a, b) for a, b in pairwise(stops) if (a != b).any()]
    counts = [int((a != b).sum()) for a, b in legs]
    if steps is not None:
        if checks.whole("steps", steps, most=MOST_STEPS) < len(legs):
            raise SettingError(
                "Passing through a letter takes at least 2 steps. Use --via none for 1."
            )
        first = (
            min(max(round(steps * counts[0] / sum(counts)), 1), steps - 1)
            if len(legs) == 2
            else steps
        )
        counts = [first, steps - first][: len(legs)]
    frames = [stops[:1]]
    for (a, b), count in zip(legs, counts, strict=True):
        turn = np.cumsum(a != b) - 1  # when each differing pixel changes, in reading order
        changed = np.arange(1, count + 1) * (turn[-1] + 1) / count
        changed = np.round(changed) if count <= turn[-1] else changed
        frames.append(a + (b - a) * np.clip(changed[:, None] - turn, 0, 1))
    return np.concatenate(frames)

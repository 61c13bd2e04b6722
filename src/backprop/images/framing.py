"""One symbol's ink, made to look like MNIST: 20 pixels long, with its mass centred in 28x28."""

import numpy as np
from PIL import Image

from backprop.core.arrays import Array

SIDE, BOX = 28, 20


def cropped(ink: Array, level: float = 0.25) -> Array:
    marked = ink >= level * ink.max()
    rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def framed(ink: Array) -> Array:
    """(28, 28) bytes, from ink of any size in which 0 is paper."""
    ink = cropped(ink).astype(np.float32)
    height, width = (max(round(side * BOX / max(ink.shape)), 1) for side in ink.shape)
    small = np.array(Image.fromarray(ink).resize((width, height), Image.Resampling.BICUBIC)).clip(0)
    frame = np.zeros((SIDE, SIDE), np.uint8)
    if mass := small.sum():
        top, left = (
            min(
                max(round(SIDE / 2 - profile @ np.arange(len(profile)) / mass), 0),
                SIDE - len(profile),
            )
            for profile in (small.sum(axis=1), small.sum(axis=0))
        )
        frame[top : top + height, left : left + width] = (small * (275 / small.max())).clip(0, 255)
    return frame

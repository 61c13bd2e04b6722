"""Distorted glyphs, and the nearest-template matching that a network is measured against."""

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import SettingError


def flip(x: Array, counts: Array | int, random: np.random.Generator) -> Array:
    """Each row with exactly `counts` of its pixels inverted."""
    counts = np.broadcast_to(counts, len(x))
    chosen = random.permuted(np.arange(x.shape[1]) < counts[:, None], axis=1)
    return np.where(chosen, 1 - x, x)


def blur(x: Array, sigma: float, random: np.random.Generator) -> Array:
    """Each pixel with Gaussian noise added."""
    return x + random.normal(0, sigma, x.shape)


def most_flips(amount: float, pixels: int) -> int:
    """`amount` is a number of pixels or, under 1, a share of them."""
    count = max(round(amount if amount >= 1 else amount * pixels), 1)
    if count > (pixels + 1) // 2:
        raise SettingError(
            f"noise {amount:g} flips {count} of {pixels} pixels. Past half, no glyph is left."
        )
    return count


def scramble(x: Array, random: np.random.Generator, most: int) -> Array:
    """For training: each row with none to `most` of its pixels flipped."""
    return flip(x, random.integers(0, most + 1, len(x)), random)


def nearest(x: Array, templates: Array) -> Array:
    """For each row, the place of the closest template."""
    places: Array = (x @ templates.T - (templates**2).sum(axis=1) / 2).argmax(axis=1)
    return places

"""Distortions: shift, rotation, scale, and the elastic kind of Simard, Steinkraus and Platt (2003).

A warp moves pixels linearly, so it is a sparse matrix. Making one costs far more than applying
it, so several pictures share each, and all the warps of a block are one product.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from backprop.core.arrays import Array, Shape

SHARED_BY = 16
FEWEST_WARPS = 32
SHIFT = 0.05  # of a side, either way
ROTATION = math.radians(12)
SCALE = 0.12  # each axis has its own
ELASTIC = 0.02  # the usual displacement, as a share of a side
KNOTS = 6  # along a side, each with a random displacement that fades into its neighbours'


@dataclass(frozen=True)
class Warp:
    """A `Distort` for flat rows that are pictures of `shape`."""

    shape: Shape
    kinds: Collection[str]

    def __call__(self, x: Array, random: np.random.Generator) -> Array:
        rows, (height, width) = len(x), self.shape[-2:]
        count = min(max(math.ceil(rows / SHARED_BY), FEWEST_WARPS), rows)
        each = math.ceil(rows / count)
        if count * each > rows:
            x = np.resize(x, (count * each, x.shape[1]))
        matrix = resampling(self.sources(count, random))
        # Row i gets warp i % count, so those that share one are spread over the batches.
        stacked = x.reshape(each, count, -1, height * width).transpose(1, 3, 0, 2)
        moved: Array = matrix @ stacked.reshape(matrix.shape[1], -1)
        return moved.reshape(stacked.shape).transpose(2, 0, 3, 1).reshape(len(x), -1)[:rows]

    def sources(self, count: int, random: np.random.Generator) -> Array:
        """(2, count, height, width): the row and column that each pixel is taken from."""
        height, width = self.shape[-2:]
        sides = np.array([height, width])[:, None]

        def draw(kind: str, limit: float, axes: int = 2) -> Array:
            return random.uniform(-limit, limit, (axes, count)) * (kind in self.kinds)

        (angle,), scale = draw("rotation", ROTATION, 1), 1 + draw("scale", SCALE)
        down = scale * [np.cos(angle), np.sin(angle)]
        across = scale * [-np.sin(angle), np.cos(angle)]
        centre = (sides - 1) / 2 + draw("shift", SHIFT) * sides
        places = np.stack([down, across, centre], axis=-1).astype(np.float32) @ _grid(height, width)
        sources: Array = places.reshape(2, count, height, width)
        if "elastic" in self.kinds:
            knots = random.standard_normal((2, count, KNOTS, KNOTS), np.float32)
            knots *= ELASTIC * sides[..., None, None]
            sources += _fading(height) @ knots @ _fading(width).T
        return sources


@cache
def _grid(height: int, width: int) -> Array:
    """Each pixel's row and column, counted from the centre, over a row of ones."""
    rows, columns = np.indices((height, width)).reshape(2, -1)
    return np.array([rows - (height - 1) / 2, columns - (width - 1) / 2, rows * 0 + 1], np.float32)


@cache
def _fading(side: int) -> Array:
    """(side, KNOTS): Gaussian weights, scaled so that each pixel's displacement has variance 1."""
    distances = np.linspace(0, KNOTS - 1, side)[:, None] - np.arange(KNOTS)
    weights = np.exp(-(distances**2))
    fading: Array = (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
    return fading


def resampling(sources: Array) -> csr_array:
    """Bilinear interpolation as a matrix: four weights a pixel. The edges go on for ever."""
    _, count, height, width = sources.shape
    y, x = (np.clip(s, 0, side - 1) for s, side in zip(sources, (height, width), strict=True))
    top, left = np.minimum(np.floor(y), height - 2), np.minimum(np.floor(x), width - 2)
    y -= top
    x -= left
    corner = (top * width + left).astype(np.int32)
    corner += np.arange(count, dtype=np.int32)[:, None, None] * (height * width)
    both = y * x
    weights = np.stack([1 - y - x + both, x - both, y - both, both], axis=-1)
    columns = np.stack([corner, corner + 1, corner + width, corner + (width + 1)], axis=-1)
    starts = np.arange(0, weights.size + 1, 4, dtype=np.int32)
    return csr_array((weights.ravel(), columns.ravel(), starts), (corner.size, corner.size))

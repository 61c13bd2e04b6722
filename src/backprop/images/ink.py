"""Telling ink from paper, whichever is darker and however the light falls."""

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from backprop.core.arrays import Array
from backprop.images.pictures import border, within

TINY = 48  # pixels; so small a picture is a cut-out, with no room for shadows or a table
FAINTEST = 0.06  # ink takes away at least this share of the paper's light
BOX, BILINEAR = Image.Resampling.BOX, Image.Resampling.BILINEAR
AROUND = np.ones((3, 3), bool)


def darkness(grey: Image.Image) -> tuple[Array, float]:
    """How much of the paper's light each pixel lacks, 0 to 1, and how much noise alone may lack."""
    if not _is_dark_on_light(grey):
        grey = grey.point(range(255, -1, -1))
    if max(grey.size) <= TINY:
        values = np.asarray(grey, np.float32)
        paper = np.percentile(border(values), 75)
        grain = np.median(np.abs(np.diff(border(values)))) / max(paper, 1)
        return (1 - values / max(paper, 1)).clip(0), min(2 * float(grain), 0.2)
    values, paper = np.asarray(grey, np.float32), _paper(grey)
    brightest = max(float(paper.max()), 1.0)
    ink = (paper - values) / np.maximum(paper, brightest / 2)
    ink[paper < brightest / 4] = 0  # the table under the page
    level, grain = _floor(ink)
    if grain > 0.015:
        ink = ndimage.gaussian_filter(ink, min(0.5 + 4 * grain, 1.2), truncate=2.5)
        level, grain = _floor(ink)
    ink -= level
    return ink.clip(0, out=ink), 3.5 * grain


def _floor(ink: Array) -> tuple[float, float]:
    """The mean and the spread of bare paper, judged from its brighter side, where no ink is."""
    low, middle = np.percentile(ink.ravel()[:: ink.size // 9973 + 1], [8, 40])
    grain = float(middle - low) / 1.15
    return float(middle) + grain / 4, grain


def _small(grey: Image.Image, side: int) -> Image.Image:
    return grey.resize(within(grey.size, side), BOX) if max(grey.size) > side else grey


def _is_dark_on_light(grey: Image.Image) -> bool:
    """The border is paper, unless the fine detail says otherwise, as for a page on a dark table."""
    small = _small(grey, 96)
    values = np.asarray(small, np.float32)
    edge = border(values)
    light_border = (
        edge.mean() + np.median(edge) >= values.mean() + (values.min() + values.max()) / 2
    )
    if max(grey.size) <= TINY:
        return bool(light_border)
    dark = light = 0.0
    small = _small(grey, int(96 * (max(grey.size) / min(grey.size)) ** 0.5))
    while min(small.size) >= 8:
        detail = np.asarray(small, np.float32) - np.asarray(
            small.filter(ImageFilter.MedianFilter(5))
        )
        cubes = detail * detail * detail
        dark, light = dark - cubes[cubes < 0].sum(), light + cubes[cubes > 0].sum()
        small = small.reduce(2)
    return bool(light <= 3 * dark if light_border else dark > 3 * light)


def _paper(grey: Image.Image) -> Array:
    """The page without its writing: a closing fills in whatever dark thing its window can span.

    The window is the smallest that takes out the sharp edges, so that shadows count as paper.
    """
    small = np.asarray(
        _small(grey, int(128 * (max(grey.size) / min(grey.size)) ** 0.5)), np.float32
    )
    window, paper, spare, sharpest = max(int(0.6 * min(small.shape)), 3), small, small, 0.0
    while window >= max(min(small.shape) // 8, 3):
        closed = ndimage.grey_closing(small, size=window | 1)
        edges = sum(float(np.square(np.diff(closed - small, axis=n) ** 2).sum()) for n in (0, 1))
        if edges < 0.9 * sharpest:
            break
        # One size up from the last that passed, for where strokes cross.
        paper, sharpest = (spare if sharpest else closed), max(sharpest, edges)
        spare, window = closed, window // 2
    paper = ndimage.minimum_filter(paper, 3)  # or enlarging would draw a line along each shadow
    return np.asarray(Image.fromarray(paper).resize(grey.size, BILINEAR))


def strength(ink: Array, noise: float) -> float:
    """The darkness of the pen, which is 0 on a blank page. Lone specks do not count."""
    floor = max(FAINTEST, 1.5 * noise)
    labels, _ = ndimage.label(ink > floor, AROUND)
    marked = labels > 0
    pieces, values = labels[marked], ink[marked]
    if not len(values):
        return 0.0
    areas = np.bincount(pieces)
    values = values[areas[pieces] >= areas.max() / 20]
    # Printed squares may cover more of a page than the writing does, but they are paler.
    return float(np.percentile(values[values >= np.percentile(values, 99.7) / 2], 75))


def inked(ink: Array, noise: float, pen: float, share: float = 0.4) -> Array:
    """Where the ink is over `share` of the pen's strength, in pieces that get darker than that."""
    labels, count = ndimage.label(ink > max(share * pen, noise, FAINTEST / 2), AROUND)
    kept = np.zeros(count + 1, bool)
    kept[labels[ink > max(1.25 * share * pen, 1.5 * noise, FAINTEST)]] = True
    mask: Array = kept[labels]
    return mask

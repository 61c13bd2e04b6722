"""Telling ink from paper, whichever is darker and however the light falls."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

from backprop.core.arrays import Array
from backprop.images.pictures import border, within

TINY = 48  # pixels; so small a picture is a cut-out, with no room for shadows or a table
FAINTEST = 0.06  # ink takes away at least this share of the paper's light
SLIGHTEST = 5  # grey levels from one pixel to the next that make an edge
BOX, BILINEAR = Image.Resampling.BOX, Image.Resampling.BILINEAR
AROUND = np.ones((3, 3), bool)


def darkness(grey: Image.Image) -> tuple[Array, float]:
    """How much of the paper's light each pixel lacks, 0 to 1, and how much noise alone may lack."""
    fine = grey if max(grey.size) <= TINY else _small(grey, 420).filter(ImageFilter.BoxBlur(1))
    dark_ink, on_table = _layout(fine)
    if not dark_ink:
        grey, fine = ImageOps.invert(grey), ImageOps.invert(fine)
    if max(grey.size) <= TINY:
        values = np.asarray(grey, np.float32)
        paper = np.percentile(border(values), 75)
        grain = np.median(np.abs(np.diff(border(values)))) / max(paper, 1)
        return (1 - values / max(paper, 1)).clip(0), min(2 * float(grain), 0.2)
    values = np.asarray(grey, np.float32)
    paper = np.asarray(_paper(fine, on_table).resize(grey.size, BILINEAR))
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
    """No more pixels than a square of that side has."""
    longest = int(side * (max(grey.size) / min(grey.size)) ** 0.5)
    return grey.resize(within(grey.size, longest), BOX) if max(grey.size) > longest else grey


def _layout(fine: Image.Image) -> tuple[bool, bool]:
    """Whether the ink is darker than the paper, and whether the border is something else.

    The border is paper, unless the thin lines say otherwise, as for a page on a dark table.
    """
    values = np.asarray(_small(fine, 96), np.float32)
    edge, middle = border(values), (values.min() + values.max()) / 2
    light_border = bool(edge.mean() + np.median(edge) >= values.mean() + middle)
    if max(fine.size) <= TINY or _are_strokes((values < middle) == light_border):
        return light_border, False
    dark = light = 0.0
    while max(fine.size) > TINY / 2 and min(fine.size) > 4:
        values = np.asarray(fine, np.float32)
        for v in (values, values.T):
            valleys = np.minimum(v[:-4], v[4:]) - v[2:-2]
            ridges = v[2:-2] - np.maximum(v[:-4], v[4:])
            dark, light = dark + _sharp(valleys.clip(0)).sum(), light + _sharp(ridges.clip(0)).sum()
        fine = fine.reduce(2)
    on_table = bool(light > 3 * dark if light_border else dark > 3 * light)
    return light_border != on_table, on_table


def _are_strokes(mask: Array) -> bool:
    """Whether the mask is lines rather than a sheet, once any writing in it is filled in."""
    mask = np.pad(ndimage.grey_closing(mask, 5), 1)
    outline = np.count_nonzero(np.diff(mask, axis=0)) + np.count_nonzero(np.diff(mask, axis=1))
    narrower = min(np.count_nonzero(mask.any(axis=n)) for n in (0, 1))
    # Twice the area over the outline is a line's width, and half of a square's.
    return bool(0.04 * narrower * outline < mask.sum() < 0.15 * narrower * outline)


def _sharp(steps: Array) -> Array:
    """A weight in which a few strong steps outdo any number of slight ones."""
    weights: Array = np.square(np.square(steps))
    return weights


def _paper(fine: Image.Image, on_table: bool) -> Image.Image:
    """The page without its writing: a closing fills in whatever dark thing its window can span.

    The window is halved while it still takes out most sharp edges, so that shadows count as paper.
    """
    thumbnail, values = _small(fine, 96), np.asarray(fine, np.float32)
    edges = np.add(*(_sharp(np.diff(values, axis=n, prepend=values.take([0], n))) for n in (0, 1)))
    edges = edges * (edges > max(SLIGHTEST**4, 400 * np.median(edges[::7, ::7])))  # over the grain
    edges = np.asarray(Image.fromarray(edges).resize(thumbnail.size, BOX))
    small = np.asarray(thumbnail, np.float32)
    steps = ndimage.morphological_gradient(small, 3)
    papers, removed = [], []
    windows = {max(int(0.6 * min(small.shape)) >> n, 3) | 1 for n in range(2 * on_table, 5)}
    for window in sorted(windows, reverse=True):
        # Writing may run along the border; but where nothing is sharp, a dark corner is only that.
        margin = 0 if np.count_nonzero(edges) > 30 else window
        paper = ndimage.grey_closing(np.pad(small, margin, "edge"), window)
        paper = paper[margin : margin + len(small), margin : margin + small.shape[1]]
        removed.append(edges[ndimage.morphological_gradient(paper, 3) < steps / 2].sum())
        # A hard shadow has sharp edges too, but the writing is darker.
        shadow = np.ptp(paper) < 0.8 * (paper.max() - values.min())
        if removed[-1] < (0.15 if shadow else 0.6) * removed[0]:
            break
        papers.append(paper)
    # Twice the last window that would do, for where strokes cross; twice again for a blot of ink.
    wider, paper = papers[max(len(papers) - 3, 0)], papers[max(len(papers) - 2, 0)]
    # A blot is as dark as the pen, or else small; a shadow is neither.
    blots = paper < wider * (0.3 + 0.7 * values.min() / max(wider.max(), 1))
    patches, _ = ndimage.label(paper < 0.85 * wider)
    for number, place in enumerate(ndimage.find_objects(patches), 1):
        if max(patches[place].shape) < 0.4 * min(small.shape) and number not in border(patches):
            blots[place] = True
    paper = np.where(ndimage.maximum_filter(blots, 7), wider, paper)
    # Its dark parts are widened a little, or enlarging would draw a line along each shadow.
    return Image.fromarray(ndimage.minimum_filter(paper, 3))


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

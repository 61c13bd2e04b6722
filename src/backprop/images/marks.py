"""The marks on a page: pieces of ink, without the specks, gathered into rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from backprop.core.arrays import Array
from backprop.errors import TooBigError
from backprop.images import ink as inks
from backprop.images import ruling
from backprop.images.framing import framed
from backprop.images.pictures import border

SMALLEST_PAGE = 64  # pixels; a smaller picture is enlarged, so that its strokes have a shape
SHORTEST = 8  # pixels that a digit is tall
MOST_MARKS = 3000
PEN = 0.115  # MNIST's usual stroke, as a share of the digit's size


@dataclass(frozen=True, eq=False)
class Mark:
    """Some pixels of a page."""

    y: Array
    x: Array
    ink: Array

    @classmethod
    def of(cls, parts: Iterable["Mark"]) -> "Mark":
        return cls(*map(np.concatenate, zip(*((p.y, p.x, p.ink) for p in parts), strict=True)))

    def __getitem__(self, pixels: Array) -> "Mark":
        return Mark(self.y[pixels], self.x[pixels], self.ink[pixels])

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right, bottom."""
        return int(self.x.min()), int(self.y.min()), int(self.x.max()) + 1, int(self.y.max()) + 1

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def size(self) -> int:
        return max(self.width, self.height)

    def patch(self) -> Array:
        patch = np.zeros((self.height + 2, self.width + 2), np.float32)
        patch[self.y - self.box[1] + 1, self.x - self.box[0] + 1] = self.ink
        return patch

    @cached_property
    def pen(self) -> float:
        """The width of its strokes: twice the area over the length of the outline."""
        solid = self.patch() > 0
        steps = np.count_nonzero(np.diff(solid, axis=0)) + np.count_nonzero(np.diff(solid, axis=1))
        return 2.5 * len(self.x) / steps  # steps overstate a slanting outline

    def picture(self) -> Array:
        """As the network sees it, with a thin pen's strokes widened to MNIST's."""
        patch = np.minimum(self.patch() / np.percentile(self.ink, 70), 1)
        if (wider := PEN * self.size - self.pen) > 0.025 * self.size:
            factor = max(self.size // 48, 1)
            patch = np.asarray(Image.fromarray(patch).reduce(factor))
            patch = np.minimum(patch * max(1.5 * factor / self.pen, 1), 1)
            radius = (wider + min(self.pen - factor, 0)) / factor / 2
            reach = int(radius + 0.5)
            disc = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= radius + 0.5
            patch = ndimage.maximum_filter(np.pad(patch, reach), footprint=disc)
        return framed(patch)


@dataclass(frozen=True, eq=False)
class Page:
    marks: list[Mark]
    shape: tuple[int, int]  # (height, width) of the page that the marks are on
    before: tuple[int, int]  # the same, before it was turned straight
    tilt: float = 0.0

    def place(self, mark: Mark, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """The mark's box in the picture as it came, whose (width, height) is `size`."""
        x, y = mark.x + 0.5 - self.shape[1] / 2, mark.y + 0.5 - self.shape[0] / 2
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        points = np.array([x * cos - y * sin, x * sin + y * cos]).T
        ends = np.array([points.min(axis=0) - 0.5, points.max(axis=0) + 0.5])
        shares = (ends / self.before[::-1] + 0.5).clip(0, 1)
        left, top, right, bottom = (shares * size).round().astype(int).ravel().tolist()
        return left, top, right, bottom


def page_of(image: Image.Image) -> Page:
    ink, noise = inks.darkness(image.convert("L"))
    if (factor := -(-SMALLEST_PAGE // max(ink.shape))) > 1:
        size = (image.width * factor, image.height * factor)
        ink = np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BICUBIC))
    shape = ink.shape
    if not (pen := inks.strength(ink, noise)):
        return Page([], shape, shape)
    mask, tilt = inks.inked(ink, noise, pen), 0.0
    if factor == 1 and mask.any():
        inner = _without_edges(mask)
        if (outer := mask & ~inner).any():
            ink = np.where(ndimage.maximum_filter(outer, 7), 0, ink)
            pen = max(inks.strength(ink, noise), 0.3 * pen)
            mask = inks.inked(ink, noise, pen)
        ink, mask, tilt = _without_ruling(ink, mask, noise, pen)
    marks = _pieces(ink, mask)
    return Page(_without_frames(marks), ink.shape, shape, tilt)


def _without_edges(mask: Array) -> Array:
    """Drops what reaches in from outside and dwarfs the writing: the page's edge, a table, a pen."""
    if not border(mask).any():
        return mask
    labels, count = ndimage.label(mask, inks.AROUND)
    contact = np.bincount(border(labels), minlength=count + 1)[1:]
    sides = np.array([labels[place].shape for place in ndimage.find_objects(labels)])
    sizes, areas = sides.max(axis=1), np.bincount(labels.ravel())[1:]
    strokes = (contact == 0) & (sizes >= 2 * SHORTEST) & (areas < 0.5 * sizes**2)
    strip = (contact >= 0.4 * sizes) & (sizes > min(mask.shape) / 4)
    dropped = strip & ((sides / mask.shape).min(axis=1) < 0.2)
    if strokes.any() and sizes[strokes].max() < 0.4 * min(mask.shape):
        ruled = areas < 0.25 * sides.prod(axis=1)  # a grid, with the writing caught in it
        dropped |= (contact > 0) & (sizes > 2 * sizes[strokes].max()) & (strip | ~ruled)
    kept: Array = np.append(False, ~dropped)[labels]
    return kept


def _without_ruling(
    ink: Array, mask: Array, noise: float, pen: float
) -> tuple[Array, Array, float]:
    if not mask.any():
        return ink, mask, 0.0
    tilt = ruling.tilt(mask)
    straight = np.asarray(Image.fromarray(ink).rotate(tilt, inks.BILINEAR, expand=True))
    solid = straight > max(0.3 * pen, noise)
    level, upright = ruling.printed(solid)
    if not level:
        return ink, mask, 0.0
    clean = ruling.erased(straight, level, upright, max(0.4 * pen, noise))
    # What is left of a line's soft edges is not a faint pen.
    rest = max(inks.strength(clean, noise), 0.5 * pen)
    return clean, inks.inked(clean, noise, rest), tilt


def _pieces(ink: Array, mask: Array) -> list[Mark]:
    """The connected pieces that are large enough to be part of the writing."""
    labels, count = ndimage.label(mask, inks.AROUND)
    y, x = np.nonzero(mask)
    owners = labels[y, x]
    order, areas = np.argsort(owners, kind="stable"), np.bincount(owners, minlength=count + 1)
    every, ends = Mark(y[order], x[order], ink[y, x][order]), np.cumsum(areas)
    large = np.flatnonzero(areas >= max(4, areas.max() / 2000))
    if len(large) > MOST_MARKS:
        large = np.argsort(-areas)[:MOST_MARKS]
    marks = [every[np.arange(ends[n - 1], ends[n])] for n in large]
    if not marks:
        return []
    longest = sorted(marks, key=lambda mark: -mark.size)[:5]
    pen = float(np.median([mark.pen for mark in longest if mark.size > longest[0].size / 2]))
    marks = [mark for mark in marks if len(mark.x) >= 0.3 * min(pen, longest[0].size / 6) ** 2]
    # A dot is a speck, unless it lies in the gap of a broken stroke.
    dots = {mark for mark in marks if mark.size < min(2 * max(pen, mark.pen), longest[0].size / 4)}
    strokes = [mark for mark in marks if mark not in dots]
    return strokes + [dot for dot in marks if dot in dots and _beside(dot, strokes, pen)]


def _beside(dot: Mark, strokes: list[Mark], pen: float) -> bool:
    left, top, right, bottom = np.add(dot.box, [-pen, -pen, pen, pen]).tolist()
    return any(
        ((s.x >= left) & (s.x < right) & (s.y >= top) & (s.y < bottom)).any()
        for s in strokes
        if s.box[0] < right and s.box[2] > left and s.box[1] < bottom and s.box[3] > top
    )


def _without_frames(marks: list[Mark]) -> list[Mark]:
    """Drops a ring or a hand-drawn box around the writing."""
    boxes = np.array([mark.box for mark in marks]).reshape(-1, 4)

    def surrounds(mark: Mark) -> bool:
        inside = (boxes[:, :2] > mark.box[:2]).all(axis=1) & (boxes[:, 2:] < mark.box[2:]).all(
            axis=1
        )
        for other in (marks[n] for n in np.flatnonzero(inside)):
            if (
                other.height > max(0.3 * mark.height, 5 * mark.pen)
                or mark.pen < other.height / 6 > 5
            ):
                x, y = mark.x - other.x.mean(), mark.y - other.y.mean()
                return len(np.unique(np.floor(np.arctan2(y, x) * 12 / np.pi))) >= 22
        return False

    return [mark for mark in marks if not surrounds(mark)]


def _spans(marks: Sequence[Mark]) -> tuple[Array, Array, Array, Array]:
    """Widths and heights; and for each pair, how far they overlap across and down (a gap is < 0)."""
    boxes = np.array([mark.box for mark in marks], np.int32)
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    return boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1], shared[..., 0], shared[..., 1]


def _linked(marks: Sequence[Mark], links: Array) -> list[list[Mark]]:
    groups, free = [], np.ones(len(marks), bool)
    while free.any():
        members = new = np.array([free.argmax()])
        while len(new):
            free[new] = False
            new = np.flatnonzero((links[new] | links[:, new].T).any(axis=0) & free)
            members = np.append(members, new)
        groups.append([marks[n] for n in members])
    return groups


def mended(marks: list[Mark], eager: bool) -> list[Mark]:
    """Joins the pieces of a broken digit that lie one above another."""
    while len(marks) > 1:
        widths, heights, across, down = _spans(marks)
        sizes = np.minimum(np.maximum(widths, heights), 2 * heights)
        links = (
            (across >= 0.4 * np.minimum.outer(widths, widths))
            & (down < 0.55 * np.maximum.outer(heights, heights))
            & (-down <= (0.4 if eager else 0.18) * np.maximum.outer(sizes, sizes))
            & (np.maximum.outer(widths, widths) < 2.5 * np.add.outer(heights, heights))
        )
        if not eager:  # two whole digits of neighbouring rows may come as close
            whole = heights >= 0.8 * np.percentile(heights, 70)
            links &= ~np.outer(whole, whole) | (whole.sum() < 6)
        groups = _linked(marks, links)
        if len(groups) == len(marks):
            break
        marks = [group[0] if len(group) == 1 else Mark.of(group) for group in groups]
    return marks


def rows_of(page: Page, eager: bool = False) -> list[list[Mark]]:
    """The rows of writing from the top, each from the left."""
    marks = mended(page.marks, eager)
    shortest = max(SHORTEST, max(page.before) / 100)
    heights = np.array([m.height * (m.height >= shortest and m.size > 2.2 * m.pen) for m in marks])
    if not heights.any():
        return []
    # The height that half of the ink's length is in marks no taller than.
    order = np.argsort(heights)
    lengths = np.cumsum(heights[order] ** 2)
    usual = heights[order][np.searchsorted(lengths, lengths[-1] / 2)]
    tall = [mark for mark, height in zip(marks, heights, strict=True) if height >= 0.4 * usual]
    if len(tall) > MOST_MARKS / 2:
        raise TooBigError(f"it has over {MOST_MARKS // 2:,} marks")
    _, heights, across, down = _spans(tall)
    # Each mark joins its nearest neighbour on the right, so that a row may slope.
    lefts = np.array([mark.box[0] for mark in tall]).argsort().argsort()
    level = (down >= 0.35 * np.minimum.outer(heights, heights)) & np.less.outer(lefts, lefts)
    distance = np.where(level, np.maximum(-across, 0) - down, np.inf)
    nearest = (distance == distance.min(axis=0)) | (distance == distance.min(axis=1)[:, None])
    rows = _linked(tall, level & nearest)
    homes = {mark: row for row in rows for mark in row}
    boxes = np.array([mark.box for mark in tall])
    for mark in (mark for mark in marks if mark not in homes and mark.width < 2 * usual):
        gaps = np.maximum(boxes[:, :2] - mark.box[2:], mark.box[:2] - boxes[:, 2:]).clip(0) / usual
        if (reach := gaps[:, 0] + 8 * gaps[:, 1]).min() < 1.5:
            homes[tall[reach.argmin()]].append(mark)
    rows.sort(key=lambda row: np.mean([mark.box[1] + mark.box[3] for mark in row]))
    return [sorted(row, key=lambda mark: mark.box[0] + mark.box[2]) for row in rows]

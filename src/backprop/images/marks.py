"""Marks, which are pieces of ink, and how they gather into rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from backprop.core.arrays import Array
from backprop.errors import TooBigError
from backprop.images.framing import framed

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
    """Joins the pieces of a broken digit that lie one above another; if `eager`, any that are close."""
    if eager:
        page, pen = Mark.of(marks), np.median([mark.pen for mark in marks])
        labels, _ = ndimage.label(ndimage.maximum_filter(page.patch() > 0, round(1.5 * pen) + 2))
        homes = [labels[m.y[0] - page.box[1] + 1, m.x[0] - page.box[0] + 1] for m in marks]
        marks = [Mark.of(group) for group in _linked(marks, np.equal.outer(homes, homes))]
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


def rows_of(marks: list[Mark], page: int, eager: bool = False) -> list[list[Mark]]:
    """The rows of writing from the top, each from the left, on a page so many pixels long."""
    marks = mended(marks, eager)
    shortest = max(SHORTEST, page / 100)
    heights = np.array([m.height * (m.height >= shortest and m.size > 2.2 * m.pen) for m in marks])
    if not heights.any():
        return []
    # The median height, with large marks counting for more than any number of specks.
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

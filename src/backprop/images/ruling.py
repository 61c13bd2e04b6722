"""Finding and erasing what is printed on the paper: boxes, combs, squares and ruled lines."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from backprop.core.arrays import Array, Shape
from backprop.images.ink import AROUND

MOST_TILT = 24  # degrees
SHORTEST = 14  # pixels along a box's side
MOST_PIECES = 400  # the largest are searched for lines


def tilt(mask: Array) -> float:
    """The angle, in degrees clockwise, at which the ink falls into the fewest rows and columns."""
    points = np.array(np.nonzero(mask), np.float32)
    random = np.random.default_rng(0)
    y, x = points[:, random.integers(points.shape[1], size=min(points.shape[1], 2000))]
    # Jittered, or the pixel grid itself would be the sharpest ruling.
    y, x = (along + random.random(len(along), np.float32) for along in (y, x))
    best, far = 0.0, sum(mask.shape)
    for span, step, band in ((MOST_TILT, 1.5, max(mask.shape) / 150 + 1), (1.5, 0.15, 1)):
        reach = int(2 * far / band) + 2
        angles = best + np.arange(-span, span + step / 2, step)
        cos, sin = (f(np.radians(angles), dtype=np.float32)[:, None] for f in (np.cos, np.sin))
        starts, sharpness = np.arange(len(angles))[:, None] * reach, np.zeros(len(angles))
        for along in (y * cos - x * sin, x * cos + y * sin):
            bins = ((along + far) / band).astype(int) + starts
            counts = np.bincount(bins.ravel(), minlength=len(angles) * reach)
            sharpness += (counts.reshape(len(angles), reach) ** 2).sum(axis=1)
        best = float(angles[sharpness.argmax()])
    return best


@dataclass(frozen=True, eq=False)
class Line:
    """A thin, straight run of ink from left to right. Upright ones are found in the transpose."""

    along: Array  # its columns
    centre: Array  # its row at each
    thickness: float

    def __len__(self) -> int:
        return len(self.along)

    def band(self, shape: Shape) -> tuple[Array, Array]:
        """The rows and the columns of its pixels, with a pixel to spare on each side."""
        along = np.arange(self.along[0] - 2, self.along[-1] + 3).clip(0, shape[1] - 1)
        offsets = np.arange(round(self.thickness) + 2)[:, None] - (round(self.thickness) + 1) / 2
        rows = np.interp(along, self.along, self.centre) + offsets
        return np.floor(rows + 0.5).astype(int).clip(0, shape[0] - 1), along

    def meets(self, other: "Line", reach: float) -> bool:
        """Whether an upright line crosses this one, or comes within `reach` of it."""
        row = np.interp(other.centre.mean(), self.along, self.centre)
        column = np.interp(row, other.along, other.centre)
        return bool(
            self.along[0] - reach <= column <= self.along[-1] + reach
            and other.along[0] - reach <= row <= other.along[-1] + reach
        )


def printed(mask: Array) -> tuple[list[Line], list[Line]]:
    """The level and the upright lines of a page that has been turned straight."""
    level: list[Line] = []
    upright: list[Line] = []
    labels, _ = ndimage.label(ndimage.maximum_filter(mask, 3), AROUND)
    places = list(enumerate(ndimage.find_objects(labels), 1))
    for number, place in sorted(places, key=lambda p: -labels[p[1]].size)[:MOST_PIECES]:
        height, width = labels[place].shape
        if min(height, width) < SHORTEST and width < max(0.4 * mask.shape[1], 8 * height):
            continue
        piece, (top, left) = mask[place] & (labels[place] == number), (s.start for s in place)
        side = min(height, width)
        length = int(np.clip(0.5 * side, SHORTEST - 4, max(mask.shape) / 30 + SHORTEST))
        if not (rows := _lines(piece, length, max(0.12 * side, min(width / 40, 8)), top, left)):
            continue
        walls = _lines(piece.T, length, 0.25 * side, left, top)
        rules = [line for line in rows if len(line) >= 2.2 * height]
        if len(across := [line for line in rows if len(line) >= 0.7 * mask.shape[1]]) >= 3:
            rules = across
            upright += (wall for wall in walls if len(wall) >= 0.7 * len(mask))  # a margin
        rows, walls = _framing(rows, walls, side)
        level += {*rows, *rules}
        upright += (wall for wall in walls if wall not in upright)
    return level, upright


def _framing(rows: list[Line], walls: list[Line], side: int) -> tuple[list[Line], list[Line]]:
    """The lines that close rectangles: each meets two of the other kind."""
    longest = max(rows, key=len)
    # The loop of a square 6 or 9 closes a rectangle too, but a small one.
    if not walls or min(len(longest), max(map(len, walls))) < 0.6 * side:
        return [], []
    usual, tallest = longest.thickness, max(map(len, walls))
    # The walls of neighbouring boxes may run together. What is thicker still is a tall 1.
    walls = [
        wall
        for wall in walls
        if wall.thickness <= 2 * usual + 4 and len(wall) >= min(0.85 * tallest, 40 * usual + 60)
    ]
    # A short line halfway up the walls is a stroke, such as the top of a wide 7.
    reach = min(0.06 * side, 4 * usual) + 2
    ends = [end for wall in walls for end in wall.along[[0, -1]]]
    rows = [
        row
        for row in rows
        if len(row) > min(1.5 * side, 0.9 * len(longest), 40 * usual + 60)
        or any(abs(end - row.centre.mean()) <= reach + usual for end in ends)
    ]
    meetings = np.array([[row.meets(wall, reach) for wall in walls] for row in rows], bool)
    for _ in range(3):
        meetings &= (meetings.sum(axis=0) >= 2) & (meetings.sum(axis=1, keepdims=True) >= 2)
    return (
        [rows[n] for n in np.flatnonzero(meetings.any(axis=1))],
        [walls[n] for n in np.flatnonzero(meetings.any(axis=0))],
    )


def _lines(piece: Array, length: int, thickest: float, top: int, left: int) -> list[Line]:
    # A pixel of slack up and down, and across small gaps.
    slack = ndimage.maximum_filter(piece, 3)
    starts = ndimage.minimum_filter1d(slack, length | 1, axis=1, mode="constant")
    labels, _ = ndimage.label(ndimage.maximum_filter1d(starts, length | 1, axis=1), AROUND)
    lines = []
    for number, place in enumerate(ndimage.find_objects(labels), 1):
        run = (labels[place] == number) & piece[place]
        first, last = run.argmax(axis=0), len(run) - 1 - run[::-1].argmax(axis=0)
        counts, along = (last - first + 1) * run.any(axis=0), np.arange(run.shape[1])
        if np.count_nonzero(counts) < 0.7 * len(counts):
            continue
        thickness = float(np.percentile(counts[counts > 0], 25))
        plain = (counts > 0) & (counts <= thickness + 1)  # where no stroke touches it
        if thickness > min(thickest, len(along) / 4) or plain.sum() < 4:
            continue
        centres = (first + last)[plain] / 2
        # A long line may bend with the page.
        curve = np.polynomial.Polynomial.fit(along[plain], centres, 1 + (len(along) > 4 * length))
        if np.percentile(np.abs(curve(along[plain]) - centres), 85) <= 0.7 + 0.004 * len(along):
            centre = curve(along) + top + place[0].start
            lines.append(Line(along + left + place[1].start, centre, thickness))
    return lines


def erased(ink: Array, level: list[Line], upright: list[Line], faintest: float) -> Array:
    """The ink without those lines, except where a stroke crosses one or lies along it."""
    cover: Array = np.zeros(ink.shape, np.uint8)  # how many lines each pixel is in
    bands = [(False, *line.band(ink.shape)) for line in level]
    bands += [(True, *line.band(ink.T.shape)) for line in upright]
    for turned, rows, along in bands:
        (cover.T if turned else cover)[rows, along] += 1
    clean = np.where(cover, 0, ink)
    strokes = clean > faintest
    for turned, rows, along in bands:
        beside, source, target, lines = (a.T if turned else a for a in (strokes, ink, clean, cover))
        above, below = (
            beside[(edge + step).clip(0, len(beside) - 1), along]
            & beside[(edge + 2 * step).clip(0, len(beside) - 1), along]
            for edge, step in ((rows[0], -1), (rows[-1], 1))
        )
        # A stroke may cross at a slant, so it need not leave in the column where it came in.
        crossed = ndimage.maximum_filter1d([above, below], len(rows) | 1).all(axis=0)
        weights = source[rows, along].sum(axis=0)
        heavy = weights > 1.25 * np.median(weights) + 2 * faintest
        heavy &= ndimage.maximum_filter1d(lines[rows, along].max(axis=0), 5) == 1
        upper = np.arange(len(rows))[:, None] < len(rows) / 2
        kept = np.where(upper, above, below) | crossed | heavy
        columns = np.broadcast_to(along, rows.shape)
        target[rows[kept], columns[kept]] = source[rows[kept], columns[kept]]
    return clean

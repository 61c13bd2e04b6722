"""From a picture to the marks of its writing, without the surroundings, the ruling and the specks."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from backprop.core.arrays import Array
from backprop.images import ink as inks
from backprop.images import ruling
from backprop.images.marks import MOST_MARKS, SHORTEST, Mark
from backprop.images.pictures import border, within

SMALLEST_PAGE = 64  # pixels; a smaller picture is enlarged, so that its strokes have a shape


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
    if factor > 1:
        return Page(_pieces(ink, mask), shape, shape)
    if (inner := _without_surroundings(ink, mask)) is not ink:
        ink, pen = inner, max(inks.strength(inner, noise), 0.3 * pen)
        mask = inks.inked(ink, noise, pen)
    clean, strokes, tilt = _without_ruling(ink, mask, noise, pen)
    marks = _pieces(clean, strokes)
    if any(mark.size > min(shape) / 2 for mark in marks) and (squares := _pale_squares(ink, mask)):
        clean, tilt = (ink - squares).clip(0), 0.0
        marks = _pieces(clean, inks.inked(clean, noise, inks.strength(clean, noise), 0.25))
    return Page(_without_frames(marks), clean.shape, shape, tilt)


def cut_out(image: Image.Image) -> Page | None:
    """The page, if the picture looks like one bold digit with no margin, as in a data set.

    Enlarged, such a digit has too little paper around it for `page_of` to measure.
    """
    if not inks.TINY < max(image.size) <= 1.6 * min(image.size):
        return None
    small = image.convert("L").resize(within(image.size, inks.TINY // 2), inks.BOX)
    if np.ptp(border(np.asarray(small))) < 100:
        return None
    page = page_of(small)
    if not page.marks:
        return None
    whole, (height, width) = Mark.of(page.marks), page.shape
    bold = whole.pen > 0.12 * whole.size and np.median(whole.ink) > 0.6
    fills = whole.size > 0.85 * height and abs(whole.x.mean() / width - 0.5) < 0.15
    return replace(page, marks=[whole]) if bold and fills else None


def _pale_squares(ink: Array, mask: Array) -> float:
    """The darkness of squared paper's lines, if the pen is darker. They need not be straight."""
    if np.count_nonzero(np.diff(border(mask))) < 24 or mask.mean() > 0.35:
        return 0.0
    lines = float(np.percentile(border(ink)[border(mask)], 75))
    return lines if lines < 0.7 * np.percentile(ink[mask], 99.7) else 0.0


def _without_surroundings(ink: Array, mask: Array) -> Array:
    """Drops what reaches in from outside the picture: the page's edge, a shadow, a table, a pen."""
    if not border(mask).any():
        return ink
    labels, count = ndimage.label(mask, inks.AROUND)
    contact = np.bincount(border(labels), minlength=count + 1)[1:]
    sides = np.array([labels[place].shape for place in ndimage.find_objects(labels)])
    sizes, areas = sides.max(axis=1), np.bincount(labels.ravel())[1:]
    hugging, solid = contact >= 0.4 * sizes, areas > 0.25 * sides.prod(axis=1)
    pale = np.bincount(labels.ravel(), ink.ravel())[1:] < 0.4 * areas
    dropped = hugging & (((sides / mask.shape).min(axis=1) < 0.2) | (solid & pale))
    writing = ~dropped & (sizes >= 2 * SHORTEST) & (areas < 0.5 * sizes**2)
    if (sides[writing & ~hugging, 0] > 0.75 * len(mask)).any():
        return ink  # cut out so closely that the writing itself touches the border
    inner = sizes[writing & (contact == 0)]
    if len(inner) and inner.max() < 0.4 * min(mask.shape):
        # What is sparse may be a grid, with the writing caught in it.
        margin = sides[:, 1] < 0.2 * sides[:, 0]  # the line down the side of a notebook
        dropped |= (contact > 0) & (sizes > 2 * inner.max()) & (hugging | solid | margin)
    if not dropped.any():
        return ink
    # With its soft fringe, which would stand out once it was gone.
    outside = np.append(False, dropped)[labels]
    soft = ndimage.grey_opening(ink > ink[outside].mean() / 5, 7)  # and no pale lines
    fringes, _ = ndimage.label(outside | (soft & ~mask))
    return np.where(
        ndimage.maximum_filter(np.isin(fringes, np.unique(fringes[outside])), 7), 0, ink
    )


def _without_ruling(
    ink: Array, mask: Array, noise: float, pen: float
) -> tuple[Array, Array, float]:
    if not mask.any():
        return ink, mask, 0.0
    tilt = ruling.tilt(mask)
    straight = np.asarray(Image.fromarray(ink).rotate(tilt, inks.BILINEAR, expand=True))
    solid = straight > max(0.2 * pen, 0.8 * noise)  # low, so that a pale line is unbroken
    level, upright = ruling.printed(solid)
    if not level:
        return ink, mask, 0.0
    clean = ruling.erased(straight, level, upright, max(0.4 * pen, noise))
    # What is left of a line's soft edges is not a faint pen.
    rest = max(inks.strength(clean, noise), 0.5 * pen)
    return clean, inks.inked(clean, noise, rest, 0.32), tilt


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
    # An upright line that is much finer and paler than the writing is left over from the ruling.
    main = max(marks, key=lambda mark: mark.ink.sum(), default=longest[0])
    marks = [
        mark
        for mark in marks
        if mark.pen > 0.3 * main.pen
        or mark.ink.max() > 0.7 * main.ink.mean()
        or mark.width > mark.height / 2
    ]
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
        inside = ((boxes[:, :2] > mark.box[:2]) & (boxes[:, 2:] < mark.box[2:])).all(axis=1)
        for other in (marks[n] for n in np.flatnonzero(inside)):
            if (
                other.height > max(0.3 * mark.height, 5 * mark.pen)
                or mark.pen < other.height / 6 > 5
            ):
                x, y = mark.x - other.x.mean(), mark.y - other.y.mean()
                return len(np.unique(np.floor(np.arctan2(y, x) * 12 / np.pi))) >= 22
        return False

    return [mark for mark in marks if not surrounds(mark)]

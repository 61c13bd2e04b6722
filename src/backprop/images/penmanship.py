"""What MNIST lacks and a reader meets: European forms, other pens, and marks that are no digit."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from backprop.core.arrays import Array
from backprop.core.feed import Distort
from backprop.images.framing import SIDE, cropped, framed

NO_DIGIT = -1
# A form is smooth strokes between commas. A point is two digits, across and down, on a 10x10 grid.
# Forms joined by | have the same points, and any blend of them is drawn.
FORMS = {
    0: [
        "50 21 04 17 49 78 94 81 50 31",
        "40 12 05 28 59 87 94 71 40|60 21 05 18 49 77 84 72 52",
        "50 21 04 17 49 78 94 81 50 32 63",
    ],
    1: [
        "04 42 70, 70 75 79|07 44 70, 70 75 79",
        "08 45 80, 80 85 99|06 54 90, 90 85 89",
        "05 43 70, 70 75 79|06 54 80, 80 74 79",
        "06 33 50, 50 65 79|04 32 60, 60 65 69",
        "32 51 60, 60 65 69|14 42 60, 60 65 69",
        "13 32 50, 50 55 59, 19 59 99|04 32 50, 50 55 59, 29 59 89",
        "50 55 59",
    ],
    2: [
        "12 40 71 73 46 09, 09 49 99|13 30 70 83 56 19, 19 58 98",
        "22 40 71 74 48 19 07 26 58 99|12 40 81 84 58 29 08 37 69 98",
        "33 12 40 71 73 46 09, 09 38 69 98",
        "11 40 80, 80 45 09, 09 49 99",
    ],
    3: [
        "11 40 71 73 34, 34 75 87 59 08|12 40 81 73 45, 45 85 98 49 17",
        "10 50 80, 80 62 34, 34 74 87 59 08",
    ],
    4: [
        "30 23 06, 06 46 96, 73 66 69|50 33 06, 06 56 96, 64 67 69",
        "10 13 15, 15 45 85, 80 85 89|20 12 05, 05 45 84, 80 75 79",
        "70 33 06, 06 46 96, 70 75 79",
        "40 23 16 46 95, 62 66 59",
    ],
    5: [
        "20 22 14, 14 53 86 68 39 08, 20 50 90|30 22 24, 24 54 76 68 39 18, 31 60 90",
        "90 50 20, 20 22 24, 24 64 87 59 08",
    ],
    6: ["70 31 15 28 59 87 75 45 17|60 32 15 18 49 88 86 56 28", "81 50 22 05 28 59 87 64 35 16"],
    7: [
        "00 40 80, 80 55 39, 25 55 95|01 40 90, 90 65 59, 35 65 94",
        "00 40 80, 80 55 29, 15 55 85|10 51 80, 80 64 49, 24 64 94",
        "02 01 00, 00 40 80, 80 55 39, 25 55 85",
        "01 20 51 80, 80 55 39, 25 55 95",
        "00 40 80, 80 55 39|01 40 90, 90 65 59",
        "03 01 00, 00 40 80, 80 65 59",
    ],
    8: [
        "71 40 11 23 66 78 49 18 26 63 71|80 50 21 34 66 68 39 08 26 63 91",
        "44 22 40 72 44, 44 17 49 87 44",
    ],
    9: [
        "81 50 11 13 44 81, 81 85 78 49 08|71 40 11 14 45 82, 82 85 78 49 18",
        "81 50 11 13 44 81, 81 85 68 39 07|70 40 12 24 54 81, 81 86 68 49 28",
        "81 50 11 13 44 81, 81 75 69",
    ],
    NO_DIGIT: [
        *("00 99, 90 09", "50 59, 05 95", "09 50, 50 99, 09 99", "05 39, 39 90 93, 00 99"),
        *(
            "29 50, 50 89, 89 03, 03 93, 93 29",
            "30 29, 70 69, 03 93, 06 96",
            "04 94",
            "03 93, 06 96",
        ),
        *("09 50, 50 99, 26 76", "00 09, 00 80, 04 64, 09 89", "00 09, 80 05, 05 89"),
        *("09 00, 00 56, 56 90, 90 99", "09 00, 00 99, 99 90", "00 29, 29 53, 53 79, 79 90"),
        *(
            "00 09, 90 99, 05 95",
            "00 90, 50 59",
            "05 95, 62 95, 95 68",
            "00 99, 90 09, 50 59, 05 95",
        ),
    ],
}
CANVAS = 80  # pixels; a symbol is about 60 tall on it


def supplement(pixels: Array, digits: Array, seed: int = 0) -> tuple[Array, Array]:
    """More (pictures, 1, 28, 28) and their digits: about a quarter as many as were given."""
    random, unit = np.random.default_rng(seed), max(len(digits) // 100, 1)

    def some(count: int, digit: int | None = None) -> Array:
        pool = np.arange(len(digits)) if digit is None else np.flatnonzero(digits == digit)
        chosen: Array = pixels[random.choice(pool, count), 0]
        return chosen

    made = [
        (drawn(digit, random), digit)
        for digit in FORMS
        for _ in range(unit * {1: 3, 7: 2, NO_DIGIT: 1}.get(digit, 1))
    ]
    made += [(_crossed(seven, random), 7) for seven in some(2 * unit, 7)]
    made += [(_with_upstroke(one, random), 1) for one in some(2 * unit, 1)]
    made += [(scribble(random), NO_DIGIT) for _ in range(4 * unit)]
    made += [
        (_pair(a, b, random), NO_DIGIT) for a, b in zip(some(3 * unit), some(3 * unit), strict=True)
    ]
    return np.stack([framed(ink) for ink, _ in made])[:, None], np.array([d for _, d in made])


def strokes(digit: int, random: np.random.Generator) -> list[Array]:
    """One of the digit's forms in an unsteady hand: lines of (x, y), about 1 tall, around 0."""
    form = FORMS[digit][random.integers(len(FORMS[digit]))]
    blends, blend = _points(form), random.random()
    narrow = random.uniform(0.35, 0.75) if digit == 1 else random.uniform(0.5, 0.9)
    shape = np.array([[1.0 if digit == NO_DIGIT else narrow, 0], [random.normal(-0.12, 0.13), 1]])
    waves, phases = random.normal(0, 3.5, (2, 6)), random.uniform(0, 2 * np.pi, 6)
    sway = random.normal(0, 0.018, (6, 2))
    lines = []
    for first, last in zip(blends[0], blends[-1], strict=True):
        points = first + blend * (last - first) + random.normal(0, 0.008, first.shape)
        lines.append(_smooth(points + np.sin(points @ waves + phases) @ sway) @ shape)
    return lines


def drawn(digit: int, random: np.random.Generator) -> Array:
    return _inked(strokes(digit, random), random.uniform(4, 9.5))


def scribble(random: np.random.Generator) -> Array:
    """A tangle, a zigzag, a coil, a blot or a scatter of dots."""
    kind, count = random.integers(7), random.integers(9, 30)
    points, steps = random.uniform(-0.5, 0.5, (count, 2)), np.linspace(-0.5, 0.5, count)
    pen, turns = random.uniform(3, 9), np.arange(count) * np.pi / 2
    if kind == 2:
        points = points * 0.2 + np.stack([steps, 0.4 * np.cos(2 * turns)], axis=1)
    elif kind == 3:
        points = points * 0.1 + np.stack([steps + 0.2 * np.sin(turns), 0.3 * np.cos(turns)], axis=1)
    elif kind == 4:
        points, pen = points * 0.6, random.uniform(14, 30)
    angle = random.uniform(0, np.pi)
    points = points * [1, random.uniform(0.6, 1)]
    points = points @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    if kind == 5:
        return _inked([point + random.normal(0, 0.04, (2, 2)) for point in points], pen)
    return _inked([points if kind == 6 else _smooth(points)], pen)


@cache
def _points(form: str) -> list[list[Array]]:
    return [
        [np.array([[*map(int, p)] for p in line.split()]) / 9 - 0.5 for line in blend.split(",")]
        for blend in form.split("|")
    ]


def _smooth(points: Array) -> Array:
    curve: Array = _spline(len(points)) @ points
    return curve


@cache
def _spline(count: int) -> Array:
    """The matrix that takes `count` points to a smooth line through them."""
    from scipy.interpolate import CubicSpline

    places = np.linspace(0, count - 1, 4 * count)
    matrix: Array = CubicSpline(np.arange(count), np.eye(count), bc_type="natural")(places)
    return matrix


def _inked(lines: Iterable[Array], pen: float) -> Array:
    page = Image.new("L", (CANVAS + 20, CANVAS + 20))
    for line in lines:
        trace(page, line * 0.75 * CANVAS + page.width / 2, pen)
    return np.asarray(page)


def trace(page: Image.Image, line: Array, pen: float) -> None:
    """Draw through the points (x, y) with a round pen."""
    draw, points = ImageDraw.Draw(page), line.tolist()
    for start, end in pairwise(points):
        draw.line([*start, *end], 255, round(pen))
    reach = (round(pen) - 1) / 2
    for x, y in points:
        draw.ellipse([x - reach, y - reach, x + reach, y + reach], 255)


def _enlarged(digit: Array) -> tuple[Image.Image, Array, Array, float]:
    """Three times the size with room around it, its ink's rows and columns, and its pen's width."""
    page = Image.fromarray(np.pad(digit, 6)).resize((3 * SIDE + 36,) * 2, Image.Resampling.BICUBIC)
    ink = np.asarray(page) >= page.getextrema()[1] / 2  # type: ignore[operator]
    rows, columns = np.nonzero(ink)
    widths = np.bincount(rows)[(rows[0] + rows[-1]) // 2 :]
    return page, rows, columns, max(0.85 * float(np.percentile(widths, 40)), 3)


def _crossed(seven: Array, random: np.random.Generator) -> Array:
    page, rows, columns, pen = _enlarged(seven)
    y = rows[0] + random.uniform(0.45, 0.62) * (rows[-1] - rows[0])
    x = columns[np.abs(rows - y) <= np.abs(rows - y).min() + 1].max() - pen / 2
    reach = np.array([[-random.uniform(9, 20)], [random.uniform(9, 20)]])
    trace(
        page, [x, y] + reach * [1, random.normal(-0.08, 0.1)], min(pen, 9) * random.uniform(0.7, 1)
    )
    return np.asarray(page)


def _with_upstroke(one: Array, random: np.random.Generator) -> Array:
    page, rows, columns, pen = _enlarged(one)
    top = np.array([columns[rows <= rows[0] + 3].mean(), rows[0] + pen / 2])
    stem = [columns[rows >= rows[-1] - 3].mean(), rows[-1]] - top
    # From straight down, toward the left. It stays well short of a seven's level top.
    angle = min(np.arctan2(-stem[0], stem[1]) + random.uniform(0.4, 0.85), 1.0)
    reach = np.hypot(*stem) * random.uniform(0.3, 0.85) * np.array([-np.sin(angle), np.cos(angle)])
    bend = random.uniform(0, 2.5)
    line = _smooth(np.array([top, top + reach / 2 + bend, top + reach]))
    trace(page, line, min(pen, 9) * random.uniform(0.7, 1))
    return np.asarray(page)


def _pair(left: Array, right: Array, random: np.random.Generator) -> Array:
    """Two digits that touch or nearly touch, which the reader has to cut apart."""
    left, right = cropped(left), cropped(right)
    start = max(left.shape[1] + random.integers(-2, 4), 5)
    ink = np.zeros((SIDE + 3, start + SIDE), np.uint8)
    for digit, column in ((left, 0), (right, start)):
        top = random.integers(3)
        place = ink[top : top + len(digit), column : column + digit.shape[1]]
        np.maximum(place, digit, out=place)
    return ink


def with_other_pens(warp: Distort, side: int) -> Distort:
    """After `warp`, redraws a third of the pictures thinner, thicker or more blurred.

    One in twelve has its strokes broken, as by a pen that skips or a printed line that was erased.
    """
    down, across = np.indices((side, side)).reshape(2, -1) - side / 2
    blur = np.exp(-(np.subtract.outer(np.arange(side), np.arange(side)) ** 2) / 1.2)
    blur = (blur / blur.sum(axis=1).max()).astype(np.float32)

    def distort(x: Array, random: np.random.Generator) -> Array:
        x = warp(x, random)
        rows = np.flatnonzero(random.random(len(x)) < 1 / 3)
        soft = (blur @ x[rows].reshape(-1, side, side) @ blur).reshape(len(rows), side * side)
        soft /= soft.max(axis=1, keepdims=True) + 1e-6
        edge, fade = random.uniform([0.2, 0.3], [0.6, 0.9], (len(rows), 2)).T[..., None]
        low = np.maximum(edge - fade / 2, 0.02)
        x[rows] = np.clip((soft - low) / (np.minimum(edge + fade / 2, 1) - low), 0, 1)
        rows = np.flatnonzero(random.random(len(x)) < 1 / 12)
        angle, offset = random.uniform([0, -6], [np.pi, 6], (len(rows), 2)).T[..., None]
        distance = np.abs(np.cos(angle) * across + np.sin(angle) * down - offset)
        x[rows] *= np.clip(distance - 0.3, 0, 1)
        return x

    return distort

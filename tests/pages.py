"""Pictures of writing, made to order: digits on a page, in boxes, and as a camera would see them."""

import gzip
import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def written(digits, random, height=60, ruling=None, dash_after=None, pitch=1.25, wander=0.05):
    """A row of `digits` (arrays in which ink is 255) as one array of ink, 0 to 1.

    `ruling` is None, "boxes" (apart), "comb" (sharing walls), "lines" or "squares".
    """
    step, tall = pitch * height, 1.55 * height
    places = [n + 0.6 * (dash_after is not None and n >= dash_after) for n in range(len(digits))]
    size = round(step * (places[-1] + 1) + 2 * height), round(tall + 2 * height)
    ink, lines = np.zeros(size[::-1], np.float32), Image.new("L", size)
    draw, weight = ImageDraw.Draw(lines), max(round(height * random.uniform(0.015, 0.06)), 1)
    for digit, place in zip(digits, places, strict=True):
        left = height + step * place
        inset = 0.05 * step * (ruling == "boxes")
        if ruling in {"boxes", "comb"}:
            box = [left + inset, height, left + step - inset + weight - 1, height + tall]
            draw.rectangle(box, outline=255, width=weight)
        glyph = Image.fromarray(digit)
        glyph = glyph.crop(glyph.getbbox())
        scale = height * random.uniform(0.9, 1.08) / max(glyph.size)
        glyph = glyph.resize(
            [max(round(n * scale), 1) for n in glyph.size], Image.Resampling.BICUBIC
        )
        centre = np.array([left + step / 2, height + tall / 2]) + random.normal(
            0, wander * height, 2
        )
        x, y = (centre - np.array(glyph.size) / 2).round().astype(int)
        spot = ink[y : y + glyph.height, x : x + glyph.width]
        np.maximum(spot, np.asarray(glyph) / 255, out=spot)
    if dash_after is not None:
        left, middle = height + step * dash_after, height + tall / 2
        draw.line([left + 0.12 * step, middle, left + 0.48 * step, middle], 255, weight + 1)
    if ruling in {"lines", "squares"}:
        gap, base = height * (1.5 if ruling == "lines" else 0.7), height * 1.5 + tall / 2
        for y in np.arange(base % gap, size[1], gap):
            draw.line([0, y, size[0], y], 255, max(weight // 2, 1))
        for x in np.arange(0, size[0] * (ruling == "squares"), gap):
            draw.line([x, 0, x, size[1]], 255, max(weight // 2, 1))
    shade = random.uniform(0.2, 0.55) if ruling in {"lines", "squares"} else random.uniform(0.5, 1)
    return np.maximum(ink, np.asarray(lines) / 255 * (1 if ruling is None else shade))


def photographed(ink, random, tilt=6.0, noise=8.0, specks=20):
    """A JPEG of that ink on paper: tilted, unevenly lit, soft, grainy and specked."""
    page = Image.fromarray(ink.astype(np.float32))
    page = page.rotate(random.uniform(-tilt, tilt), Image.Resampling.BICUBIC, expand=True)
    ink = np.array(page).clip(0, 1)
    for _ in range(specks):
        (y, x), size = random.integers(ink.shape), random.integers(1, 4)
        ink[y : y + size, x : x + size] = random.uniform(0.4, 1)
    y, x = np.indices(ink.shape) / np.array(ink.shape)[:, None, None] - 0.5
    light = random.uniform(170, 215) * (
        1 + random.uniform(-0.2, 0.2) * y + random.uniform(-0.3, 0.3) * x
    )
    page = Image.fromarray(
        (light * (1 - random.uniform(0.6, 0.9) * ink)).clip(0, 255).astype(np.uint8)
    )
    pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.9))))
    pixels = pixels + random.normal(0, random.uniform(0.3, 1) * noise, ink.shape)
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=80)


def scanned(ink):
    """That ink in black on white."""
    return Image.fromarray((255 - 255 * ink).round().astype(np.uint8))


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


# Straight strokes through (x, y) on a 10x10 grid. The model's own drawn digits are curved.
HAND = {
    "0": [[(5, 0), (3, 1), (2, 4), (2, 7), (4, 10), (6, 10), (8, 7), (8, 3), (7, 1), (5, 0)]],
    "1": [[(1, 6), (6, 0), (6, 10)]],  # with the long upstroke of continental Europe
    "2": [[(2, 2), (4, 0), (7, 0), (8, 3), (2, 10), (9, 10)]],
    "3": [[(2, 1), (5, 0), (8, 2), (4, 5), (8, 6), (8, 9), (5, 10), (2, 9)]],
    "4": [[(4, 0), (1, 6), (9, 6)], [(7, 2), (6, 10)]],
    "5": [[(8, 0), (3, 0), (2, 4), (6, 4), (8, 7), (6, 10), (2, 9)]],
    "6": [[(7, 0), (4, 2), (2, 6), (3, 10), (6, 10), (8, 7), (6, 5), (2, 7)]],
    "7": [[(1, 0), (8, 0), (4, 10)], [(3, 5), (9, 5)]],  # crossed
    "8": [[(5, 5), (2, 2), (5, 0), (8, 2), (5, 5), (2, 8), (5, 10), (8, 8), (5, 5)]],
    "9": [[(8, 3), (5, 5), (2, 3), (4, 0), (7, 0), (8, 3), (7, 9), (5, 10), (2, 9)]],
}


def drawn(digit, size=100, pen=9):
    """A digit `size` tall, as ink of 255 in the middle of a square 1.4 times that."""
    page = Image.new("L", (round(1.4 * size),) * 2)
    for stroke in HAND[str(digit)]:
        points = [((x + 2) * size / 10, (y + 2) * size / 10) for x, y in stroke]
        ImageDraw.Draw(page).line(points, 255, pen, joint="curve")
    return np.asarray(page)


def digits(count, labels="0123456789", seed=0):
    """28x28 pictures of those digits in turn, each a little different, and their labels."""
    random, names = np.random.default_rng(seed), np.resize([*map(int, labels)], count)
    pictures = [
        Image.fromarray(drawn(name, 40, random.integers(3, 7)))
        .rotate(random.uniform(-10, 10), translate=tuple(random.integers(-3, 4, 2)))
        .reduce(2)
        for name in names
    ]
    return np.stack(pictures), names.astype(np.uint8)


def idx_bytes(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def idx_folder(folder, training=120, test=40, labels="017"):
    """MNIST in miniature, gzipped."""
    folder.mkdir(exist_ok=True)
    for part, count in (("train", training), ("t10k", test)):
        arrays = digits(count, labels, seed=count)
        for name, array in zip(("images-idx3", "labels-idx1"), arrays, strict=True):
            (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(idx_bytes(array)))
    return folder

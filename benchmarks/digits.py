"""Scores `bp.read` on handwriting that its model was not trained on.

    python benchmarks/digits.py DATA [--validation] [--count N] [--only NAME...]

DATA holds mnist/ (the four IDX files) and handwriting/ (usps-train.gz, and photo-D.jpg of a digit D).
Codes are composed from MNIST's test digits. To work on the reader, use --validation: it composes
them from the model's validation digits and leaves out every set that is only to be scored.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import backprop as bp
from backprop.images import idx, penmanship
from backprop.images.kind import MOST_HELD
from backprop.problem import stratified

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import pages

CODES = {
    "codes in boxes": {"ruling": "boxes", "dash_after": 2, "pitch": 1.4},
    "codes in a comb": {"ruling": "comb"},
    "codes touching their boxes": {"ruling": "comb", "pitch": 1.1, "wander": 0.12},
    "free codes": {"dash_after": 2, "pitch": 1.15},
    "crowded codes": {"pitch": 0.8, "wander": 0.03},
    "codes on ruled paper": {"ruling": "lines"},
    "codes on squared paper": {"ruling": "squares"},
}


def codes(images, labels, count, style):
    random = np.random.default_rng(0)
    for _ in range(count):
        rows = random.choice(len(images), 5)
        text = "".join(map(str, labels[rows]))
        ink = pages.written(images[rows], random, random.integers(28, 90), **style)
        yield (
            pages.photographed(ink, random),
            f"{text[:2]}-{text[2:]}" if "dash_after" in style else text,
        )


def usps(path, side, every=1):
    for label, *values in np.loadtxt(path)[::every]:
        ink = (np.reshape(values, (16, 16)) + 1) / 2
        yield pages.encoded(pages.scanned(ink).resize((side, side))), str(int(label))


def cut_outs(images, labels, count):
    """Digits with no margin, at 16 pixels."""
    for image, label in zip(images[:count], labels, strict=False):
        digit = Image.fromarray(image)
        digit = digit.crop(digit.getbbox())
        digit.thumbnail((16, 16))
        square = Image.new("L", (16, 16))
        square.paste(digit, ((16 - digit.width) // 2, (16 - digit.height) // 2))
        yield 255 - np.asarray(square), str(label)


def scribbles(count):
    """Random walks of a pen, unlike the scribbles that the model was trained on."""
    random = np.random.default_rng(0)
    for _ in range(count):
        heading = np.cumsum(np.convolve(random.normal(0, 1.2, 300), np.ones(6) / 4, "same"))
        line = np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T
        page = Image.new("L", (300, 300))
        penmanship.trace(page, 40 + (line - line.min(axis=0)) * 220 / np.ptp(line, axis=0), 5)
        yield pages.photographed(np.asarray(page) / 255, random), None


def sets(data, validation, count):
    file = idx.find(data / "mnist", test=not validation)
    images = idx.images(file)
    labels = idx.labels(file, len(images))
    if validation:
        held = stratified(labels, MOST_HELD / len(labels))
        images, labels = images[held], labels[held]
    else:
        photos = sorted((data / "handwriting").glob("photo-?.jpg"))
        yield "photos", ((path, path.stem[-1]) for path in photos)
        yield "USPS", usps(data / "handwriting" / "usps-train.gz", 16)
        yield "USPS enlarged to 128", usps(data / "handwriting" / "usps-train.gz", 128, every=5)
    yield "MNIST as pictures", zip(images[: 10 * count], map(str, labels), strict=False)
    yield "cut-outs", cut_outs(images, labels, 10 * count)
    for name, style in CODES.items():
        yield name, codes(images, labels, count, style)
    yield "scribbles", scribbles(count)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--count", type=int, default=1000, help="codes of each kind")
    parser.add_argument("--only", nargs="+", help="the sets whose names hold one of these words")
    parser.add_argument("--model", type=bp.load)
    options = parser.parse_args()
    print(f"{'':28}{'pictures':>9}{'right':>9}{'wrong and sure':>16}{'doubtful':>10}{'ms each':>9}")
    for name, cases in sets(options.data, options.validation, options.count):
        if options.only and not any(word in name for word in options.only):
            continue
        scores = []
        for image, text in cases:
            began = time.process_time()
            reading = bp.read(image, options.model)
            seconds = time.process_time() - began
            # A scribble is read rightly if none of it is taken for a sure digit.
            right = reading.text == text if text else all(d.doubtful for d in reading.digits)
            scores.append((right, not (right or reading.doubtful), reading.doubtful, seconds))
        right, fooled, doubtful, seconds = np.mean(scores, axis=0)
        print(
            f"{name:28}{len(scores):9,}{right:9.2%}{fooled:16.2%}{doubtful:10.2%}{1000 * seconds:9.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()

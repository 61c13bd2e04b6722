"""Reading the handwritten digits in a photo, a scan or a drawing."""

from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import as_file, files
from typing import Any

import numpy as np
from PIL.Image import Image

from backprop.core.arrays import Array
from backprop.errors import DataError, TooBigError
from backprop.files import PathLike
from backprop.images import pictures
from backprop.images.codec import ImageCodec
from backprop.images.framing import SIDE
from backprop.images.marks import Mark, rows_of
from backprop.images.page import Page, cut_out, page_of
from backprop.images.spelling import SURE, Symbol, judged, spell
from backprop.model import Model, load

PAGE = 1000  # pixels; a picture is worked on at between this length and twice it
ILLEGIBLE = 0.4  # under this confidence a mark is more likely no digit at all


@dataclass(frozen=True, eq=False)
class Digit:
    label: str  # the likeliest digit, or "?" for a mark that is like none
    confidence: float
    runner_up: str
    runner_up_confidence: float
    doubtful: bool
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the upright picture's pixels
    row: int  # of the writing, from 0
    probabilities: Array = field(repr=False)  # one for each of the model's labels
    picture: Array = field(repr=False)  # what the network saw: (28, 28), paper 0 and ink 1

    def summary(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "picture"}
        return plain | {"probabilities": self.probabilities.astype(float).round(6).tolist()}


@dataclass(frozen=True, eq=False)
class Reading:
    text: str  # the digits and dashes, with a line for each row
    digits: tuple[Digit, ...]
    size: tuple[int, int]  # the upright picture's width and height

    @property
    def doubtful(self) -> bool:
        """Whether any digit is doubtful, or none was found."""
        return not self.digits or any(digit.doubtful for digit in self.digits)

    def summary(self) -> dict[str, Any]:
        digits = [digit.summary() for digit in self.digits]
        return {"text": self.text, "doubtful": self.doubtful, "size": self.size, "digits": digits}

    def __str__(self) -> str:
        return self.text


@cache
def shipped() -> Model:
    """The digit model that comes with the package."""
    with as_file(files("backprop_data") / "digits.npz") as path:
        return load(path)


def reader(model: Model | PathLike | None) -> Model:
    model = shipped() if model is None else model if isinstance(model, Model) else load(model)
    codec = model.codec
    if not (isinstance(codec, ImageCodec) and codec.size == (SIDE, SIDE) and codec.invert):
        raise DataError(
            "Reading needs a model that was trained on grey 28x28 pictures of writing, like MNIST's."
        )
    return model


def read(image: Any, model: Model | PathLike | None = None) -> Reading:
    """Read the handwritten digits in a picture.

    Args:
        image: a path, a file's bytes, a PIL image, or an array of pixels in 0..1 or 0..255.
        model: one of your own, or its file, in place of the digit model in the package.
    """
    model = reader(model)
    picture, size = pictures.load(image, PAGE)
    try:
        page, rows = _best(picture, model)
    except TooBigError as error:
        raise TooBigError(
            f"{pictures.name_of(image)} is too busy to read: {error}. Crop it to the digits."
        ) from None
    labels = [*map(str, model.labels or ())]
    digits, lines = [], []
    for number, row in enumerate(rows):
        line = ""
        for place, symbol in enumerate(row):
            if symbol.probabilities is not None:
                # A piece of a scribble may look just like a digit.
                beside = row[max(place - 1, 0) : place + 2]
                suspect = symbol.cut or any(0 < other.confidence < ILLEGIBLE for other in beside)
                box = page.place(symbol.mark, size)
                digits.append(_digit(symbol, labels, box, number, suspect))
            line += "-" if symbol.probabilities is None else digits[-1].label
        lines.append(line)
    return Reading("\n".join(lines), tuple(digits), size)


def _best(picture: Image, model: Model) -> tuple[Page, list[list[Symbol]]]:
    tried = []
    for find in (cut_out, page_of):
        if page := find(picture):
            tried.append((page, _symbols(page, model)))
            if _sureness(tried[-1][1]) >= SURE:
                break
    return max(tried, key=lambda attempt: _sureness(attempt[1]))


def _symbols(page: Page, model: Model) -> list[list[Symbol]]:
    judge = partial(probabilities, model)

    def spelled(eager: bool) -> list[list[Symbol]]:
        rows = rows_of(page.marks, max(page.before), eager)
        return [row for marks in rows if (row := spell(marks, judge))]

    rows = spelled(eager=False)
    if rows and len(page.marks) > 1 and _sureness(rows) < SURE:  # the strokes may be broken
        rows = max(rows, spelled(eager=True), key=_sureness)
    symbols = [symbol for row in rows for symbol in row]
    # Strokes may be so broken that only the whole page shows them to be one digit.
    if len(page.marks) > 1 and symbols:
        whole = Mark.of(page.marks)
        sure = all(symbol.confidence >= SURE for symbol in symbols)
        stunted = max(symbol.mark.height for symbol in symbols) < 0.8 * whole.height
        close = sum(mark.size for mark in page.marks) > whole.size
        if whole.width < 1.3 * whole.height and close and (stunted or not sure):
            (one,) = judged([whole], judge)
            if one.confidence >= SURE and not (sure and len(symbols) == len(page.marks) > 3):
                return [[one]]
    return rows


def _sureness(rows: list[list[Symbol]]) -> float:
    return float(np.mean([s.confidence for row in rows for s in row if s.confidence] or 0))


def probabilities(model: Model, frames: Array) -> Array:
    """For (pictures, 28, 28) bytes: the outputs, rid of the targets' levels and smoothing."""
    codec: ImageCodec = model.codec  # type: ignore[assignment]
    low, high = codec.levels
    outputs = (model.respond(codec.encode(frames[:, None])) - low) / (high - low)
    floor = (model.settings.smoothing or 0) / outputs.shape[1]
    # What is under the floor keeps its order, so that the runner-up is still the second likeliest.
    shares: Array = np.maximum(outputs - floor, np.maximum(outputs / 100, 1e-9))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _digit(
    symbol: Symbol, labels: list[str], box: tuple[int, int, int, int], row: int, suspect: bool
) -> Digit:
    shares, picture = np.asarray(symbol.probabilities), np.asarray(symbol.picture)
    first, second = np.argsort(-shares)[:2]
    return Digit(
        label=labels[first] if symbol.confidence >= ILLEGIBLE else "?",
        confidence=symbol.confidence,
        runner_up=labels[second],
        runner_up_confidence=float(shares[second]),
        doubtful=suspect or symbol.confidence < SURE,
        box=box,
        row=row,
        probabilities=shares,
        picture=picture / np.float32(255),
    )

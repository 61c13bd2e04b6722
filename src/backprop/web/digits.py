"""The Digits panel: what the shipped model reads on the pad, and what its layers make of it."""

import numpy as np
from PIL import Image

from backprop.core.arrays import Array
from backprop.core.convolution import Conv
from backprop.errors import DataError
from backprop.images.codec import ImageCodec
from backprop.images.framing import SIDE
from backprop.model import Model
from backprop.tasks import reading
from backprop.web.messages import Message

WIDTH, HEIGHT = 150, 100  # the pad as it is sent: a digit is still larger than the network sees it
MOST_SHOWN = 8


def setup() -> Message:
    model = reading.shipped()
    blank = _inside(model, np.zeros((SIDE, SIDE)))
    return {"width": WIDTH, "height": HEIGHT, "labels": model.labels, "blank": blank}


def read(pixels: bytes) -> Message:
    """`pixels` is a byte for each, in rows: 255 for paper and 0 for ink."""
    if len(pixels) != WIDTH * HEIGHT:
        raise DataError(f"The pad is {WIDTH}x{HEIGHT} pixels, a byte each. Reload the page.")
    model = reading.shipped()
    found = reading.read(Image.frombytes("L", (WIDTH, HEIGHT), pixels), model)
    return {"text": found.text, "digits": [_told(model, d) for d in found.digits[:MOST_SHOWN]]}


def _told(model: Model, digit: reading.Digit) -> Message:
    return digit.summary() | _inside(model, digit.picture)


def _inside(model: Model, picture: Array) -> Message:
    """As bytes, the picture and each convolution layer's maps."""
    network, codec, seen = model.network, model.codec, _bytes(picture)
    assert isinstance(codec, ImageCodec)
    places = [n for n, layer in enumerate(network.layers) if isinstance(layer, Conv)]
    signals = network.signals(codec.encode(seen[None, None]), places)
    return {
        "picture": {"shape": (1, *seen.shape), "values": seen.tobytes()},
        "maps": [
            {"shape": network.shapes[n + 1], "values": _bytes(y / (y.max() or 1)).tobytes()}
            for n, y in zip(places, signals, strict=True)
        ],
    }


def _bytes(shares: Array) -> Array:
    values: Array = (shares.clip(0, 1) * 255).round().astype(np.uint8)
    return values

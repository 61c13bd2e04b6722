"""Each codec's preparation of the inputs, as C."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from backprop.core.arrays import Array
from backprop.exporting import header_tables
from backprop.exporting.columns import Columns
from backprop.exporting.source import Source, literal
from backprop.images.codec import ImageCodec
from backprop.model import Model
from backprop.tables.codec import TableCodec


@dataclass(frozen=True)
class Front:
    """What stands before the networks."""

    ctype: str  # of one input
    comment: list[str]
    samples: Array  # for the self-test; made up, so that a header gives away no training row
    encoded: Array  # the networks' inputs for those
    prepares: bool = False
    write: Callable[[], None] = lambda: None  # adds the function `prepare`


def front(source: Source, model: Model) -> Front:
    codec, random = model.codec, np.random.default_rng(0)
    if isinstance(codec, TableCodec):
        columns = Columns(codec)
        source.number = header_tables.number_type(columns)
        return Front(
            source.number,
            header_tables.comment(columns),
            *header_tables.samples(columns, source.number, random),
            True,
            partial(header_tables.write, source, columns),
        )
    if isinstance(codec, ImageCodec):
        (width, height), channels = codec.size, codec.channels
        pixels = random.integers(0, 256, (1, channels, height, width), np.uint8)
        colours = "each as red, green and blue" if channels > 1 else "grey"
        return Front(
            "unsigned char",
            [
                f"The inputs are a picture {width} wide and {height} high, row by row from the top",
                f"left. Its pixels are {colours}, from 0 (black) to 255.",
            ],
            pixels.transpose(0, 2, 3, 1).reshape(1, -1),
            codec.encode(codec.light_on_dark(pixels)),
            True,
            partial(_pixels, source, codec),
        )
    comment, inputs = ["The inputs are the first layer's, as in training."], model.network.sizes[0]
    x = random.integers(0, 64, (1, inputs)) / 64
    if picture := codec.picture():
        comment = [
            f"The inputs are a glyph {picture[1]} wide and {picture[0]} high, row by row from the",
            "top left: 1 for ink, 0 for paper.",
        ]
    return Front("float", comment, x, x)


def _pixels(source: Source, codec: ImageCodec) -> None:
    """`ImageCodec.light_on_dark`, and then `ImageCodec.encode`."""
    (width, height), channels, pad = codec.size, codec.channels, codec.padding
    at = f"input[((long)row * {width} + column) * {channels} + channel]"
    rim = channels * 2 * (width + max(height - 2, 0))

    def every(more: int) -> str:
        return f"""for (int channel = 0; channel < {channels}; channel++)
                for (int row = 0; row < {height + more}; row++)
                    for (int column = 0; column < {width + more}; column++)"""

    survey = f"""/* A picture with a light border is turned into its negative. */
            long border = 0;
            {every(0)} {{
                        const int ends = (row == 0) + (row == {height - 1});
                        const int sides = (column == 0) + (column == {width - 1});
                        border += (ends ? ends : sides) * {at};
                    }}
            const int flip = border > {math.floor(127.5 * rim)}L ? 255 : 0;"""
    pixel = f"{at} ^ flip" if codec.invert else at
    if pad:
        pixel = f"row < {height} && column < {width} ? {pixel} : 0"
    level = "pixel" if codec.threshold is None else f"(pixel >= {codec.threshold} ? 255 : 0)"
    source.code(
        f"""
        static void $prepare(const $input *input, float *x)
        {{
            {survey if codec.invert else "~"}
            {every(pad)} {{
                        const int pixel = {pixel};
                        *x++ = (float){level} * {literal(codec.scale)} + {literal(codec.offset)};
                    }}
        }}
        """,
        150 + 110 * codec.invert,
    )

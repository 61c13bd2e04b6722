"""Opening one picture as a person would see it: upright, opaque, in grey or in colour."""

import io
import os
import struct
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from backprop.core.arrays import Array
from backprop.errors import DataError, TooBigError
from backprop.files import existing

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
ENDINGS = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm"),
}
MOST_PIXELS = 64_000_000  # as decoded; a JPEG is decoded at a fraction of its size
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)


def name_of(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The picture"


def load(source: Any, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """A path, bytes, PIL image or array in mode L or RGB, and its full upright (width, height).

    A picture many times longer than `side` comes back smaller, but never shorter than that.
    """
    name = name_of(source)
    if isinstance(source, np.ndarray | list | tuple):
        source = from_array(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        if not existing(source).is_file():
            raise DataError(f"{name} is not a file. Name the pictures themselves.")
    elif not (isinstance(source, Image.Image) or hasattr(source, "read")):
        raise DataError(
            f"A picture is a path, bytes, a PIL image or an array, not {type(source).__name__}."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # about odd metadata, and about size
            if isinstance(source, Image.Image):
                return _seen(source, source.size, side)
            with Image.open(source, formats=FORMATS) as image:
                size = image.size
                image.draft(None, within(size, side))
                return _seen(image, size, side)
    except Image.DecompressionBombError:
        raise TooBigError(
            f"{name} has too many pixels to read. Scale it down or crop it."
        ) from None
    except UnidentifiedImageError:
        raise DataError(
            f"{name} is not a picture in a known format. Save it as PNG or JPEG."
        ) from None
    except _FAULTS as error:
        if reason := getattr(error, "strerror", None):
            raise DataError(f"Cannot read {name}: {reason}.") from None
        raise DataError(f"{name} is damaged or cut short ({error}). Copy it again.") from None


def within(size: tuple[int, int], side: int) -> tuple[int, int]:
    return max(size[0] * side // max(size), 1), max(size[1] * side // max(size), 1)


def _seen(
    image: Image.Image, size: tuple[int, int], side: int
) -> tuple[Image.Image, tuple[int, int]]:
    if image.width * image.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    if not image.width * image.height:
        raise ValueError("it has no pixels")
    image = ImageOps.exif_transpose(image)
    if (image.width > image.height) != (size[0] > size[1]):
        size = size[1], size[0]
    if image.mode[0] in "IF":  # more than 8 bits, which `convert` would clip
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        top = next((top for top in (1, 255, 65535) if values.max() <= top), values.max())
        image = Image.fromarray((values * (255 / top)).round().astype(np.uint8))
    mode = "L" if image.mode in {"1", "L", "LA"} else "RGB"
    image = image.convert(mode + "A" * image.has_transparency_data)
    if (factor := max(image.size) // side) > 1:
        image = image.reduce(factor)
    return (image if image.mode == mode else _opaque(image, mode)), size


def _opaque(image: Image.Image, mode: str) -> Image.Image:
    """Ink on nothing gets paper that shows it. A cut-out of a page gets more of its own paper."""
    alpha, flat = image.getchannel("A"), image.convert(mode)
    opacity = np.asarray(alpha)
    if opacity.min() == 255:
        return flat
    if not (solid := opacity > opacity.max() // 2).any():
        return Image.new(mode, image.size, "white")
    shades = np.asarray(flat.convert("L"))[solid]
    filled = solid.sum() / (solid.any(axis=0).sum() * solid.any(axis=1).sum())
    usual = int(np.median(shades[:: len(shades) // 10_000 + 1]))
    shade = usual if filled > 0.7 and np.ptp(shades) > 48 else 0 if usual > 160 else 255
    return Image.composite(flat, Image.new("L", image.size, shade).convert(mode), alpha)


def as_bytes(values: Any) -> Array:
    """Pixels as 0..255, from numbers in that range or in 0..1."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError("The picture's rows differ in length.") from None
    if array.dtype.kind not in "biuf" or not array.size:
        raise DataError("A picture must be an array of numbers, and not an empty one.")
    low, high = array.min(), array.max()
    if not 0 <= low <= high <= (65535 if array.dtype == np.uint16 else 255):
        raise DataError(f"Pixels must be in 0..1 or 0..255, but these run from {low} to {high}.")
    factor = 255 if high <= 1 else 1 if high <= 255 else 1 / 257
    if array.dtype == np.uint8 and factor == 1:
        return array
    scaled: Array = (array * np.float32(factor)).round()
    return scaled.astype(np.uint8)


def from_array(values: Any) -> Image.Image:
    array = as_bytes(values)
    if array.ndim < 2 or array.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise DataError(
            f"A picture is (height, width), or that by 3 or 4 channels, not {array.shape}."
        )
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def border(pixels: Array) -> Array:
    """The outermost pixels, along the last axis, of pictures whose last two axes are theirs."""
    sides = (pixels[..., 0, :], pixels[..., -1, :], pixels[..., 1:-1, 0], pixels[..., 1:-1, -1])
    return np.concatenate(sides, axis=-1)


def fitted(image: Image.Image, size: tuple[int, int], channels: int) -> Array:
    """(channels, height, width): scaled to fit, on a margin of its own border's usual colour."""
    image = image.convert("L" if channels == 1 else "RGB")
    if image.size != size:
        scale = min(size[0] / image.width, size[1] / image.height)
        width, height = (max(round(side * scale), 1) for side in image.size)
        inner = image.resize((width, height), Image.Resampling.BICUBIC)
        colour = np.median(border(np.atleast_3d(np.asarray(inner)).T), axis=-1)
        image = Image.new(image.mode, size, tuple(map(int, colour)))
        image.paste(inner, ((size[0] - width) // 2, (size[1] - height) // 2))
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)

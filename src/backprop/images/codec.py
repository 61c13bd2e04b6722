"""How pictures become a network's inputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from backprop.core import checks
from backprop.core.arrays import Array, Shape
from backprop.core.deferred import Deferred
from backprop.core.network import Network
from backprop.errors import DataError, SettingError
from backprop.problem import Codec, Examples
from backprop.settings import Settings

AT_ONCE = 4096  # pictures in a part, when predicting


@dataclass(eq=False)
class ImageCodec(Codec):
    """A picture is fitted to `size`, as bytes; the fields after that apply in their order."""

    kind = "images"
    labels: tuple[Any, ...] = ()
    size: tuple[int, int] = (28, 28)  # width, height
    channels: int = 1  # grey, or 3 for red, green and blue
    invert: bool = False  # 255 - pixel, in a picture whose outermost pixels average over 127.5
    padding: int = 0  # rows and columns of 0, added below and to the right
    threshold: int | None = None  # a pixel becomes 255 from this value up, and otherwise 0
    scale: float = 1 / 255  # input = pixel * scale + offset
    offset: float = 0.0
    levels: tuple[float, float] = (0.0, 1.0)  # the targets of the wrong labels and the right one
    means: dict[str, Any] = field(default_factory=dict, repr=False)  # label -> its average picture

    def picture(self) -> Shape:
        shape = (self.size[1] + self.padding, self.size[0] + self.padding)
        return shape if self.channels == 1 else (self.channels, *shape)

    def light_on_dark(self, pixels: Array) -> Array:
        from backprop.images.pictures import border

        if not self.invert or not (light := border(pixels).mean(axis=(1, 2)) > 127.5).any():
            return pixels
        turned: Array = pixels ^ (light * np.uint8(255))[:, None, None, None]
        return turned

    def encode(self, pixels: Array, rows: Array | slice = slice(None)) -> Array:
        """Flat inputs, from (pictures, channels, height, width) that are already light on dark."""
        pixels, pad = pixels[rows], self.padding
        if pad:
            pixels = np.pad(pixels, [(0, 0), (0, 0), (0, pad), (0, pad)])
        if self.threshold is not None:
            pixels = (pixels >= self.threshold) * np.uint8(255)
        x = pixels.reshape(len(pixels), math.prod(pixels.shape[1:])).astype(np.float32)
        x *= self.scale
        if self.offset:
            x += self.offset
        return x

    def inputs(self, pixels: Array) -> Deferred:
        """As `encode`, but on demand: as bytes, the pictures take a quarter of the memory."""
        width = math.prod(self.picture())
        return Deferred(partial(self.encode, pixels), np.arange(len(pixels)), (width,))

    def stream(self, data: Any, settings: Settings) -> Iterator[Examples]:
        from backprop.images.sources import album

        self._check(settings)
        found = album(data, test=True, labelled=False, grid=self.size)
        for start in range(0, len(found), AT_ONCE):
            rows = slice(start, start + AT_ONCE)
            pixels = self.light_on_dark(found.pixels(self.size, self.channels, rows))
            names = None if found.names is None else found.names[rows]
            yield Examples(self.inputs(pixels), names=names)

    def examples(self, data: Any, settings: Settings) -> Examples:
        from backprop.images.sources import album

        self._check(settings)
        found = album(data, test=True, labelled=True, grid=self.size)
        pixels = self.light_on_dark(found.pixels(self.size, self.channels))
        return Examples(self.inputs(pixels), found.labels, names=found.names)

    def _check(self, settings: Settings) -> None:
        if settings.size not in {None, self.size}:
            raise SettingError(
                "This model fits pictures to {}x{}, so --size would be ignored.".format(*self.size)
            )

    def classes(self, truth: Any) -> Array:
        """By their spelling, so that the folder `7` is an IDX file's label 7."""
        places = {str(label): place for place, label in enumerate(self.labels)}
        return np.array([places.get(str(label), -1) for label in np.asarray(truth).tolist()], int)

    def targets(self, truth: Any) -> Array:
        """A picture of none of the labels should leave the network undecided between them all."""
        classes, (low, high) = self.classes(truth), self.levels
        t = np.equal.outer(classes, np.arange(len(self.labels))).astype(np.float32)
        t[classes < 0] = 1 / len(self.labels)
        return low + (high - low) * t

    def sample(self) -> Examples | None:
        if not self.means:
            return None
        return Examples(self.encode(np.stack([*self.means.values()])), np.array([*self.means]))

    def fits(self, network: Network) -> bool:
        return network.ends == (math.prod(self.picture()), len(self.labels))

    def dump(self) -> dict[str, Any]:
        return vars(self) | {"means": list(self.means.items())}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        width, height = (checks.whole("a side", side) for side in saved["size"])
        low, high = map(float, saved["levels"])
        codec = cls(
            tuple(saved["labels"]),
            (width, height),
            int(saved["channels"]),
            bool(saved["invert"]),
            checks.whole("padding", saved["padding"], 0),
            None if saved["threshold"] is None else int(saved["threshold"]),
            float(saved["scale"]),
            float(saved["offset"]),
            (low, high),
            dict(saved["means"]),
        )
        shapes = {mean.shape for mean in codec.means.values()}
        if codec.channels not in {1, 3} or shapes - {(codec.channels, height, width)}:
            raise DataError("its pictures do not match its grid")
        return codec

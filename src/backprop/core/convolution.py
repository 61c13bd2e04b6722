"""Layers that slide a window over pictures: convolution and max pooling.

A picture's signals are (channels, height, width, batch). With the batch last, the same pixel of
every pattern lies in one run of memory, so gathering windows is a copy of long runs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backprop.core import checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, Shape, zeros
from backprop.core.layers import Layer, Neurons, Signals
from backprop.core.operations import Operation, Product
from backprop.errors import SettingError

BAND_BYTES = 2**21  # windows are gathered this much at a time, so that they stay in the cache


def with_channels(shape: Shape) -> Shape:
    return (1, *shape) if len(shape) == 2 else shape


def _places(layer: Layer, shape: Shape, kernel: int, stride: int, padding: int = 0) -> Shape:
    """How many windows fit down and across. Pixels left over at the far edges are not seen."""
    if len(shape) not in {2, 3}:
        raise SettingError(f"A {layer.kind} layer needs pictures, so put it before dense layers.")
    if min(shape[-2:]) + 2 * padding < kernel:
        raise SettingError(
            f"A {kernel}x{kernel} {layer.kind} window does not fit the {shape[-1]}x{shape[-2]} "
            "maps that reach it. Use smaller windows, padding or fewer layers."
        )
    return tuple((side + 2 * padding - kernel) // stride + 1 for side in shape[-2:])


def _windows(maps: Array, kernel: int, stride: int) -> Array:
    """A view of (channels, kernel, kernel, down, across, batch)."""
    every = sliding_window_view(maps, (kernel, kernel), (1, 2), writeable=True)
    windows: Array = every[:, ::stride, ::stride].transpose(0, 4, 5, 1, 2, 3)
    return windows


@dataclass(frozen=True)
class Conv(Neurons):
    """`size` feature maps. A map's neurons share one kernel: a row of W, over all channels."""

    kind = "conv"
    kernel: int = 3
    stride: int = 1
    padding: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(
            kernel=checks.whole("A kernel's size", self.kernel),
            stride=checks.whole("A stride", self.stride),
            padding=checks.whole("Padding", self.padding, 0, 1000),
        )

    def output_shape(self, shape: Shape) -> Shape:
        return (self.size, *_places(self, shape, self.kernel, self.stride, self.padding))

    def fan_in(self, shape: Shape) -> int:
        return with_channels(shape)[0] * self.kernel**2

    def _frame(self, s: Signals, flat: Array) -> tuple[Array, Array, Array]:
        """`flat` as maps, the maps with their padding, and the inside of those."""
        maps, p = flat.reshape(*with_channels(s.shape), -1), self.padding
        if not p:
            return maps, maps, maps
        framed = np.pad(np.zeros_like(maps), [(0, 0), (p, p), (p, p), (0, 0)])
        return maps, framed, framed[:, p:-p, p:-p]

    def _bands(self, s: Signals, framed: Array) -> Iterator[tuple[Array, slice]]:
        """The windows, some rows of neurons at a time, with those neurons' columns of z."""
        windows = _windows(framed, self.kernel, self.stride)
        down, row = windows.shape[3], math.prod(windows.shape[4:])
        height = math.ceil(down / math.ceil(windows.nbytes / BAND_BYTES))
        for top in range(0, down, height):
            yield windows[:, :, :, top : top + height], slice(top * row, (top + height) * row)

    def forward(self, s: Signals) -> Iterator[Operation]:
        """With each window as a column of `patches`, the sums are W @ patches (im2col)."""
        maps, framed, inside = self._frame(s, s.x[:-1])
        if self.padding:
            yield partial(np.copyto, inside, maps)
        z, inputs = s.z.reshape(self.size, -1), self.fan_in(s.shape)
        for windows, columns in self._bands(s, framed):
            if not s.saved:
                room = zeros((inputs + 1, z[:, columns].shape[1]), z.dtype)
                room[-1] = 1
            patches = room[: s.w.shape[1], : z[:, columns].shape[1]]
            gather = partial(np.copyto, patches[:inputs].reshape(windows.shape), windows)
            s.saved.append((gather, patches, columns))
            yield gather
            yield Product(z[:, columns], s.w, patches)
        yield from ACTIVATIONS[self.activation].forward(s.y, s.z, self.beta)

    def backward(self, s: Signals) -> Iterator[Operation]:
        """As in a dense layer, but a pixel collects the errors of every window that it was in."""
        delta, inputs = s.delta.reshape(self.size, -1), self.fan_in(s.shape)
        part = np.empty_like(s.dw)
        if s.dx is not None:
            dmaps, dframed, dinside = self._frame(s, s.dx)
            dwindows = [windows for windows, _ in self._bands(s, dframed)]
            yield partial(dframed.fill, 0)
        for band, (gather, patches, columns) in reversed(list(enumerate(s.saved))):
            if band == len(s.saved) - 1:  # the forward pass left this band's patches in place
                yield Product(s.dw, delta[:, columns], patches.T)
            else:
                yield gather
                yield Product(part, delta[:, columns], patches.T)
                yield partial(np.add, s.dw, part, s.dw)
            if s.dx is not None:
                yield Product(patches[:inputs], s.w[:, :inputs].T, delta[:, columns])
                errors, pixels = patches[:inputs].reshape(dwindows[band].shape), dwindows[band]
                # Cells of the kernel less than a stride apart never fall on the same pixel.
                apart = [slice(n, n + self.stride) for n in range(0, self.kernel, self.stride)]
                for i, j in product(apart, apart):
                    yield partial(np.add, pixels[:, i, j], errors[:, i, j], pixels[:, i, j])
        if s.dx is not None and self.padding:
            yield partial(np.copyto, dmaps, dinside)


@dataclass(frozen=True)
class MaxPool(Layer):
    """The largest value of each window. The stride is the window's size unless given."""

    kind = "pool"
    kernel: int = 2
    stride: int = 0

    def __post_init__(self) -> None:
        kernel = checks.whole("A pooling window's size", self.kernel)
        vars(self).update(kernel=kernel, stride=checks.whole("A stride", self.stride or kernel))

    def output_shape(self, shape: Shape) -> Shape:
        return (with_channels(shape)[0], *_places(self, shape, self.kernel, self.stride))

    def _cells(self, s: Signals, flat: Array) -> list[Array]:
        """For each cell of the window, its values in all windows: a view shaped like y."""
        windows = _windows(flat.reshape(*with_channels(s.shape), -1), self.kernel, self.stride)
        return [windows[:, i, j] for i, j in np.ndindex(self.kernel, self.kernel)]

    def forward(self, s: Signals) -> Iterator[Operation]:
        first, *others = self._cells(s, s.x[:-1])
        y = s.y.reshape(first.shape)
        for cell in others or [first]:
            yield partial(np.maximum, first, cell, out=y)
            first = y

    def backward(self, s: Signals) -> Iterator[Operation]:
        """The error goes to the cell that won; in a tie, to the first of them."""
        if s.dx is None:
            return
        cells, dcells = self._cells(s, s.x[:-1]), self._cells(s, s.dx)
        y, unclaimed = s.y.reshape(cells[0].shape), s.dy.reshape(cells[0].shape)
        won, share = np.empty(y.shape, bool), np.empty_like(y)
        overlap = self.stride < self.kernel
        if overlap:  # otherwise each cell is written once, and the rest of dx stays 0
            yield partial(s.dx.fill, 0)
        for cell, dcell in zip(cells, dcells, strict=True):
            claimed = share if overlap else dcell
            yield partial(np.equal, cell, y, won)
            yield partial(np.multiply, unclaimed, won, claimed)
            yield partial(np.subtract, unclaimed, claimed, unclaimed)
            if overlap:
                yield partial(np.add, dcell, share, dcell)

"""Pictures of a network's weights, kernels and feature maps."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from backprop.core.arrays import Array, Shape
from backprop.core.convolution import Conv, MaxPool
from backprop.core.layers import Neurons
from backprop.model import Model
from backprop.plots.canvas import heading, plain, stacked

MOST_TILES = 64


def weights_figure(model: Model, x: Array | None = None) -> Figure:
    """A panel per layer: each neuron as a picture where its inputs are one, else the matrix.

    Given one pattern `x`, the feature maps that it makes are drawn under each layer's kernels.
    """
    panels = list(_panels(model, x))
    figure, rows = stacked(9, [_height(values) for _, values, _ in panels])
    for row, (title, values, weights) in zip(rows, panels, strict=True):
        axes, limit = row.subplots(), float(np.nanmax(np.abs(values))) or 1.0
        style: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        if not weights:
            style = {"cmap": "gray", "vmin": values.min(), "vmax": values.max()}
        if values.ndim == 3:
            image = sheet(axes, values[:MOST_TILES], range(1, MOST_TILES + 1), **style)
            title += f" (the first {MOST_TILES} of {len(values)})" * (len(values) > MOST_TILES)
        else:
            image = _matrix(axes, values, model.labels if row is rows[-1] else None, style)
        heading(axes, title)
        row.colorbar(image, ax=axes, shrink=0.85, aspect=12, panchor=False)
    return figure


def _panels(model: Model, x: Array | None) -> Iterator[tuple[str, Array, bool]]:
    """Each panel's title and values, and whether those are weights rather than signals."""
    network, picture = model.network, model.codec.picture()
    maps: list[Array] = []
    if x is not None and len(network.shapes[1]) == 3:
        maps = network.signals(x.reshape(1, -1), range(len(network.layers)))
        yield "Input", x.reshape(-1, *network.shapes[0][-2:]), False
    weights = iter(network.weights)
    for number, layer in enumerate(network.layers, 1):
        if isinstance(layer, Conv):
            yield f"Layer {number} kernels", _tiles(next(weights), (layer.kernel,) * 2), True
        elif isinstance(layer, Neurons):
            w = next(weights)
            yield (
                f"Layer {number} weights",
                _tiles(w, picture) if picture and number == 1 else w,
                True,
            )
        if maps and isinstance(layer, Conv | MaxPool):
            title = f"Layer {number} feature maps" + ", pooled" * isinstance(layer, MaxPool)
            yield title, maps[number - 1].reshape(network.shapes[number]), False


def _tiles(w: Array, shape: Shape) -> Array:
    """A picture for each neuron: its weights for each channel, in a grid with gaps between."""
    parts = w.reshape(len(w), -1, *shape[-2:])
    across = math.ceil(math.sqrt(parts.shape[1]))
    spare = -parts.shape[1] % across
    parts = np.pad(parts, [(0, 0), (0, spare), (0, 1), (0, 1)], constant_values=np.nan)
    grid = parts.reshape(len(w), -1, across, *parts.shape[2:]).swapaxes(2, 3)
    return grid.reshape(len(w), -1, across * parts.shape[3])[:, :-1, :-1]


def _columns(tiles: Array) -> int:
    return min(len(tiles), 10 if len(tiles) <= 30 else 16)


def _height(values: Array) -> float:
    if values.ndim == 2:
        return 3.0
    tiles = values[:MOST_TILES]
    side: float = min(7.8 / _columns(tiles), 1.2) * min(tiles.shape[1] / tiles.shape[2], 4)
    return 0.5 + math.ceil(len(tiles) / _columns(tiles)) * (side + 0.15)


def sheet(
    axes: Axes, tiles: Array, titles: Sequence[object], columns: int = 0, **style: Any
) -> Any:
    """Small pictures in rows, each under its title."""
    columns, aspect = columns or _columns(tiles), tiles.shape[1] / tiles.shape[2]
    pitch = aspect + 0.42
    for place, (tile, title) in enumerate(zip(tiles, titles, strict=False)):
        left, top = place % columns * 1.15, place // columns * pitch + 0.32
        image = axes.imshow(
            tile, extent=(left, left + 1, top + aspect, top), interpolation="nearest", **style
        )
        axes.text(left + 0.5, top - 0.05, plain(title), ha="center", va="bottom", fontsize=8)
    axes.set(
        xlim=(0, columns * 1.15), ylim=(math.ceil(len(tiles) / columns) * pitch, 0), anchor="W"
    )
    axes.set_axis_off()
    return image


def _matrix(axes: Axes, w: Array, labels: Sequence[object] | None, style: dict[str, Any]) -> Any:
    extent = (0.5, len(w) + 0.5, w.shape[1] + 0.5, 0.5)
    image = axes.imshow(w.T, aspect="auto", extent=extent, interpolation="nearest", **style)
    axes.set(xlabel="neuron", ylabel="input")
    axes.locator_params(integer=True, min_n_ticks=1)
    if labels and len(labels) <= 50:
        axes.set_xticks(
            range(1, len(w) + 1), [plain(str(label)[:12]) for label in labels], fontsize=8
        )
    return image

"""Pictures of a network's weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from backprop.core.arrays import Array
from backprop.model import Model
from backprop.plots.canvas import canvas, plain

MOST_TILES = 64


def weights_figure(model: Model) -> Figure:
    """A panel per layer: each neuron as a picture where its inputs are one, else the matrix."""
    network, shape = model.network, model.codec.picture()
    panels: list[tuple[str, Array]] = []
    for number, w in enumerate(network.weights, 1):
        tiled = number == 1 and shape is not None and w.shape[1] == math.prod(shape)
        panels.append(
            (f"Layer {number} weights", w.reshape(-1, *(shape or ())[-2:]) if tiled else w)
        )
    heights = [_height(values) for _, values in panels]
    figure = canvas(9, sum(heights))
    rows = figure.subfigures(len(panels), 1, squeeze=False, height_ratios=heights)[:, 0]
    for row, (title, values) in zip(rows, panels, strict=True):
        axes, limit = row.subplots(), float(np.abs(values).max()) or 1.0
        style: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        if values.ndim == 3:
            image = sheet(axes, values[:MOST_TILES], range(1, MOST_TILES + 1), **style)
            title += f" (the first {MOST_TILES} of {len(values)})" * (len(values) > MOST_TILES)
        else:
            image = _matrix(axes, values, model.labels if row is rows[-1] else None, style)
        axes.set_title(title, loc="left", fontsize=11)
        row.colorbar(image, ax=axes, shrink=0.85, aspect=12)
    return figure


def _columns(tiles: Array) -> int:
    return min(len(tiles), 10 if len(tiles) <= 30 else 16)


def _height(values: Array) -> float:
    if values.ndim == 2:
        return 3.0
    tiles = values[:MOST_TILES]
    side: float = min(7.8 / _columns(tiles), 1.2) * tiles.shape[1] / tiles.shape[2]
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

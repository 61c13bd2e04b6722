"""What the reader found, and where."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from backprop.images import pictures
from backprop.plots.canvas import GREEN, ORANGE, heading, plain, stacked
from backprop.plots.weights import sheet
from backprop.tasks.reading import Reading

MOST_PICTURES = 12
MOST_SEEN = 10


def readings_figure(found: Sequence[tuple[Any, Reading]]) -> Figure:
    """Each picture with its digits boxed; under it, the digits as the network saw them."""
    found = found[:MOST_PICTURES]
    tall = [float(np.clip(7 * r.size[1] / r.size[0], 1, 3.6)) + 0.4 for _, r in found]
    heights = [height + 0.95 * bool(r.digits) for height, (_, r) in zip(tall, found, strict=True)]
    figure, panels = stacked(7.5, heights)
    for panel, height, (source, reading) in zip(panels, tall, found, strict=True):
        if not (digits := reading.digits[:MOST_SEEN]):
            _picture(panel.subplots(), source, reading)
            continue
        above, below = panel.subplots(2, 1, height_ratios=[height - 0.4, 0.9])
        _picture(above, source, reading)
        titles = [f"{digit.label}  {digit.confidence:.0%}" for digit in digits]
        tiles = np.stack([digit.picture for digit in digits])
        sheet(below, tiles, titles, MOST_SEEN, cmap="Greys", vmin=0, vmax=1)
    return figure


def _picture(axes: Axes, source: Any, reading: Reading) -> None:
    width, height = reading.size
    image = np.asarray(pictures.load(source, 600)[0])
    axes.imshow(image, extent=(0, width, height, 0), cmap="gray", vmin=0, vmax=255)
    axes.set(xticks=[], yticks=[], anchor="W")
    axes.spines[:].set_color("#cccccc")
    text = reading.text.replace("\n", " / ")[:30] or "no digits found"
    heading(axes, f"{pictures.name_of(source)[-40:]}: {text}")
    for digit in reading.digits:
        left, top, right, bottom = digit.box
        colour, dashes = (ORANGE, "--") if digit.doubtful else (GREEN, "-")
        axes.add_patch(
            Rectangle((left, top), right - left, bottom - top, fill=False, color=colour, ls=dashes)
        )
        axes.text(
            left,
            top,
            plain(digit.label.rstrip("?") + "?" * digit.doubtful),
            color="white",
            fontsize=9,
            ha="right",
            va="top",
            bbox={"facecolor": colour, "linewidth": 0, "pad": 1.5},
        )

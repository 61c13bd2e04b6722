"""The look that all figures share, and saving them. No window is ever opened."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from backprop.files import PathLike, replacing

BLUE, ORANGE, GREEN, GREY = "#2563a8", "#d9722b", "#2e8b67", "#777777"


def canvas(width: float = 7.5, height: float = 4.2) -> Figure:
    return Figure((width, height), dpi=130, layout="constrained")


def stacked(width: float, heights: Sequence[float]) -> tuple[Figure, Any]:
    """A figure, and its panels of these heights from the top down."""
    figure = canvas(width, sum(heights))
    return figure, figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]


def tidy(axes: Axes, x: str = "", y: str = "", title: str = "") -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    axes.set(xlabel=plain(x), ylabel=plain(y))
    heading(axes, title)
    return axes


def heading(axes: Axes, title: str) -> None:
    axes.set_title(plain(title), loc="left", fontsize=11)


def cell_text(axes: Axes, row: int, column: int, text: str, colour: str, size: int) -> None:
    """Write in one cell of a heat map."""
    axes.text(column, row, text, ha="center", va="center", fontsize=size, color=colour)


def logarithmic(axes: Axes) -> None:
    """A log scale up the side, labelled in ordinary numbers."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 2000 else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def picture(axes: Axes, pixels: Any, title: object = "") -> None:
    axes.imshow(pixels, interpolation="nearest", cmap="Greys", vmin=0, vmax=1)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_color("#cccccc")
    axes.set_title(plain(title), fontsize=9, pad=3)


def plain(text: object) -> str:
    """Users' text, kept from being read as mathematics."""
    return str(text).replace("$", r"\$")


def colours(count: int) -> list[Any]:
    return [mpl.colormaps["turbo"](0.06 + 0.88 * n / max(count - 1, 1)) for n in range(count)]


def render(figure: Figure, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script the font lacks
        figure.savefig(buffer, format=kind)
    return buffer.getvalue()


def save(figure: Figure, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(render(figure, Path(path).suffix[1:].lower()))

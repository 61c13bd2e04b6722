"""Figures about glyphs: the morph table, and accuracy under noise."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from backprop.plots.canvas import (
    BLUE,
    ORANGE,
    canvas,
    cell_text,
    picture,
    plain,
    tidy,
)
from backprop.tasks.morph import MorphTable
from backprop.tasks.robustness import Robustness

MOST_FRAMES = 24


def morph_figure(table: MorphTable) -> Figure:
    shown = np.unique(np.linspace(0, len(table.frames) - 1, MOST_FRAMES).round().astype(int))
    rows, recognised = table.responding[:20], table.recognised
    outputs = table.outputs[shown][:, rows].T
    figure = canvas(max(1 + 0.62 * len(shown), 3), 2 + 0.36 * len(rows))
    top, axes = figure.subplots(2, height_ratios=[1, 0.36 * len(rows)])
    top.set_axis_off()
    for place, frame in enumerate(shown):
        cell = top.inset_axes(((place + 0.1) / len(shown), 0, 0.8 / len(shown), 0.8))
        picture(cell, table.frames[frame], frame + 1)
    axes.imshow(outputs, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(outputs):
        colour = "white" if value > 0.55 else "black" if value >= 0.05 else "#aaaaaa"
        cell_text(axes, row, column, f"{value:.2f}", colour, 9)
    axes.set_yticks(range(len(rows)), [plain(table.labels[row]) for row in rows])
    axes.set_xticks(range(len(shown)), [plain(recognised[frame] or "?") for frame in shown])
    axes.set(xlabel="recognised as", ylabel="output")
    axes.tick_params(length=0)
    figure.suptitle(plain(" → ".join(table.stops)))
    return figure


def robustness_figure(result: Robustness) -> Figure:
    figure = canvas(9, 3.8)
    left, right = figure.subplots(1, 2, sharey=True)
    tidy(left, "flipped pixels", "recognised", f"{result.draws:,} fresh draws a glyph")
    tidy(right, "Gaussian noise (standard deviation)")
    for axes, levels in ((left, result.flipped), (right, result.gaussian)):
        amounts = [level.amount for level in levels]
        axes.plot(amounts, [level.network for level in levels], "o-", color=BLUE, label="network")
        axes.plot(
            amounts,
            [level.template for level in levels],
            "x--",
            color=ORANGE,
            label="nearest template",
        )
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    left.legend(frameon=False)
    return figure

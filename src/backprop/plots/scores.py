"""Figures of a model's scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from backprop.metrics import ClassScores
from backprop.plots.canvas import canvas, plain

MOST_NAMED = 50


def scores_figure(scores: ClassScores) -> Figure:
    figure = canvas(6.5, 6.2)
    confusion(figure.subplots(), scores)
    return figure


def confusion(axes: Axes, scores: ClassScores) -> None:
    counts, size = scores.confusion, len(scores.labels)
    top = max(counts.max(), 1)
    axes.imshow(counts, cmap="Blues", norm=PowerNorm(0.5, 0, top))
    axes.set(xlabel="predicted", ylabel="true")
    axes.set_title(f"{scores.accuracy:.2%} right of {len(scores.truth):,}", loc="left", fontsize=11)
    if size > MOST_NAMED:
        return
    names, font = [plain(str(label)[:20]) for label in scores.labels], 9 if size <= 12 else 7
    axes.set_xticks(
        range(size), names, fontsize=font, rotation=45 * (max(map(len, names)) * size > 60)
    )
    axes.set_yticks(range(size), names, fontsize=font)
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > 0.35 * top else "black"
        axes.text(
            column,
            row,
            str(counts[row, column]),
            ha="center",
            va="center",
            fontsize=font,
            color=colour,
        )

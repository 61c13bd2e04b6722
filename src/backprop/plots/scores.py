"""Figures of a model's scores."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from backprop.core.arrays import Shape
from backprop.core.deferred import Rows
from backprop.metrics import ClassScores, Scores, ValueScores
from backprop.plots.canvas import BLUE, GREY, cell_text, heading, plain, stacked, tidy
from backprop.plots.weights import sheet

MOST_NAMED = 50
MOST_MISTAKES = 60
MOST_TARGETS = 4


def scores_figure(
    scores: Scores, importance: dict[str, float], x: Rows, picture: Shape | None
) -> Figure:
    """The confusion matrix or the residuals; under it, the mistakes or the columns that matter."""
    mistaken = isinstance(scores, ClassScores) and picture is not None and not scores.right.all()
    if isinstance(scores, ClassScores):
        heights = [4.2 if len(scores.labels) <= 6 else 6.2]
        if mistaken:
            heights.append(0.5 + 0.85 * -(-min((~scores.right).sum(), MOST_MISTAKES) // 10))
    else:
        heights = [3.4] * min(len(scores.names), MOST_TARGETS)
    heights += [0.9 + 0.22 * min(len(importance), 15)] * bool(importance)
    figure, panels = stacked(7.5, heights)
    if isinstance(scores, ClassScores):
        confusion(panels[0].subplots(), scores)
        if mistaken and picture:
            _mistakes(panels[1].subplots(), scores, x, picture)
    else:
        for number, panel in enumerate(panels[: min(len(scores.names), MOST_TARGETS)]):
            _residuals(*panel.subplots(1, 2), scores=scores, number=number)
    if importance:
        _importance(panels[-1].subplots(), importance, isinstance(scores, ClassScores))
    return figure


def _residuals(left: Axes, right: Axes, *, scores: ValueScores, number: int) -> None:
    step = len(scores.truth) // 5000 + 1
    truth, predicted = scores.truth[::step, number], scores.predicted[::step, number]
    dots: dict[str, Any] = {
        "marker": ".",
        "lw": 0,
        "color": BLUE,
        "mew": 0,
        "alpha": max(0.8 - len(truth) / 3000, 0.25),
    }
    tidy(left, "true", "predicted", scores.names[number][:40]).plot(truth, predicted, **dots)
    left.axline((truth.mean(), truth.mean()), slope=1, color=GREY, linewidth=1)
    tidy(right, "predicted", "true - predicted", "Residuals").plot(
        predicted, truth - predicted, **dots
    )
    right.axhline(0, color=GREY, linewidth=1)
    for axes in (left, right):
        axes.locator_params(axis="x", nbins=5)


def _importance(axes: Axes, importance: dict[str, float], classes: bool) -> None:
    names, harms = list(importance)[:15], list(importance.values())[:15]
    tidy(axes, "accuracy lost" if classes else "RMSE gained", "", "When one column is shuffled")
    axes.barh(range(len(names)), harms, color=BLUE, tick_label=[plain(name[:30]) for name in names])
    axes.invert_yaxis()
    if classes:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _mistakes(axes: Axes, scores: ClassScores, x: Rows, picture: Shape) -> None:
    wrong = np.flatnonzero(~scores.right)
    rows = wrong[np.argsort(-scores.outputs[wrong].max(axis=1), kind="stable")[:MOST_MISTAKES]]
    tiles = x[rows].reshape(len(rows), -1, *picture[-2:])
    tiles = np.moveaxis((tiles - tiles.min()) / (np.ptp(tiles) or 1), 1, -1)
    names = [*(str(label)[:6] for label in scores.labels), "?"]
    titles = [f"{names[scores.truth[row]]} → {names[scores.predicted[row]]}" for row in rows]
    sheet(
        axes,
        tiles if tiles.shape[-1] == 3 else tiles[..., 0],
        titles,
        columns=10,
        cmap="Greys",
        vmin=0,
        vmax=1,
    )
    some = f"The {len(rows)} surest of " if len(rows) < len(wrong) else ""
    heading(axes, f"{some}{len(wrong):,} mistakes (true → predicted)")


def confusion(axes: Axes, scores: ClassScores) -> None:
    counts, size = scores.confusion, len(scores.labels)
    top = max(counts.max(), 1)
    axes.imshow(counts, cmap="Blues", norm=PowerNorm(0.5, 0, top))
    axes.set(xlabel="predicted", ylabel="true")
    heading(axes, f"{scores.accuracy:.2%} right of {len(scores.truth):,}")
    if size > MOST_NAMED:
        return
    names, font = [plain(str(label)[:20]) for label in scores.labels], 9 if size <= 12 else 7
    axes.set_xticks(
        range(size), names, fontsize=font, rotation=45 * (max(map(len, names)) * size > 60)
    )
    axes.set_yticks(range(size), names, fontsize=font)
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > 0.35 * top else "black"
        cell_text(axes, row, column, str(counts[row, column]), colour, font)

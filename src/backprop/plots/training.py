"""Error curves: of one run, and of a sweep."""

from collections.abc import Sequence
from statistics import median_low
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from backprop.core.history import History
from backprop.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    canvas,
    cell_text,
    colours,
    heading,
    logarithmic,
    stacked,
    tidy,
)
from backprop.settings import spell
from backprop.tasks.trials import Sweep, Trial

MOST_CURVES = 12


def error_curve(history: History, title: str, target: float | None) -> Figure:
    figure = canvas()
    axes = tidy(figure.subplots(), "epoch", "ERMS", title)
    epochs, dots = np.arange(1, history.epochs + 1), "." if history.epochs < 40 else ""
    errors, label, span = history.erms, "training", history.epochs // 100
    if span > 1 and (errors[1:] > 1.1 * errors[:-1]).mean() > 0.1:  # as with fresh noise each epoch
        axes.plot(epochs, errors, color=BLUE, alpha=0.2, linewidth=0.5)
        sums = np.concatenate([[0], np.cumsum(errors)])
        since = np.maximum(epochs - np.minimum(span, epochs // 5 + 1), 0)
        errors, label = (sums[1:] - sums[since]) / (epochs - since), "training (running mean)"
    axes.plot(epochs, errors, color=BLUE, marker=dots, label=label)
    if len(history.validation):
        axes.plot(epochs, history.validation, color=ORANGE, marker=dots, label="validation")
    for epoch, line, colour, label in (
        (history.milestone, errors, GREEN, "all recognised"),
        (history.best_epoch, history.validation, ORANGE, "weights kept"),
    ):
        if epoch:
            axes.plot(epoch, line[epoch - 1], "o", color=colour, label=f"{label}: epoch {epoch}")
    _finish(axes, target)
    return figure


def _finish(axes: Axes, target: float | None, **legend: Any) -> None:
    if target:
        axes.axhline(target, color=GREY, linestyle="--", linewidth=1, label=f"target {target:g}")
    logarithmic(axes)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlim(left=0)
    if axes.lines:  # there are none if every run diverged
        axes.legend(frameon=False, fontsize=9, **legend)


def name_of(trial: Trial, names: Sequence[str]) -> str:
    values = trial.spelled(names or ["hidden"])
    return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)


def bands(axes: Axes, trials: Sequence[Trial], names: Sequence[str], typical: bool = False) -> None:
    """Each setting's median error in the band of all its runs; or one `typical` run, bumps and all."""
    for trial, colour in zip(trials, colours(len(trials)), strict=True):
        runs = [run for run in trial.runs if len(run.curve)]
        if not runs:
            continue
        middle = median_low(run.epochs for run in runs)
        longest = np.union1d(max(runs, key=lambda run: run.epochs).curve_epochs, [middle])
        curves = np.array([np.interp(longest, run.curve_epochs, run.curve) for run in runs])
        axes.fill_between(
            longest, curves.min(axis=0), curves.max(axis=0), color=colour, alpha=0.16, lw=0
        )
        shown = longest <= middle
        line = (longest[shown], np.median(curves, axis=0)[shown])
        if typical:
            line = (trial.typical().curve_epochs, trial.typical().curve)
        axes.plot(*line, color=colour, linewidth=1.4, label=name_of(trial, names))
    _finish(axes, trials[0].settings.target_error, loc="upper left", bbox_to_anchor=(1, 1))


def sweep_figure(sweep: Sweep) -> Figure:
    two = len(sweep.varied) == 2
    figure, panels = stacked(9, [4.3, 4.3] if two else [4.6])
    trials, title = sweep.trials, f"Median and range of {len(sweep.trials[0].runs)} starts"
    if len(trials) > MOST_CURVES:
        spread = np.linspace(0, len(trials) - 1, MOST_CURVES - 1).astype(int)
        trials = [trial for n, trial in enumerate(trials) if n in spread or trial is sweep.winner]
        title += f" ({len(trials)} of {len(sweep.trials)} settings)"
    bands(tidy(panels[0].subplots(), "epoch", "ERMS", title), trials, sweep.varied)
    if two:
        _heat_map(panels[1].subplots(), sweep)
    return figure


def _heat_map(axes: Axes, sweep: Sweep) -> None:
    across, down = (
        list(dict.fromkeys(getattr(t.settings, name) for t in sweep.trials))
        for name in sweep.varied
    )
    values, by_epochs = np.full((len(down), len(across)), np.nan), sweep.judged_by == "converged"
    notes = {}
    for trial in sweep.trials:
        column, row = (
            axis.index(getattr(trial.settings, n))
            for axis, n in zip((across, down), sweep.varied, strict=True)
        )
        value = (trial.epochs or [None])[0] if by_epochs else trial.median(sweep.judged_by)
        values[row, column] = np.nan if value is None else value
        text = "" if value is None else f"{value:.0f}\n" if by_epochs else f"{value:.3g}"
        text += f"{trial.converged:.0%}" * by_epochs
        notes[row, column] = "diverged" if all(run.diverged for run in trial.runs) else text
    axes.set_facecolor("#e8e8e8")
    image = axes.imshow(values, cmap="viridis_r", aspect="auto", origin="lower")
    for (row, column), text in notes.items() if len(notes) <= 160 else ():
        dark = values[row, column] > np.mean(image.get_clim())
        cell_text(axes, row, column, text, "white" if dark else "black", 8)
    for axis, ticks, name in zip(
        (axes.xaxis, axes.yaxis), (across, down), sweep.varied, strict=True
    ):
        step = len(ticks) // 20 + 1
        axis.set_ticks(
            range(0, len(ticks), step),
            ["-" if t is None else spell(name, t) for t in ticks[::step]],
        )
        axis.set_label_text(name)
    measure = "validation ERMS" if sweep.judged_by == "validation" else "ERMS"
    title = (
        "Median epochs to converge, and the share that did" if by_epochs else f"Median {measure}"
    )
    heading(axes, title)
    if np.isfinite(values).any():
        axes.figure.colorbar(image, ax=axes)

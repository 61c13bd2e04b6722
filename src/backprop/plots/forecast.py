"""A series with its forecast, and the backtest's errors by lead."""

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from backprop.plots.canvas import BLUE, GREEN, GREY, ORANGE, canvas, colours, tidy
from backprop.tasks.forecasting import Forecast


def forecast_figure(result: Forecast) -> Figure:
    series, test, ahead = result.series, result.backtest, len(result.prediction)
    figure, stamps = canvas(9, 6.2), series.timeline.stamps
    above, below = figure.subplots(2, height_ratios=(2, 1))
    shown = np.arange(max(len(series) - max(8 * ahead, 60), 0), len(series))
    tidy(above, "", series.name, f"{series.name}, {ahead:,} ahead")
    above.plot(stamps[shown], series.values[shown], color="#333333", linewidth=1.2, label="known")

    # Forecasts that do not overlap, counted back from the latest one that has come true.
    free, label = len(series) - 1, "backtest forecasts"
    for origin, predictions in zip(test.origins[::-1], test.predictions[::-1], strict=True):
        if shown[0] <= origin <= free - ahead:
            style = "-" if ahead > 1 else "."
            steps = slice(origin + 1, origin + 1 + ahead)
            above.plot(stamps[steps], predictions, style, color=ORANGE, linewidth=1, label=label)
            free, label = origin, "_"
    onward, now = stamps[len(series) - 1 :], series.values[-1:]
    line, low, high = (np.append(now, v) for v in (result.prediction, result.low, result.high))
    above.plot(onward, line, color=BLUE, linewidth=1.8, label="forecast")
    band = f"{100 * result.level:.4g}% interval"
    above.fill_between(onward, low, high, color=BLUE, alpha=0.2, linewidth=0, label=band)
    if stamps.dtype.kind == "M":
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        above.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    above.legend(frameon=False, ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.08))

    tidy(
        below, "steps ahead", "mean absolute error", f"Backtest of {len(test.origins):,} forecasts"
    )
    seen = ~np.isnan(test.outcomes).all(axis=0)
    lines = {"this forecast": test.predictions, **test.rivals}
    for (name, predictions), colour in zip(
        lines.items(), [BLUE, GREY, GREEN, *colours(2)], strict=False
    ):
        errors = np.nanmean(np.abs(predictions - test.outcomes)[:, seen], axis=0)
        below.plot(
            1 + np.flatnonzero(seen), errors, ".-" if ahead < 50 else "-", color=colour, label=name
        )
    below.set_ylim(bottom=0)
    below.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(handles=below.get_lines(), frameon=False, loc="outside lower center", ncols=3)
    return figure

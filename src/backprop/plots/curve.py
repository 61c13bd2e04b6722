"""A fitted curve and its points."""

from matplotlib.figure import Figure

from backprop.plots.canvas import BLUE, ORANGE, canvas, tidy
from backprop.tasks.approx import Curve


def curve_figure(curve: Curve, title: str) -> Figure:
    figure, codec = canvas(), curve.model.codec
    axes = tidy(figure.subplots(), next(iter(codec.groups())), codec.names()[0], title)
    axes.plot(
        curve.x,
        curve.y,
        "o",
        color=ORANGE,
        markersize=5 if len(curve.x) < 200 else 1.5,
        label="points",
    )
    axes.plot(*curve.line(), color=BLUE, label=f"network, RMSE {curve.rmse:.3g}")
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure

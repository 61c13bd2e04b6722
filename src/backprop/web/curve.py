"""The Curve panel: a fresh fit for each arrangement of the points."""

import numpy as np

from backprop.core.arrays import Array, as_rows
from backprop.core.history import Progress
from backprop.errors import DataError
from backprop.fitting import Fitting
from backprop.settings import Settings
from backprop.tasks.approx import Curve, prepare
from backprop.web.messages import Message, model_file, settings_of, thinned

OFFERED = ("hidden", "rule", "preset", "seed")
MOST_NEURONS = 30
MOST_POINTS = 200
SIDE = 10  # the board runs from 0 to this, both ways
ACROSS = np.linspace(0, SIDE, 251)
FRAMES = 90  # of a replay, at most


def _settings(asked: Message) -> Settings:
    return settings_of(asked, OFFERED, MOST_NEURONS)


def _prepared(asked: Message) -> tuple[Fitting, Array, Array]:
    points = as_rows("points", asked.get("points", []), (2,), float)
    if not 2 <= len(points) <= MOST_POINTS or points.min() < 0 or points.max() > SIDE:
        raise DataError(
            f"The board takes 2 to {MOST_POINTS} points, with x and y from 0 to {SIDE}. "
            "`backprop approx` takes others."
        )
    return prepare({"x": points[:, 0], "y": points[:, 1]}, _settings(asked))


def _fitted(asked: Message) -> Curve:
    fitting, x, y = _prepared(asked)
    return Curve(fitting.run(), x, y)


def _frame(curve: Curve, inputs: Array, epoch: float) -> Message:
    network = curve.model.network
    return {
        "epoch": epoch,
        "rmse": curve.rmse,
        "line": curve(ACROSS).astype(float).round(4),
        "neurons": network.signals(inputs, [0])[0].T.astype(float).round(3),
        "weights": network.weights[-1][0].copy(),
    }


def fit(asked: Message) -> Message:
    curve = _fitted(asked)
    history, (activation,) = curve.model.histories[0], curve.model.settings.activation or ()
    return _frame(curve, curve.inputs(ACROSS[::5]), history.epochs) | {
        "errors": thinned(history.erms),
        "activation": activation,
        "command": f"{_settings(asked).command('approx', 'points.csv')} -o curve.npz",
    }


def replay(asked: Message) -> Message:
    """The same fit as frames, which lie closest together where the curve changes most: early."""
    fitting, x, y = _prepared(asked)
    curve = Curve(fitting.model([]), x, y)  # its network is the one that is being trained
    inputs = curve.inputs(ACROSS[::5])
    due = set(np.geomspace(1, fitting.recipe.epochs, FRAMES).round())
    frames = [_frame(curve, inputs, 0)]

    def film(now: Progress) -> None:
        if now.epoch in due:
            frames.append(_frame(curve, inputs, now.epoch))

    last = fitting.run(callback=film).histories[0].epochs
    return {"frames": frames + [_frame(curve, inputs, last)] * (frames[-1]["epoch"] != last)}


def model(asked: Message) -> Message:
    return {"file": model_file(_fitted(asked).model)}

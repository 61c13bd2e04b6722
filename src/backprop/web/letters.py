"""The Letters panel. The page names a network by its settings and its epoch.

Training repeats exactly, so that is all it takes to go on, to pause, or to go back in time.
"""

import threading
from collections import OrderedDict
from dataclasses import replace

from backprop.core import checks
from backprop.core.arrays import as_rows
from backprop.core.training import trace
from backprop.errors import DataError
from backprop.fitting import Fitting
from backprop.letters import alphabet
from backprop.model import Model
from backprop.settings import Settings
from backprop.tasks.morph import morph_table
from backprop.web.messages import Message, model_file, settings_of, thinned

OFFERED = ("hidden", "eta", "alpha", "beta", "seed")
MOST_NEURONS = 20
MOST_EPOCHS = 5000  # what `backprop train` allows the letters by default
MOST_KEPT = 600  # networks, of about 60 kB each: a few whole runs as the page paces them

_kept: OrderedDict[tuple[str, int], Model] = OrderedDict()  # by the command and the epoch
_keeping = threading.Lock()


def setup() -> Message:
    glyphs, usual = alphabet(), Fitting.of(None, Settings()).settings
    return {
        "labels": glyphs.labels,
        "pixels": glyphs.x,
        "most_epochs": MOST_EPOCHS,
        "target_error": usual.target_error,
    }


def trained(asked: Message) -> Model:
    """The network after that epoch, trained on from the nearest one that is still kept."""
    settings, epoch = _settings(asked), checks.whole("epoch", asked.get("epoch"), 0, MOST_EPOCHS)
    name = settings.command()
    with _keeping:
        done = max((n for known, n in _kept if n <= epoch and known == name), default=0)
        found = _kept.get((name, done))
    if found and (done == epoch or (found.history and found.history.converged)):
        return found
    if epoch:
        more = replace(settings, epochs=epoch)
        found = Fitting.of(None, more, found if done else None).run()
    else:
        found = Fitting.of(None, settings).model([])
    with _keeping:
        _kept[name, _epochs(found)] = found
        if len(_kept) > MOST_KEPT:
            _kept.popitem(last=False)
    return found


def _settings(asked: Message) -> Settings:
    return settings_of(asked, OFFERED, MOST_NEURONS)


def _epochs(model: Model) -> int:
    return model.history.epochs if model.history else 0


def run(asked: Message) -> Message:
    """All that the panel shows of a network, in one answer so that it is drawn once."""
    model = trained(asked)
    history, epoch = model.history, _epochs(model)
    converged = bool(history and history.converged)
    ended = converged or epoch == MOST_EPOCHS
    settings = replace(_settings(asked), epochs=None if ended else epoch)
    return {
        "epoch": epoch,
        "converged": converged,
        "ended": ended,
        "errors": thinned(history.erms if history else []),
        "recognised": model.evaluate().summary()["right"],
        "milestone": history and history.milestone,
        "weights": [weights.round(4) for weights in model.network.weights],
        "look": _look(model, asked),
        "morph": _morph(model, asked),
        "command": f"{settings.command('train')} -o letters.npz" if epoch else None,
    }


def look(asked: Message) -> Message:
    return _look(trained(asked), asked)


def _look(model: Model, asked: Message) -> Message:
    """Each neuron's part in one training step on these pixels, toward the `target` letter."""
    glyphs = alphabet()
    x = as_rows("pixels", [asked.get("pixels", [])], model.network.shapes[0], float)
    if x.min() < 0 or x.max() > 1:
        raise DataError("A pixel must be between 0 and 1.")
    t = glyphs.patterns()[1][glyphs.find(asked.get("target", ""))]
    step = trace(model.network, x, t, eta=model.settings.eta, engine="numpy")
    layers = [
        {
            "sums": layer.sums[0],
            "outputs": layer.outputs[0],
            "deltas": layer.deltas[0],
            "biases": layer.weights[:, -1],
        }
        for layer in step.layers
    ]
    return {"layers": layers, "ranking": (-step.layers[-1].outputs[0]).argsort(kind="stable")}


def _morph(model: Model, asked: Message) -> Message:
    table = morph_table(model, asked.get("from", ""), asked.get("to", ""))
    frames, glyphs = table.frames.reshape(len(table.frames), -1), alphabet()
    stops = glyphs.x[[glyphs.find(stop) for stop in table.stops]]
    return {
        "stops": table.stops,
        "frames": frames,
        "nearest": [
            table.stops[n] for n in abs(frames[:, None] - stops).sum(axis=2).argmin(axis=1)
        ],
        "outputs": {table.labels[n]: table.outputs[:, n].round(4) for n in table.responding},
    }


def model(asked: Message) -> Message:
    return {"file": model_file(trained(asked))}

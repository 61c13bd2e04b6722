"""`train`: check what was asked, run it, and say how it went."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from backprop.core import checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, as_rows
from backprop.core.deferred import Deferred, Rows
from backprop.core.feed import Arrange, Distort
from backprop.core.history import DivergedError, History, Interrupted, Progress
from backprop.core.network import Network
from backprop.core.recipe import Recipe
from backprop.core.rules import RULES
from backprop.core.run import Job
from backprop.core.trace import Inspector, Trace
from backprop.core.watchdog import supervise
from backprop.errors import DataError, SettingError


def train(
    network: Network,
    x: ArrayLike | Deferred,
    t: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    validation: Sequence[Any] | None = None,
    distort: Distort | None = None,
    arrange: Arrange | None = None,
    callback: Callable[[Progress], object] | None = None,
    every: int | None = 1,
    milestone: Callable[[Network], bool] | None = None,
    inspector: Inspector | None = None,
    resume: History | None = None,
    **settings: Any,
) -> History:
    """Train `network` in place on inputs `x` and targets `t`, a row per pattern.

    Args:
        settings: rule="momentum", eta=0.2, alpha=0.6, epochs=1000, batch_size=1,
            target_error=None, shuffle=True, loss, schedule, weight_decay, lasso,
            retention, repeat, restarts, seed and engine.
        weights: how much each pattern counts, in learning and in ERMS.
        validation: (x, t) or (x, t, weights), scored after each epoch. The network is left as
            it was when it scored best.
        distort: alters the rows of x afresh each time they are presented.
        arrange: gives each epoch's order of rows, in place of a plain shuffle.
        callback: is given the `Progress` every `every` epochs, and may return True to stop.
            With `every=None` it is called whenever that costs no speed.
        milestone: a test of the network, made after each epoch until it first holds.
        inspector: is given traces of single updates. Uses the NumPy engine.
        resume: the history of an earlier run to go on from. `epochs` counts both runs.

    Raises:
        DivergedError, Interrupted: each with the `history` so far.
    """
    known = [field.name for field in fields(Recipe)]
    if unknown := settings.keys() - known:
        raise SettingError(f"Unknown setting {min(unknown)!r}. Choose from: {', '.join(known)}.")
    recipe = Recipe(**settings)
    rows, t = _patterns(network, "", x, t, weights)
    recipe = recipe.suited_to(network, len(t))
    _check_reach(network, t[:, : network.sizes[-1]], recipe)
    if not np.isfinite(network.parameters).all():
        raise DataError("The network's weights hold NaN or infinity, so it cannot be trained.")
    held_out = None if validation is None else _patterns(network, "validation ", *validation)
    every = None if every is None else checks.whole("every", every)
    job = Job(
        network, rows, t, recipe, held_out, distort, arrange, callback, every, milestone, inspector
    )
    if resume:
        _check_resumable(job, resume)
    history = supervise(job, resume)
    if history.ending in {"diverged", "interrupted"}:
        error = Interrupted() if history.ending == "interrupted" else _divergence(recipe)
        error.history = history
        raise error
    return history


def trace(network: Network, x: ArrayLike, t: ArrayLike, **settings: Any) -> Trace:
    """Every value of one training step on the pattern `x` with target `t`, made on a copy."""
    traces: list[Trace] = []
    rows: Any = [np.reshape(x, (1, -1)), np.reshape(t, (1, -1))]
    train(network.copy(), *rows, epochs=1, inspector=Inspector(traces.append), **settings)
    return traces[0]


def _patterns(
    network: Network, role: str, x: Any, t: Any, weights: Any = None
) -> tuple[Rows, Array]:
    x = x.made_if_small() if isinstance(x, Deferred) else x
    if not isinstance(x, Deferred):
        x = as_rows(f"{role}x", x, network.shapes[0], network.dtype)
    t = as_rows(f"{role}t", t, network.shapes[-1], network.dtype)
    if len(x) != len(t) or not len(x):
        raise DataError(
            f"{role}x has {len(x)} rows and t has {len(t)}; each needs one per pattern."
        )
    if weights is not None:
        weights = as_rows(f"{role}weights", weights, (1,), np.float64)
        if len(weights) != len(t) or weights.min() < 0 or not weights.any():
            raise DataError(
                f"{role}weights must be one per pattern, none negative and not all zero."
            )
        t = np.hstack([t, np.sqrt(weights / weights.mean())], dtype=t.dtype)
    return x, t


def _check_reach(network: Network, t: Array, recipe: Recipe) -> None:
    name = network.output.activation
    low, high = ACTIVATIONS[name].low, ACTIVATIONS[name].high
    if t.min() < low or t.max() > high:
        message = (
            f"The targets run from {t.min():g} to {t.max():g}, but {name} outputs stay within "
            f"{low:g} to {high:g}. Scale the targets or use linear outputs."
        )
        if recipe.loss == "cross-entropy":
            raise DataError(message)
        warnings.warn(message, stacklevel=3)
    if (
        name == "softmax"
        and recipe.loss == "cross-entropy"
        and np.abs(t.sum(axis=1) - 1).max() > 1e-3
    ):
        raise DataError("Softmax outputs sum to 1, so each row of targets must too.")


def _check_resumable(job: Job, resume: History) -> None:
    shape = (len(RULES[job.recipe.rule].memory(0)), job.network.parameters.size)
    if resume.checkpoint.memory.shape != shape:
        raise SettingError("That history comes from another network or another rule.")
    if resume.epochs and bool(job.validation) != bool(len(resume.validation)):
        raise SettingError("A resumed run needs the validation set that it began with, or none.")


def _divergence(recipe: Recipe) -> DivergedError:
    lower = f"eta (it was {recipe.eta or 0:g})" + (
        f" or alpha ({recipe.alpha:g})" if recipe.alpha else ""
    )
    return DivergedError(f"Training diverged: the error grew without bound. Try a smaller {lower}.")

"""Choosing between NumPy and compiled code, and making the training loop ready on either."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array, require_memory
from backprop.core.compiled import can_compile
from backprop.core.epochs import Step, run_epochs
from backprop.core.marquardt import MarquardtStep
from backprop.core.network import Network
from backprop.core.recipe import Recipe
from backprop.core.rules import RULES
from backprop.core.split import SplitStep, splits
from backprop.core.steps import Learner, NumpyStep, Plan
from backprop.core.trace import InspectedStep, Inspector
from backprop.errors import MissingExtraError, SettingError

SMALL = 10_000_000  # weights; past this, BLAS is faster than the compiled products


class Engine(NamedTuple):
    name: str
    run: Callable[..., tuple[int, int]]  # `run_epochs` with its two steps filled in
    settled: Callable[[], bool] = lambda: False  # no step can lower the error any further


def make_engine(learner: Learner, rows: int, inspector: Inspector | None) -> Engine:
    network, recipe = learner.network, learner.recipe
    batch, count = recipe.batch(rows), network.parameters.size
    sizes = [size for size in (batch, rows % batch) if size]
    require_memory(
        network.dtype.itemsize
        * (count * (3 + 3 * len(learner.state)) + 4 * sum(sizes) * sum(network.sizes)),
        f"Training {count:,} weights on batches of {batch:,}",
        "Use fewer neurons or a smaller batch.",
    )
    if compiles(network, recipe, batch, inspector):
        from backprop.core.compiled.engine import CompiledEngine

        return Engine("compiled", CompiledEngine(learner, sizes).run)
    steps: Sequence[Step]
    if recipe.rule == "lm":
        step = MarquardtStep(learner, rows, inspector)
        return Engine("numpy", partial(run_epochs, step, step), lambda: step.settled)
    if inspector:
        steps = [
            InspectedStep(Plan(learner, size, keep_sums=True), network, inspector) for size in sizes
        ]
    else:
        steps = [
            SplitStep(learner, n) if splits(network, n) else NumpyStep(Plan(learner, n))
            for n in sizes
        ]
    return Engine("numpy", partial(_run_numpy, steps, learner.state[1:]))


def _run_numpy(steps: Sequence[Step], memory: Sequence[Array], *arguments: Any) -> tuple[int, int]:
    done = run_epochs(steps[0], steps[-1], *arguments)
    for array in memory:  # one that only decays ends in subnormal numbers, which are slow
        array[np.abs(array) < np.finfo(array.dtype).tiny] = 0
    return done


def compiles(
    network: Network, recipe: Recipe, batch: int, inspector: Inspector | None = None
) -> bool:
    possible = inspector is None and network.dense and RULES[recipe.rule].formula is not None
    if recipe.engine == "compiled":
        if not possible:
            raise SettingError(
                "The compiled engine runs only dense networks, not the lm rule, and keeps no trace."
            )
        if not can_compile(network.dtype):
            raise MissingExtraError("The compiled engine", "numba")
        return True
    small = network.parameters.size <= SMALL or batch < 32
    return recipe.engine == "auto" and possible and small and can_compile(network.dtype)

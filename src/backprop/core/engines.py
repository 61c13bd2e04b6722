"""Choosing between NumPy and compiled code, and making the training loop ready on either."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from backprop.core.arrays import Array, require_memory
from backprop.core.epochs import run_epochs
from backprop.core.layers import Dense
from backprop.core.network import Network
from backprop.core.recipe import Recipe
from backprop.core.steps import NumpyStep, Plan
from backprop.core.trace import InspectedStep, Inspector
from backprop.errors import MissingExtraError, SettingError

SMALL = 4_000_000  # weights x batch; past this, BLAS on all cores is faster than compiled loops


class Engine(NamedTuple):
    name: str
    run: Callable[..., tuple[int, int]]  # `run_epochs` with its two steps filled in


def make_engine(
    network: Network, recipe: Recipe, memory: Array, rows: int, inspector: Inspector | None
) -> Engine:
    batch, count = recipe.batch(rows), network.parameters.size
    sizes = [size for size in (batch, rows % batch) if size]
    require_memory(
        network.dtype.itemsize
        * (count * (6 + 3 * len(memory)) + 4 * sum(sizes) * sum(network.sizes)),
        f"Training {count:,} weights on batches of {batch:,}",
        "Use fewer neurons or a smaller batch.",
    )
    state = [network.parameters, *memory]
    if compiles(network, recipe, batch, inspector):
        from backprop.core.compiled.engine import CompiledEngine

        return Engine("compiled", CompiledEngine(network, recipe, state, sizes).run)
    plans = [Plan(network, recipe, state, size, keep_sums=bool(inspector)) for size in sizes]
    steps = [
        InspectedStep(plan, network, inspector) if inspector else NumpyStep(plan) for plan in plans
    ]
    return Engine("numpy", partial(run_epochs, steps[0], steps[-1]))


def compiles(
    network: Network, recipe: Recipe, batch: int, inspector: Inspector | None = None
) -> bool:
    possible = inspector is None and all(isinstance(layer, Dense) for layer in network.layers)
    if recipe.engine == "compiled":
        if not possible:
            raise SettingError("The compiled engine runs only dense networks, and keeps no trace.")
        if not has_numba():
            raise MissingExtraError("The compiled engine", "numba")
        return True
    small = network.parameters.size * batch <= SMALL
    return recipe.engine == "auto" and possible and small and has_numba()


def has_numba() -> bool:
    try:
        return not import_module("numba").config.DISABLE_JIT
    except ImportError:
        return False

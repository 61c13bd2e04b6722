"""A training step as a list of operations, and the NumPy engine that runs the list."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array, as_rows, zeros
from backprop.core.losses import LOSSES
from backprop.core.network import Network
from backprop.core.operations import Apply, Call, Operation, bind
from backprop.core.passes import Passes
from backprop.core.recipe import Recipe
from backprop.core.rules import RULES

PIECE = 40_000  # weights that a rule takes at a time, so that its dozen passes stay in the cache


@dataclass(frozen=True)
class Learner:
    """What all the steps of one run share."""

    network: Network
    recipe: Recipe
    state: Sequence[Array]  # the flat weights to change, then the rule's memory
    weighted: bool = False  # t has one more column: the root of each pattern's weight
    lanes: int = 1


class Plan:
    """Forward, compare; backward, update: one step on `batch` patterns, for either engine."""

    def __init__(
        self,
        learner: Learner,
        batch: int,
        keep_sums: bool = False,
        share: tuple[int, int] | None = None,
    ) -> None:
        """With `share`, (start, whole), the patterns are one part of a larger batch."""
        network, recipe, lanes = learner.network, learner.recipe, learner.lanes
        rule, (w, *memory), (start, whole) = RULES[recipe.rule], learner.state, share or (0, batch)
        self.dw = zeros(w.shape, w.dtype)
        self.dials = zeros((2,), w.dtype)
        self.eta, self.clock = self.dials[0, ...], self.dials[1, ...]
        self.passes = passes = Passes(
            network.layers, network.shapes, network.split(w, lanes), batch, lanes, keep_sums
        )
        gradients = network.split(self.dw, lanes)
        passes.for_training(gradients, self.clock, learner.weighted, recipe.seed, start)
        self.forward: list[Operation] = [*passes.forward(), *passes.compare()]
        self.backward = list(passes.backward(LOSSES[recipe.loss or "squared"], rule.exact, whole))
        numbers: dict[str, Array | float] = {"eta": self.eta, "clock": self.clock}
        numbers |= {"alpha": recipe.alpha or 0.0, "decay": recipe.weight_decay}
        numbers |= {"lasso": recipe.lasso, "fade": math.log(recipe.retention or 0.999)}
        self.update: Apply | None = None
        if rule.formula:
            self.update = Apply((w, *memory), rule.formula, w, self.dw, *memory, **numbers)


class NumpyStep:
    """Runs a plan as a row of NumPy calls."""

    def __init__(self, plan: Plan, bind: Callable[[list[Operation]], list[Call]] = bind) -> None:
        self.plan, self.batch = plan, plan.passes.batch
        updates = [plan.update.part(part) for part in pieces(plan.dw.size)] if plan.update else []
        self._forward, self._learn = bind(plan.forward), bind([*plan.backward, *updates])
        self._x, self._t, self._dials = plan.passes.x.T, plan.passes.t.T, plan.dials
        self._miss = plan.passes.miss.reshape(-1)

    def forward(self, x: Array, t: Array, order: Array, start: int, clock: int) -> float:
        rows = order[start] if self.batch == 1 else order[start : start + self.batch]
        self._x[...], self._t[...], self._dials[1] = x[rows], t[rows], clock
        for call in self._forward:
            call()
        return float(self._miss.dot(self._miss))

    def learn(self, eta: float) -> None:
        self._dials[0] = eta
        for call in self._learn:
            call()


def pieces(count: int, most: int = PIECE, multiple: int = 1) -> list[slice]:
    """`count` places in nearly equal slices of `most` or fewer."""
    parts = math.ceil(count / most / multiple) * multiple
    size = math.ceil(count / parts)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def gradient(network: Network, x: Array, t: Array, loss: str | None = None) -> Array:
    """The loss's exact gradient over these patterns, laid out like `network.parameters`."""
    x = as_rows("x", x, network.shapes[0], network.dtype)
    t = as_rows("t", t, network.shapes[-1], network.dtype)
    recipe = Recipe(rule="adam", loss=loss).suited_to(network, len(x))
    plan = Plan(Learner(network, recipe, [network.parameters] * 3), len(x))
    plan.passes.x[...], plan.passes.t[...] = x.T, t.T
    with np.errstate(all="ignore"):
        for call in bind([*plan.forward, *plan.backward]):
            call()
    return plan.dw

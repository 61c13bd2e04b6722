"""A large NumPy step, with the batch split among threads.

Much of such a step is copying and formulas, which BLAS's own threads cannot help with. The split
depends on the network and the batch alone, so the result does not depend on the number of cores.
"""

from collections.abc import Callable
from functools import partial

from backprop.core import threads
from backprop.core.arrays import LINE, Array
from backprop.core.compiled import can_compile
from backprop.core.formulas import Formula
from backprop.core.network import Network
from backprop.core.operations import Apply, Call, Operation, bind
from backprop.core.steps import PIECE, Learner, NumpyStep, Plan, pieces

SHARE = 64  # patterns
WORTH = 5_000_000  # multiplications in a batch's forward pass


@Formula
def total(a: Array, b: Array) -> Array:
    return a + b


def splits(network: Network, batch: int) -> bool:
    return batch >= 32 and network.work * batch >= WORTH


class SplitStep:
    def __init__(self, learner: Learner, batch: int) -> None:
        # Each share has a gradient of its own to add up, which costs a dense layer the most.
        dense = learner.network.dense
        self.batch = batch
        self._shares = pieces(batch, max(SHARE * (4 if dense else 1), batch // 16), 2)
        self._plans = [
            Plan(learner, s.stop - s.start, share=(s.start, batch)) for s in self._shares
        ]
        first, *others = self._plans
        update, first.update = first.update, None
        assert update is not None
        for plan in others:
            plan.update = None
        binder: Callable[[list[Operation]], list[Call]] = bind
        if learner.recipe.engine == "auto" and not dense and can_compile(first.dw.dtype):
            from backprop.core.compiled.borrowing import bind_to_kernels

            binder = partial(bind_to_kernels, dtype=first.dw.dtype)
        self._steps = [NumpyStep(plan, binder) for plan in self._plans]
        self._errors = [0.0] * len(self._steps)
        self._updates = []
        # Cut on whole vectors, since a kernel rewrites all of the last one that it touches.
        for lines in pieces(-(-first.dw.size // LINE), PIECE // LINE, 2):
            part = slice(lines.start * LINE, lines.stop * LINE)
            sums = [Apply(first.dw[part], total, first.dw[part], plan.dw[part]) for plan in others]
            self._updates.append(partial(_call_all, binder([*sums, update.part(part)])))
        self._crew = threads.Crew(min(threads.allowed(), len(self._steps)))

    def forward(self, x: Array, t: Array, order: Array, start: int, clock: int) -> float:
        """Each thread goes straight on to its backward pass, while its signals are in its cache."""

        def both_passes(n: int) -> None:
            self._errors[n] = self._steps[n].forward(
                x, t, order, start + self._shares[n].start, clock
            )
            self._steps[n].learn(0)

        self._crew.do([partial(both_passes, n) for n in range(len(self._steps))])
        return sum(self._errors)

    def learn(self, eta: float) -> None:
        self._plans[0].eta[...] = eta
        self._crew.do(self._updates)


def _call_all(calls: list[Call]) -> None:
    for call in calls:
        call()

"""The one training loop. Python runs it for the NumPy engine, and Numba compiles it as it stands."""

from typing import Protocol

from backprop.core.arrays import Array


class Step(Protocol):
    """One update of the weights on `batch` patterns, in two halves."""

    @property
    def batch(self) -> int: ...

    def forward(self, x: Array, t: Array, order: Array, start: int, clock: int) -> float:
        """Present the patterns `order[start:start + batch]`; return their sum of squared errors.

        `clock` is the number of the update under way, from 1.
        """

    def learn(self, eta: float) -> None:
        """Pass those errors back and change the weights."""


def run_epochs(
    full: Step,
    last: Step,  # for the smaller batch that may end an epoch
    x: Array,  # (patterns, inputs)
    t: Array,  # (patterns, outputs), and perhaps a column for the patterns' weights
    order: Array,  # the rows to present, epoch after epoch
    etas: Array,  # (epochs + 1,): eta glides from each value to the next
    squared: Array,  # (epochs,): receives each epoch's sum of squared errors
    clock: int,
    repeat: int,
    low: float,
    high: float,
    goal: float,
) -> tuple[int, int]:
    """Train until an epoch's squared error a pattern leaves low..high. Return epochs and clock.

    A batch is repeated up to `repeat` times, while its own error a pattern is `goal` or more.
    """
    rows = len(order) // len(squared)
    for epoch in range(len(squared)):
        total = 0.0
        eta, glide = float(etas[epoch]), float(etas[epoch + 1] - etas[epoch]) / rows
        for start in range(0, rows, full.batch):
            step = full if start + full.batch <= rows else last
            for again in range(repeat):
                error = step.forward(x, t, order, epoch * rows + start, clock + 1)
                if again == 0:
                    total += error
                elif error < goal * step.batch:
                    break
                clock += 1
                step.learn(eta + glide * start)
        squared[epoch] = total
        if not low <= total / rows <= high:  # NaN ends up here too
            return epoch + 1, clock
    return len(squared), clock

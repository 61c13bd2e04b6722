"""What training makes small. Each loss sums over outputs and averages over patterns.

Both start the backward pass from y - t. Squared error then goes through the output's slope.
Cross-entropy's own derivative cancels that slope exactly, so a neuron that is sure and wrong
still learns.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array
from backprop.core.formulas import Formula


@dataclass(frozen=True)
class Loss:
    value: Callable[[Array, Array, str], float]
    cancels: tuple[str, ...] = ()  # the output activations it needs, whose slope it cancels


@Formula
def miss(y: Array, t: Array) -> Array:
    return y - t


@Formula
def weigh(miss: Array, *, root: Array) -> Array:
    """By the square root of each pattern's weight: once for the error, and again for its gradient."""
    return miss * root


def squared_error(y: Array, t: Array, activation: str) -> float:
    return float(np.sum((t - y) ** 2) / 2 / len(y))


def cross_entropy(y: Array, t: Array, activation: str) -> float:
    if activation == "sigmoid":  # each output is its own yes-or-no question
        y, t = np.hstack([y, 1 - y]), np.hstack([t, 1 - t])
    return float(-np.sum(t * np.log(np.maximum(y, np.finfo(y.dtype).tiny))) / len(y))


def erms(y: Array, t: Array) -> float:
    """Chyliński's measure of error (listing 6), which is reported whatever the loss.

    A last column of t beyond y's holds the roots of the patterns' weights.
    """
    misses = y - t if y.shape == t.shape else (y - t[:, :-1]) * t[:, -1:]
    return float(np.sqrt(np.mean(np.square(misses), dtype=np.float64)))


LOSSES: dict[str, Loss] = {
    "squared": Loss(squared_error),
    "cross-entropy": Loss(cross_entropy, cancels=("sigmoid", "softmax")),
}

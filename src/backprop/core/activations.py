"""Activation functions: a neuron's output y = f(beta * z), and the slope f' worked out from y."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backprop.core.arrays import Array, zeros
from backprop.core.formulas import Formula
from backprop.core.operations import Apply, Operation, Reduce


@dataclass
class Activation:
    """A function of one neuron's sum, with its slope and the range of its outputs."""

    function: Callable[[Any], Any]
    slope: Callable[[Any], Any]
    low: float = 0.0
    high: float = 1.0
    spread: float = 1.0  # widens the starting weights, to make up for a shallow slope
    formula: Formula = field(init=False, repr=False)  # from z and beta to y
    _delta: Formula = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.formula = Formula(lambda z, *, beta: self.function(beta * z))
        self._delta = Formula(lambda dy, y, *, gain: dy * self.slope(y) * gain)

    def forward(self, y: Array, z: Array, beta: float) -> Iterator[Operation]:
        yield Apply(y, self.formula, z, beta=beta)

    def backward(self, delta: Array, dy: Array, y: Array, gain: float) -> Iterator[Operation]:
        """The chain rule through f. `gain` is beta for the exact gradient."""
        yield Apply(delta, self._delta, dy, y, gain=gain)


class Softmax(Activation):
    """Outputs that sum to 1. Each depends on its whole layer, so both passes need a total."""

    def __post_init__(self) -> None:
        # Taking away the largest sum changes no output and keeps exp from overflowing.
        self.formula = Formula(lambda z, *, largest, beta: self.function(beta * (z - largest)))
        self._share = Formula(lambda y, *, total: y * (1 / total))
        self._weigh = Formula(lambda dy, y: dy * y)
        self._delta = Formula(lambda dy_y, y, *, total, gain: (dy_y - y * total) * gain)

    def forward(self, y: Array, z: Array, beta: float) -> Iterator[Operation]:
        largest, total = zeros((2, 1, y.shape[1]), y.dtype)
        yield Reduce(largest, np.maximum, z)
        yield Apply(y, self.formula, z, largest=largest, beta=beta)
        yield Reduce(total, np.add, y)
        yield Apply(y, self._share, y, total=total)

    def backward(self, delta: Array, dy: Array, y: Array, gain: float) -> Iterator[Operation]:
        total = zeros((1, y.shape[1]), y.dtype)
        yield Apply(delta, self._weigh, dy, y)
        yield Reduce(total, np.add, delta)
        yield Apply(delta, self._delta, delta, y, total=total, gain=gain)


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def sigmoid_slope(y: Any) -> Any:
    return y * (1 - y)


# Chyliński cuts the sine to [1.5 pi, 2.5 pi] and the cosine to [pi, 2 pi], scaled to 0..1.
# Each arc is centred on z = 0 here, where training starts, so the two are the same curve.
def sine(z: Any) -> Any:
    return (1 + np.sin(_half_turn(z))) / 2


def cosine(z: Any) -> Any:
    return (1 + np.cos(_half_turn(z) - math.pi / 2)) / 2


def arc_slope(y: Any) -> Any:
    return np.sqrt(y * (1 - y))


def _half_turn(z: Any) -> Any:
    return np.minimum(np.maximum(z, -math.pi / 2), math.pi / 2)


ACTIVATIONS: dict[str, Activation] = {
    "sigmoid": Activation(sigmoid, sigmoid_slope, spread=2),
    "bipolar-sigmoid": Activation(
        lambda z: 2 * sigmoid(z) - 1, lambda y: (1 - y * y) / 2, low=-1, spread=2
    ),
    "tanh": Activation(np.tanh, lambda y: 1 - y * y, low=-1),
    "unipolar-tanh": Activation(lambda z: (np.tanh(z) + 1) / 2, lambda y: 2 * y * (1 - y)),
    "sine": Activation(sine, arc_slope),
    "cosine": Activation(cosine, arc_slope),
    "linear": Activation(lambda z: z, lambda y: 1, low=-math.inf, high=math.inf),
    "relu": Activation(lambda z: np.maximum(z, 0), lambda y: y > 0, high=math.inf),
    "softmax": Softmax(np.exp, sigmoid_slope),
    # The step's true slope is 0, which teaches nothing. Taking it as 1 is Rosenblatt's perceptron
    # rule, which holds for an output layer only; `Recipe` refuses a hidden one.
    "step": Activation(lambda z: z > 0, lambda y: 1),
}

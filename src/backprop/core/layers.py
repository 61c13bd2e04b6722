"""A layer passes signals forward and errors back. It holds no weights and no signals itself.

Inside the engine a pattern is a column, so the sums are the textbook's W @ x. The bias is the
last column of W: a weight on a constant 1, which is the last row of x.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from backprop.core import checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, Shape
from backprop.core.operations import Operation, Product


@dataclass
class Signals:
    """One layer's buffers. A name that starts with d is the error's gradient for that buffer."""

    shape: Shape  # of one pattern coming in
    allocate: Callable[[int, int], Array]
    w: Array  # (neurons, inputs + 1)
    x: Array  # (inputs + 1, batch)
    z: Array  # (neurons, batch): the weighted sums
    y: Array  # (neurons, batch): the outputs
    saved: list[Any] = field(default_factory=list)  # what `forward` leaves for `backward`
    # These are there only in training.
    clock: Array | None = None  # the number of the update under way
    seed: tuple[int, ...] = ()
    first: int = 0  # where these patterns start in their batch, if it is split
    dw: Array = field(init=False)
    dx: Array | None = None  # (inputs, batch); the first layer has nobody to pass it to
    dy: Array = field(init=False)
    delta: Array = field(init=False)  # dz: the article's E, with the opposite sign


class Layer:
    """What every kind of layer can do. The defaults suit one that has no weights."""

    kind: ClassVar[str]
    compiles: ClassVar[bool] = False  # its operations are all of the compiled engine's kinds

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def forward(self, s: Signals) -> Iterator[Operation]:
        """From x to y."""
        raise NotImplementedError

    def backward(self, s: Signals) -> Iterator[Operation]:
        """From delta to dw and dx."""
        raise NotImplementedError


@dataclass(frozen=True)
class Neurons(Layer):
    """A layer with weights: `size` neurons, each with the output f(beta * sum)."""

    size: int
    activation: str = field(default="sigmoid", kw_only=True)
    beta: float = field(default=1.0, kw_only=True)
    bias: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        vars(self).update(
            size=checks.whole("The number of neurons in a layer", self.size),
            activation=checks.choice("activation", self.activation, ACTIVATIONS),
            beta=checks.positive("beta", self.beta),
            bias=bool(self.bias),
        )

    def fan_in(self, shape: Shape) -> int:
        """How many inputs one neuron has."""
        return math.prod(shape)


@dataclass(frozen=True)
class Dense(Neurons):
    """Every neuron is connected to every input."""

    kind = "dense"
    compiles = True

    def output_shape(self, shape: Shape) -> Shape:
        return (self.size,)

    def forward(self, s: Signals) -> Iterator[Operation]:
        yield Product(s.z, s.w, s.x[: s.w.shape[1]])
        yield from ACTIVATIONS[self.activation].forward(s.y, s.z, self.beta)

    def backward(self, s: Signals) -> Iterator[Operation]:
        if s.dx is not None:
            yield Product(s.dx, s.w[:, : len(s.dx)].T, s.delta)
        yield Product(s.dw, s.delta, s.x[: s.w.shape[1]].T)

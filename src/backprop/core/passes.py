"""Backpropagation itself: the buffers for one batch size, and the two passes through the layers."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, Shape, matrix
from backprop.core.layers import Layer, Neurons, Signals
from backprop.core.losses import Loss, miss, weigh
from backprop.core.operations import Apply, Operation


class Passes:
    """A network wired up for `batch` patterns at a time. Fill `x`, run `forward`, read `y`."""

    def __init__(
        self,
        layers: Sequence[Layer],
        shapes: Sequence[Shape],
        matrices: Sequence[Array],
        batch: int,
        lanes: int = 1,
        keep_sums: bool = False,
    ) -> None:
        """Outputs overwrite sums, which spares the cache, unless `keep_sums` is set."""
        self.layers, self.batch, self.keep_sums = layers, batch, keep_sums
        self.allocate = partial(matrix, dtype=matrices[0].dtype, lanes=lanes)
        flows = [self.allocate(math.prod(shape) + 1, batch) for shape in shapes]
        for flow in flows:
            flow[-1] = 1  # the constant that the biases weigh
        self.signals = []
        for shape, w, x, above in zip(shapes, matrices, flows, flows[1:], strict=False):
            y = above[:-1]
            self.signals.append(Signals(shape, self.allocate, w, x, self._beside(y), y))
        self.x, self.y = flows[0][:-1], self.signals[-1].y

    def _beside(self, array: Array) -> Array:
        return self.allocate(*array.shape) if self.keep_sums else array

    def forward(self) -> Iterator[Operation]:
        for layer, signals in zip(self.layers, self.signals, strict=True):
            yield from layer.forward(signals)

    def for_training(
        self, gradients: Sequence[Array], clock: Array, weighted: bool, seed: int, first: int
    ) -> None:
        """Add the buffers of the backward pass. One layer's dx is the dy of the layer below."""
        dx = None
        for number, (s, dw) in enumerate(zip(self.signals, gradients, strict=True)):
            s.clock, s.seed, s.first = clock, (seed, number), first
            s.dw, s.dx, s.dy = dw, dx, self.allocate(*s.y.shape)
            s.delta = self._beside(s.dy)
            dx = s.dy if dw.size or dx is not None else None  # nothing below has weights to learn
        self.t = self.allocate(len(self.y) + weighted, self.batch)
        self.miss = self.signals[-1].dy

    def _weigh(self) -> Iterator[Operation]:
        if len(self.t) > len(self.y):
            yield Apply(self.miss, weigh, self.miss, root=self.t[-1:])

    def compare(self) -> Iterator[Operation]:
        yield Apply(self.miss, miss, self.y, self.t[: len(self.y)])
        yield from self._weigh()

    def backward(self, loss: Loss, exact: bool, patterns: int) -> Iterator[Operation]:
        """From `miss` to every layer's dw, divided by `patterns`.

        Unless `exact`, beta is left out of the slopes.
        """
        yield from self._weigh()
        for layer, s in reversed(list(zip(self.layers, self.signals, strict=True))):
            if isinstance(layer, Neurons):
                activation, gain = layer.activation, layer.beta if exact else 1.0
                if s is self.signals[-1]:
                    activation = "linear" if loss.cancels else activation
                    gain /= patterns
                yield from ACTIVATIONS[activation].backward(s.delta, s.dy, s.y, gain)
            yield from layer.backward(s)

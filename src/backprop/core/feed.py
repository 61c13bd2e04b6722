"""Which patterns a run sees, and when.

The run is cut into blocks on a fixed grid: many short epochs, or a part of a long one. A block's
order depends only on the seed and its place, so a run can stop, resume or be watched at any
epoch and still see the same patterns.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from backprop.core.arrays import Array
from backprop.core.deferred import Deferred, Rows
from backprop.core.recipe import Recipe

# Takes a copy of some rows of x and a random generator, and returns those rows altered.
Distort: TypeAlias = Callable[[Array, np.random.Generator], Array]
# Takes a random generator, and returns the order of the rows in one epoch.
Arrange: TypeAlias = Callable[[np.random.Generator], Array]

BLOCK_ROWS = 2**14
BLOCK_WORK = 2**28  # multiplications: keeps compiled code's deafness to Ctrl-C well under a second
BLOCK_INPUTS = 2**22  # numbers in a block that has to be made


@dataclass(frozen=True)
class Portion:
    """The rows `order` of x and t: `epochs` whole epochs, or the part `start`..`stop` of one."""

    x: Array
    t: Array
    order: Array
    epochs: int = 1
    start: float = 0.0
    stop: float = 1.0


class Feed:
    def __init__(
        self,
        x: Rows,
        t: Array,
        recipe: Recipe,
        work: int,
        distort: Distort | None,
        arrange: Arrange | None,
        attempt: int,
    ) -> None:
        """`work` is the number of multiplications that one pattern's forward pass takes."""
        self.x, self.t, self.distort, self.shuffle = x, t, distort, recipe.shuffle
        self.arrange = arrange
        self._seed = (recipe.seed, attempt)
        batch = recipe.batch(len(x))
        made = distort is not None or isinstance(x, Deferred)
        rows = min(
            BLOCK_ROWS, BLOCK_WORK * (1 if made else min(batch, 8)) // (work * recipe.repeat)
        )
        rows = min(rows, BLOCK_INPUTS // math.prod(x.shape[1:])) if made else rows
        self._span = max(rows // batch, 1) * batch
        self.block_epochs = max(self._span // len(x), 1)
        self._block: tuple[int, Portion] | None = None

    def portions(self, epoch: int, most: int) -> Iterator[Portion]:
        """The next whole epochs from `epoch` on, `most` or fewer: in one portion, or one in several."""
        rows = len(self.x)
        number, skip = divmod(epoch, self.block_epochs)
        if rows > self._span:
            order = self._order(number)
            for start in range(0, rows, self._span):
                part = self._draw(order[start : start + self._span], number, start)
                yield Portion(
                    part.x, part.t, part.order, 1, start / rows, (start + len(part.order)) / rows
                )
            return
        if self._block is None or self._block[0] != number:
            self._block = (number, self._draw(self._order(number), number, 0))
        block, epochs = self._block[1], min(most, self.block_epochs - skip)
        yield Portion(block.x, block.t, block.order[skip * rows : (skip + epochs) * rows], epochs)

    def _order(self, number: int) -> Array:
        if self.arrange or self.shuffle:
            random = np.random.default_rng([1, *self._seed, number])
        if self.arrange:
            return np.concatenate(
                [self.arrange(random) for _ in range(self.block_epochs)], dtype=np.int64
            )
        order = np.tile(np.arange(len(self.x), dtype=np.int64), (self.block_epochs, 1))
        return (random.permuted(order, axis=1, out=order) if self.shuffle else order).ravel()

    def _draw(self, order: Array, number: int, start: int) -> Portion:
        if self.distort is None and not isinstance(self.x, Deferred):
            return Portion(self.x, self.t, order)
        x = self.x[order]
        if self.distort:
            x = self.distort(x, np.random.default_rng([2, *self._seed, number, start]))
        x = np.ascontiguousarray(x, self.t.dtype).reshape(len(order), math.prod(self.x.shape[1:]))
        return Portion(x, self.t[order], np.arange(len(order), dtype=np.int64))

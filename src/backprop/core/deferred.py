"""Patterns that are made only when they are needed, from something smaller that is kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from backprop.core.arrays import Array, Shape

SMALL = 2**24  # numbers; fewer than this are made once and kept


@dataclass(frozen=True, eq=False)
class Deferred:
    """Stands in for x. Indexing it gives flat rows of finite numbers."""

    make: Callable[[Array], Array]  # from the numbers of some rows to those rows
    rows: Array
    pattern: Shape

    @property
    def shape(self) -> Shape:
        return (len(self.rows), *self.pattern)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Array:
        return self.make(self.rows[rows])

    def take(self, rows: Any) -> "Deferred":
        return replace(self, rows=self.rows[rows])

    def made_if_small(self) -> "Rows":
        return self[:] if math.prod(self.shape) <= SMALL else self


Rows: TypeAlias = Array | Deferred

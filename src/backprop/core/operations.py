"""The few array operations that a training step is made of, and how NumPy runs each.

Layers and rules do not compute: they list these operations on buffers allocated once. `bind`
turns the list into bare NumPy calls; `compiled` turns it into machine code's instructions.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from backprop.core.arrays import Array, Shape
from backprop.core.formulas import Formula

Call: TypeAlias = Callable[[], object]


@dataclass(frozen=True)
class Product:
    """out = a @ b"""

    out: Array
    a: Array
    b: Array

    def calls(self) -> Iterator[Call]:
        out, a, b = self.out, self.a, self.b
        if out.strides[1] != out.itemsize and not out.flags.c_contiguous:
            out, a, b = out.T, b.T, a.T
        # `dot` starts in half the time, but `matmul` takes any strides and skips clearing `out`.
        whole = out.flags.c_contiguous and a.flags.forc and b.flags.forc
        small = out.size < 4096 or len(b) == 1
        yield partial(a.dot, b, out) if whole and small else partial(np.matmul, a, b, out)


@dataclass(frozen=True)
class Reduce:
    """out = the sum (`np.add`) or the largest (`np.maximum`) of each column of a."""

    out: Array
    ufunc: np.ufunc
    a: Array

    def calls(self) -> Iterator[Call]:
        yield partial(self.ufunc.reduce, self.a, 0, out=self.out, keepdims=True)


class Apply:
    """out = formula(*arrays, **numbers). `out` may be among the arrays, and may be a tuple."""

    def __init__(
        self,
        out: Array | tuple[Array, ...],
        formula: Formula,
        *arrays: Array,
        **numbers: Array | float,
    ) -> None:
        self.outs = out if isinstance(out, tuple) else (out,)
        self.formula = formula
        self.arrays = arrays
        self.numbers = [numbers[name] for name in formula.numbers]

    def part(self, places: slice) -> "Apply":
        """The same on a stretch of flat arrays."""
        numbers = dict(zip(self.formula.numbers, self.numbers, strict=True))
        # One view of each array, since `calls` knows by identity which output is also an input.
        views = {id(a): a[places] for a in (*self.outs, *self.arrays)}
        outs, arrays = (tuple(views[id(a)] for a in group) for group in (self.outs, self.arrays))
        return Apply(outs, self.formula, *arrays, **numbers)

    def calls(self, spares: list[Array]) -> Iterator[Call]:
        """The formula line by line, each result going into an output or a reused spare array."""
        given, dtype = dict(enumerate([*self.arrays, *self.numbers])), self.outs[0].dtype
        values = {place: x for place, x in given.items() if isinstance(x, np.ndarray)}
        lines, results = self.formula.given(
            {p: float(x) for p, x in given.items() if p not in values}
        )
        last_read = {
            p: place for place, line in lines.items() for p in line.operands if isinstance(p, int)
        }
        last_read |= {p: sys.maxsize for p in results if isinstance(p, int)}

        def value(operand: int | float) -> Array:
            return values[operand] if isinstance(operand, int) else np.asarray(operand, dtype)

        def room(shape: Shape, place: int) -> Array:
            wanted = [out for out, p in zip(self.outs, results, strict=True) if p == place]
            for array in [*wanted, *spares]:
                busy = any(v is array and last_read.get(p, 0) > place for p, v in values.items())
                if array.shape == shape and not busy:
                    return array
            spares.append(np.empty_like(self.outs[0], shape=shape))
            return spares[-1]

        for place, (ufunc, places) in lines.items():
            operands = [*map(value, places)]
            values[place] = room(np.broadcast(*operands).shape, place)
            yield _call(ufunc, operands, values[place])
        copies = []
        for out, result in zip(self.outs, map(value, results), strict=True):
            if result is out:
                continue
            source = result
            if any(result is other for other in self.outs):  # an old value, about to be replaced
                source = np.empty_like(result)
                yield partial(np.copyto, source, result)
            copies.append(partial(np.copyto, out, source))
        yield from copies


def _call(ufunc: np.ufunc, operands: list[Array], out: Array) -> Call:
    if ufunc not in {np.maximum, np.minimum}:  # these insist on the slower keyword
        return partial(ufunc, *operands, out)
    if ufunc is np.maximum and out.size > 8000 and not operands[1].ndim:  # ReLU, four times as fast
        return partial(operands[0].clip, operands[1], out.dtype.type(np.inf), out)
    return partial(ufunc, *operands, out=out)


# Any other function of no arguments is an operation too, for the NumPy engine alone.
Operation: TypeAlias = Product | Reduce | Apply | Call


def bind(operations: Iterable[Operation]) -> list[Call]:
    """The NumPy calls that carry out the operations, in order."""
    calls: list[Call] = []
    spares: list[Array] = []
    for op in operations:
        calls += [op] if callable(op) else op.calls(spares) if isinstance(op, Apply) else op.calls()
    return calls

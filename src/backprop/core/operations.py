"""The few array operations that a training step is made of, and how NumPy runs each.

Layers and rules do not compute: they list these operations on buffers allocated once. `bind`
turns the list into bare NumPy calls; `compiled` turns it into machine code's instructions.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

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
        outs, arrays = (tuple(a[places] for a in group) for group in (self.outs, self.arrays))
        return Apply(outs, self.formula, *arrays, **numbers)

    def calls(self, spares: list[Array]) -> Iterator[Call]:
        """The formula line by line, each result going into an output or a reused spare array."""
        formula, dtype = self.formula, self.outs[0].dtype
        values: list[Any] = [*self.arrays, *self.numbers]
        last_read = {
            place: number
            for number, line in enumerate(formula.lines)
            for place in line.operands
            if isinstance(place, int)
        } | dict.fromkeys(formula.results, len(formula.lines))
        outs = dict(zip(formula.results, self.outs, strict=True))

        def is_free(array: Array, number: int) -> bool:
            return not any(
                v is array and last_read.get(p, 0) > number for p, v in enumerate(values)
            )

        def room(shape: Shape, number: int) -> Array:
            wanted = outs.get(formula.arity + number)
            for array in [*([] if wanted is None else [wanted]), *spares]:
                if array.shape == shape and is_free(array, number):
                    return array
            spares.append(np.empty_like(self.outs[0], shape=shape))
            return spares[-1]

        for number, (ufunc, places) in enumerate(formula.lines):
            operands = [values[p] if isinstance(p, int) else p for p in places]
            factors = [x for x in operands if isinstance(x, np.ndarray) or x != 1]
            if ufunc is np.multiply and len(factors) == 1:  # beta and 1 / batch are often 1
                result = factors[0]
            elif ufunc is np.multiply and any(np.isscalar(x) and x == 0 for x in operands):
                result = 0.0  # and weight decay is often 0
            elif not any(isinstance(x, np.ndarray) for x in operands):
                result = float(ufunc(*operands))
            else:
                operands = [np.asarray(x, dtype) for x in operands]
                result = room(np.broadcast(*operands).shape, number)
                yield _call(ufunc, operands, result)
            values.append(result)
        for place, out in outs.items():
            if values[place] is not out:
                yield partial(np.copyto, out, values[place])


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

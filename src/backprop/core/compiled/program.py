"""A plan's operations as a table of instructions: a kernel, its sizes and its operands' addresses."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from backprop.core.arrays import Array, address, matrix
from backprop.core.compiled.kernels import NUMBERS, TILES, WIDTH
from backprop.core.compiled.lanes import VECTOR_BYTES
from backprop.core.operations import Apply, Operation, Product, Reduce
from backprop.core.steps import Plan


def lanes_of(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


class Program:
    """`table` is valid for as long as this object, which keeps every operand alive."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._rows: list[list[int]] = []
        self._operands: list[Array] = []
        for operation in operations:
            match operation:
                case Product(out, a, b):
                    self._product(out, a, b)
                case Reduce(out, ufunc, a):
                    self._add(ufunc, (*a.shape, 0), out, a)
                case Apply():
                    self._apply(operation)
                case _:
                    raise TypeError(f"{operation} has no compiled form.")

    @cached_property
    def table(self) -> Array:
        return np.array(self._rows, np.int64).reshape(-1, WIDTH)

    @classmethod
    def for_learning(cls, plan: Plan) -> "Program":
        """The backward pass and the update. For one pattern, the gradient is fused into the rule."""
        if plan.passes.batch > 1:
            return cls([*plan.backward, *plan.update])
        gradients = [
            op
            for op in plan.backward
            if isinstance(op, Product) and np.may_share_memory(op.out, plan.dw)
        ]
        program = cls(op for op in plan.backward if not any(op is g for g in gradients))
        (rule,) = plan.update
        numbers = [np.asarray(number, plan.dw.dtype) for number in rule.numbers]
        for out, delta, x in ((op.out, op.a, op.b) for op in gradients):
            start = (address(out) - address(plan.dw)) // out.itemsize
            kept = [as_strided(flat[start:], out.shape, out.strides) for flat in rule.outs]
            program._add(("update", rule.formula), (*out.shape, 0), delta, x, *kept, *numbers)
        return program

    def _add(self, kernel: Hashable, sizes: tuple[int, ...], *operands: Array) -> None:
        row = [NUMBERS[kernel], *sizes]
        for operand in operands:
            down, across = (*operand.strides, 0, 0)[:2]
            row += address(operand), down // operand.itemsize, across // operand.itemsize
        self._rows.append(row + [0] * (WIDTH - len(row)))
        self._operands += operands

    def _apply(self, apply: Apply) -> None:
        out = apply.outs[0]
        numbers = [np.asarray(number, out.dtype) for number in apply.numbers]
        self._add(apply.formula, (*(*out.shape, 1)[:2], 0), *apply.arrays, *numbers, *apply.outs)

    def _product(self, out: Array, a: Array, b: Array) -> None:
        (rows, columns), depth = out.shape, len(b)
        if rows > 1 and a.strides[0] != a.itemsize:  # the backward pass: a is W transposed
            if columns < 4:
                self._add("dots", (rows, columns, depth), out, a.T, b)
                return
            a, transposed = matrix(rows, depth, a.dtype, lanes_of(a.dtype)), a
            self._add("copy", (*a.shape, 0), a, transposed)
        width = lanes_of(out.dtype)
        vectors = math.ceil(rows / width)
        strips = math.ceil(vectors / (3 if columns >= 4 else 8))
        for strip in range(strips):
            top, bottom = vectors * strip // strips, vectors * (strip + 1) // strips
            part, left = slice(top * width, bottom * width), 0
            for height, breadth in TILES:
                count = (columns - left) // breadth * breadth
                if height == bottom - top and count:
                    sizes = (len(out[part]), count, depth)
                    self._add((height, breadth), sizes, out[part, left:], a[part], b[:, left:])
                    left += count

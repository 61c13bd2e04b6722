"""Kernels for the NumPy engine's large steps, which keep their own row-major buffers."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from backprop.core.compiled.program import Program, Seat
from backprop.core.operations import Apply, Call, Operation, Product, bind


def bind_to_kernels(operations: Iterable[Operation], dtype: np.dtype[Any]) -> list[Call]:
    """Like `bind`, but each run of operations that kernels can do becomes one call."""
    calls: list[Call] = []
    for fits, group in groupby(operations, _fits):
        if not fits:
            calls += bind(group)
            continue
        program = Program(dtype, 0, Seat())
        for op in group:
            if isinstance(op, Product):  # a row-major matrix is its transpose, column-major
                program.product(op.out.T, op.b.T, op.a.T)
            elif isinstance(op, Apply):
                program.apply(op, lambda array: array.reshape(-1, 1))
        calls.append(program.run)
    return calls


def _fits(op: Operation) -> bool:
    if isinstance(op, Product):
        return op.out.strides[1] == op.b.strides[1] == op.out.itemsize
    return (
        isinstance(op, Apply)
        and not any(map(np.ndim, op.numbers))
        and all(array.flags.c_contiguous for array in (*op.arrays, *op.outs))
    )

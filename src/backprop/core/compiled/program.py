"""A plan's operations as tables of instructions: a kernel, its sizes and its operands' addresses.

Several threads can share a step. Each takes some of the batch's patterns through the layers, and
then some of the weights through the rule. Every sum is still added up in one order, so the
result is the same to the last bit however many threads there are.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from backprop.core.arrays import Array, address, matrix
from backprop.core.compiled.kernels import NUMBERS, TALLEST, TILES, WIDTH
from backprop.core.compiled.lanes import VECTOR_BYTES
from backprop.core.compiled.native import entries
from backprop.core.operations import Apply, Call, Operation, Product, Reduce
from backprop.core.steps import Plan

# Work is cut to fit the caches: so many patterns, terms of a sum and weights at a time.
PATTERNS = 240
DEPTH = 256
WEIGHTS = 2**14
SEAM = 24  # cuts fall on multiples of this, which every tile's breadth divides


def lanes_of(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


class Seat(NamedTuple):
    """One thread's place among those that share a step."""

    number: int = 0
    threads: int = 1
    meeting: Array | None = None  # counts arrivals, so that they can wait for each other

    def share(self, count: int) -> range:
        return range(count * self.number // self.threads, count * (self.number + 1) // self.threads)


def _cut(places: range, most: int) -> Iterator[slice]:
    step = max(most // SEAM, 1) * SEAM
    edges = [
        *range(places.start, max(places.stop - step // 2, places.start + 1), step),
        places.stop,
    ]
    return (slice(*pair) for pair in pairwise(edges) if pair[0] < pair[1])


def programs(plan: Plan, seat: Seat) -> tuple["Program", "Program"]:
    """The two halves of a step."""
    forward, learn = (Program(plan.dw.dtype, plan.passes.batch, seat) for _ in range(2))
    forward.pass_through(plan.forward)
    forward.meet()
    learn.meet()  # everyone has added up the errors, which are about to be overwritten
    learn.pass_through([op for op in plan.backward if not _is_gradient(op, plan)])
    learn.meet()
    for op in plan.backward:
        if isinstance(op, Product) and _is_gradient(op, plan):
            learn.update(op, plan)
    learn.meet()
    return forward, learn


def _is_gradient(op: Operation, plan: Plan) -> bool:
    return isinstance(op, Product) and np.may_share_memory(op.out, plan.dw)


class Program:
    """`table` is valid for as long as this object, which keeps every operand alive."""

    def __init__(self, dtype: np.dtype[Any], batch: int, seat: Seat) -> None:
        self.seat, self.batch, self.dtype = seat, batch, dtype
        self._rows: list[list[int]] = []
        self._operands: list[Array] = []
        self._transposed: dict[int, Array] = {}

    @cached_property
    def table(self) -> Array:
        return np.array(self._rows, np.int64).reshape(-1, WIDTH)

    @cached_property
    def _call(self) -> Call:
        return partial(entries(self.dtype).runner, address(self.table), len(self.table))

    def run(self) -> None:
        self._call()

    def meet(self) -> None:
        if self.seat.meeting is not None:
            self._add("meet", (self.seat.threads,), self.seat.meeting)

    def pass_through(self, operations: Sequence[Operation]) -> None:
        """Operations whose arrays have a column per pattern, on this thread's patterns."""
        for mine in _cut(self.seat.share(self.batch), PATTERNS):
            for operation in operations:
                match operation:
                    case Product(out, a, b):
                        self._signals(out[:, mine], a, b[:, mine])
                    case Reduce(out, ufunc, a):
                        self._add(ufunc, a[:, mine].shape, out[:, mine], a[:, mine])
                    case Apply():
                        self.apply(operation, itemgetter((slice(None), mine)))
                    case _:
                        raise TypeError(f"{operation} has no compiled form.")

    def update(self, gradient: Product, plan: Plan) -> None:
        """One layer's gradient and the rule on it, a part at a time, while that is in the cache."""
        dw, delta, x, rule = gradient.out, gradient.a, gradient.b, plan.update
        assert rule is not None
        start = (address(dw) - address(plan.dw)) // dw.itemsize
        pitch = dw.strides[1] // dw.itemsize
        kept = [
            flat[start:][: pitch * dw.shape[1]].reshape(pitch, -1, order="F") for flat in rule.outs
        ]
        numbers = self._numbers(rule)
        if self.batch == 1:  # each slope is used as it is made, and never stored
            if self.seat.number == 0:
                self._add(("update", rule.formula), dw.shape, delta, x, *kept, *numbers)
            return
        cuts = list(_cut(self.seat.share(dw.shape[1]), WEIGHTS // pitch))
        widest = max((cut.stop - cut.start for cut in cuts), default=0)
        room = matrix(pitch, widest, dw.dtype, lanes_of(dw.dtype))
        for mine in cuts:
            slopes, (w, *memory) = room[:, : mine.stop - mine.start], (a[:, mine] for a in kept)
            self.product(slopes[: len(delta)], delta, x[:, mine])
            self._add(rule.formula, w.shape, w, slopes, *memory, *numbers, w, *memory)

    def _add(self, kernel: Hashable, sizes: tuple[int, ...], *operands: Array) -> None:
        row = [NUMBERS[kernel], *(*sizes, 0, 0, 0)[:4]]
        for operand in operands:
            down, across = (*operand.strides, 0, 0)[:2]
            row += address(operand), down // operand.itemsize, across // operand.itemsize
        self._rows.append(row + [0] * (WIDTH - len(row)))
        self._operands += operands

    def _numbers(self, apply: Apply) -> list[Array]:
        return [np.asarray(number, self.dtype) for number in apply.numbers]

    def apply(self, apply: Apply, part: Callable[[Array], Array]) -> None:
        """The formula on that part of each array."""
        operands = (*apply.arrays, *self._numbers(apply), *apply.outs)
        parts = [part(array) if array.ndim else array for array in operands]
        self._add(apply.formula, parts[-1].shape, *parts)

    def _signals(self, out: Array, a: Array, b: Array) -> None:
        if len(out) > 1 and a.strides[0] != a.itemsize:  # the backward pass: a is W transposed
            if self.batch < 4:
                self._add("dots", (*out.shape, len(b)), out, a.T, b)
                return
            if id(a) not in self._transposed:
                self._transposed[id(a)] = matrix(len(a), len(b), a.dtype, lanes_of(a.dtype))
                self._add("transpose", a.shape, self._transposed[id(a)], a.T)
            a = self._transposed[id(a)]
        self.product(out, a, b)

    def product(self, out: Array, a: Array, b: Array) -> None:
        (rows, columns), width = out.shape, lanes_of(out.dtype)
        vectors = math.ceil(rows / width)
        strips = math.ceil(vectors / (TALLEST if columns >= 4 else 8))
        for terms in _cut(range(len(b)), DEPTH if columns >= 4 else 2**30):
            for strip in range(strips):
                top, bottom = vectors * strip // strips, vectors * (strip + 1) // strips
                part, left = slice(top * width, bottom * width), 0
                for height, breadth in TILES:
                    count = (columns - left) // breadth * breadth
                    if height == bottom - top and count:
                        sizes = (len(out[part]), count, terms.stop - terms.start, terms.start)
                        kernel = ("one", height) if self.batch == 1 else (height, breadth)
                        self._add(kernel, sizes, out[part, left:], a[part, terms], b[terms, left:])
                        left += count

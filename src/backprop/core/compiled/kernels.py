"""The loop body of each operation. Matrices are column-major, and vectors run down the columns.

A column's last vector may overhang its end. Those lanes are read (`arrays.zeros` leaves room)
and written back unchanged.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from backprop.core.compiled.lanes import INDEX, UFUNCS, Emitter, Lanes, Variable
from backprop.core.formulas import FORMULAS, Formula
from backprop.core.rules import RULES

# An instruction is a row of integers: the kernel, three sizes, then three numbers per operand.
HEAD = 4
MOST_OPERANDS = 12
WIDTH = HEAD + 3 * MOST_OPERANDS

# (vectors, columns) of a product that are summed in registers at once; AVX2 has sixteen.
TILES = [(3, 4), (2, 6), (2, 4), (1, 8), (1, 4), *((vectors, 1) for vectors in range(8, 0, -1))]


class Matrix:
    """An operand: its address and its strides, counted in numbers."""

    def __init__(self, emitter: Emitter, address: Any, down: Any, across: Any) -> None:
        self.builder, self.down, self.across = emitter.builder, down, across
        self.start = self.builder.inttoptr(address, emitter.scalar.as_pointer())

    def at(self, row: Any, column: Any, below: int = 0, beside: int = 0) -> Any:
        build = self.builder
        row, column = build.add(row, INDEX(below)), build.add(column, INDEX(beside))
        return build.gep(
            self.start, [build.add(build.mul(row, self.down), build.mul(column, self.across))]
        )


class Instruction:
    """The fields of the row being run."""

    def __init__(self, emitter: Emitter, row: Any) -> None:
        self.emitter, self.row = emitter, row
        self.kernel, self.rows, self.columns, self.depth = map(self._field, range(HEAD))

    def _field(self, place: int) -> Any:
        return self.emitter.builder.load(self.emitter.builder.gep(self.row, [INDEX(place)]))

    def matrix(self, number: int, strided: bool = False) -> Matrix:
        address, down, across = (self._field(HEAD + 3 * number + n) for n in range(3))
        return Matrix(self.emitter, address, down if strided else INDEX(1), across)

    def matrices(self, *counts: int) -> list[list[Matrix]]:
        """The operands, in groups of these sizes."""
        numbers = iter(range(MOST_OPERANDS))
        return [[self.matrix(next(numbers)) for _ in range(count)] for count in counts]


TOP = INDEX(0)


def product(vectors: int, columns: int, e: Emitter, job: Instruction) -> None:
    """out = a @ b for a strip of rows that is `vectors` high, `columns` columns at a time."""
    out, a, b = job.matrix(0), job.matrix(1), job.matrix(2, strided=True)
    ragged = e.builder.sub(job.rows, INDEX((vectors - 1) * e.width))
    with e.loop(job.columns, columns) as j:
        sums = [[Variable(e.lanes(0)) for _ in range(vectors)] for _ in range(columns)]
        with e.loop(job.depth) as k:
            strip = [e.load(a.at(TOP, k, below=v * e.width)) for v in range(vectors)]
            for c, column in enumerate(sums):
                factor = e.splat(b.at(k, j, beside=c))
                for total, part in zip(column, strip, strict=True):
                    total.lanes = part * factor + total.lanes
        for c, column in enumerate(sums):
            for v, total in enumerate(column):
                place = out.at(TOP, j, below=v * e.width, beside=c)
                last = v == vectors - 1
                e.store(place, e.first(ragged, total.lanes, e.load(place)) if last else total.lanes)


def _fold(e: Emitter, length: Any, out: Any, ufunc: np.ufunc, term: Callable[[Any], Any]) -> None:
    """Join `term(i)` for each vector of a column into the number at `out`."""
    join, neutral = UFUNCS[ufunc], 0 if ufunc is np.add else -np.inf
    total = Variable(e.lanes(neutral))
    last = e.builder.and_(e.builder.sub(length, INDEX(1)), INDEX(-e.width))
    with e.loop(last, e.width) as i:
        total.lanes = join(term(i), total.lanes)
    ragged = e.first(e.builder.sub(length, last), term(last), neutral)
    e.store_folded(out, join(ragged, total.lanes), join)


def dots(e: Emitter, job: Instruction) -> None:
    """out = a.T @ b, each number as the dot product of two columns."""
    out, a, b = job.matrix(0), job.matrix(1), job.matrix(2)
    with e.loop(job.columns) as j, e.loop(job.rows) as i:
        _fold(e, job.depth, out.at(i, j), np.add, lambda k: e.load(a.at(k, i)) * e.load(b.at(k, j)))


def reduce(ufunc: np.ufunc, e: Emitter, job: Instruction) -> None:
    out, a = job.matrix(0), job.matrix(1)
    with e.loop(job.columns) as j:
        _fold(e, job.rows, out.at(TOP, j), ufunc, lambda i: e.load(a.at(i, j)))


def copy(e: Emitter, job: Instruction) -> None:
    """out = a, whatever a's strides."""
    out, a = job.matrix(0), job.matrix(1, strided=True)
    with e.loop(job.columns) as j, e.loop(job.rows) as i:
        e.builder.store(e.builder.load(a.at(i, j)), out.at(i, j))


def _evaluate(formula: Formula, inputs: list[Lanes]) -> list[Lanes]:
    values, lanes = list(inputs), inputs[0].emitter.lanes
    for ufunc, places in formula.lines:
        values.append(
            UFUNCS[ufunc](*(values[p] if isinstance(p, int) else lanes(p) for p in places))
        )
    return [values[place] for place in formula.results]


def apply(formula: Formula, e: Emitter, job: Instruction) -> None:
    """A formula's lines, all in one pass over its arrays."""
    arrays, numbers, outs = job.matrices(
        len(formula.arrays), len(formula.numbers), len(formula.results)
    )
    with e.loop(job.columns) as j:
        constants = [e.splat(number.at(TOP, j)) for number in numbers]
        with e.loop(job.rows, e.width) as i:
            results = _evaluate(formula, [e.load(array.at(i, j)) for array in arrays] + constants)
            left = e.builder.sub(job.rows, i)
            inside = e.builder.icmp_signed(">=", left, INDEX(e.width))
            with e.builder.if_else(inside, likely=True) as (whole, ragged):
                with whole:
                    for out, lanes in zip(outs, results, strict=True):
                        e.store(out.at(i, j), lanes)
                with ragged:
                    for out, lanes in zip(outs, results, strict=True):
                        e.store(out.at(i, j), e.first(left, lanes, e.load(out.at(i, j))))


def update(formula: Formula, e: Emitter, job: Instruction) -> None:
    """A rule on one layer for one pattern. dw = delta @ x is used as it is made, never stored."""
    (delta, x), kept, numbers = job.matrices(2, len(formula.results), len(formula.numbers))
    constants = [e.splat(number.at(TOP, TOP)) for number in numbers]
    with e.loop(job.rows, e.width) as i:
        deltas = e.load(delta.at(i, TOP))
        with e.loop(job.columns) as j:  # in the padding, delta and w are 0 and stay so
            w, *memory = (e.load(array.at(i, j)) for array in kept)
            results = _evaluate(formula, [w, deltas * e.splat(x.at(TOP, j)), *memory, *constants])
            for array, lanes in zip(kept, results, strict=True):
                e.store(array.at(i, j), lanes)


KERNELS: dict[Hashable, Callable[[Emitter, Instruction], None]] = {
    **{tile: partial(product, *tile) for tile in TILES},
    "dots": dots,
    "copy": copy,
    **{ufunc: partial(reduce, ufunc) for ufunc in (np.add, np.maximum)},
    **{formula: partial(apply, formula) for formula in sorted(FORMULAS, key=repr)},
    **{("update", r.formula): partial(update, r.formula) for r in RULES.values() if r.formula},
}
NUMBERS = {key: number for number, key in enumerate(KERNELS)}


def dispatch(e: Emitter, row: Any) -> None:
    """Run the kernel that the instruction at `row` names."""
    job, builder = Instruction(e, row), e.builder
    done = builder.append_basic_block()
    switch = builder.switch(job.kernel, done)
    for number, kernel in enumerate(KERNELS.values()):
        block = builder.append_basic_block()
        switch.add_case(INDEX(number), block)
        builder.position_at_end(block)
        kernel(e, job)
        builder.branch(done)
    builder.position_at_end(done)

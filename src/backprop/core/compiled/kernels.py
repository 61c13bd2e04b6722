"""The loop body of each operation. Matrices are column-major, and vectors run down the columns.

A column's last vector may overhang its end. Those lanes are read (`arrays.zeros` leaves room)
and written back unchanged.
"""

import os
from collections.abc import Callable, Hashable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from llvmlite import ir

import backprop.core.split  # noqa: F401 (with it, every formula is in FORMULAS)
from backprop.core.compiled.lanes import INDEX, LANE, UFUNCS, VECTOR_BYTES, Emitter, Lanes, Variable
from backprop.core.formulas import FORMULAS, Formula
from backprop.core.rules import RULES

# An instruction is a row of integers: the kernel, four sizes, then three numbers per operand.
HEAD = 5
MOST_OPERANDS = max(formula.arity + len(formula.results) for formula in FORMULAS)
WIDTH = HEAD + 3 * MOST_OPERANDS

# (vectors, columns) of a product that are summed in registers at once: 16, or with AVX-512, 32.
TILES = [(4, 6), (4, 4), (3, 8), (2, 8)] if VECTOR_BYTES == 64 else [(2, 6)]
TILES += [(3, 4), (2, 4), (1, 8), (1, 4), *((vectors, 1) for vectors in range(8, 0, -1))]
TALLEST = max(vectors for vectors, columns in TILES if columns > 1)
SPINS = 2000  # looks at a meeting before a thread offers its core to others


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
        self.kernel, self.rows, self.columns, self.depth, self.done = map(self._field, range(HEAD))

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
    """out = a @ b for a strip of rows that is `vectors` high, `columns` columns at a time.

    If some terms of the sums are `done` already, these are added to them.
    """
    out, a, b = job.matrix(0), job.matrix(1), job.matrix(2, strided=True)
    with e.loop(job.columns, columns) as j:
        places = [[out.at(TOP, j, v * e.width, c) for v in range(vectors)] for c in range(columns)]
        sums = [[Variable(e.lanes(0)) for _ in column] for column in places]
        with e.builder.if_then(e.builder.icmp_signed(">", job.done, TOP)):
            for total, place in zip(chain(*sums), chain(*places), strict=True):
                total.lanes = e.load(place)
        with e.loop(job.depth) as k:
            strip = [e.load(a.at(TOP, k, below=v * e.width)) for v in range(vectors)]
            for c, column in enumerate(sums):
                factor = e.splat(b.at(k, j, beside=c))
                for total, part in zip(column, strip, strict=True):
                    total.lanes = part * factor + total.lanes
        for column, totals in zip(places, sums, strict=True):
            _store_strip(e, job, column, [total.lanes for total in totals])


def _store_strip(e: Emitter, job: Instruction, places: list[Any], strip: list[Lanes]) -> None:
    ragged = e.builder.sub(job.rows, INDEX((len(strip) - 1) * e.width))
    strip[-1] = e.first(ragged, strip[-1], e.load(places[-1]))
    for place, lanes in zip(places, strip, strict=True):
        e.store(place, lanes)


def product_of_one(vectors: int, e: Emitter, job: Instruction) -> None:
    """The same for one pattern. A short strip keeps several partial sums, as each term would
    otherwise wait for the one before."""
    out, a, b = job.matrix(0), job.matrix(1), job.matrix(2)
    ways = 4 if vectors <= 2 else 2 if vectors <= 4 else 1
    sums = [[Variable(e.lanes(0)) for _ in range(vectors)] for _ in range(ways)]
    whole = e.builder.and_(job.depth, INDEX(-ways))
    for start, stop, used in ((TOP, whole, sums), (whole, job.depth, sums[:1])):
        with e.loop(stop, len(used), start) as k:
            for way, totals in enumerate(used):
                factor = e.splat(b.at(k, TOP, below=way))
                for v, total in enumerate(totals):
                    total.lanes = e.load(a.at(TOP, k, v * e.width, way)) * factor + total.lanes
    strip = [sum((way[v].lanes for way in sums[1:]), sums[0][v].lanes) for v in range(vectors)]
    _store_strip(e, job, [out.at(TOP, TOP, v * e.width) for v in range(vectors)], strip)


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


def transpose(e: Emitter, job: Instruction) -> None:
    """out = a.T, a square of vectors at a time. Past the edges it repeats the last row or column."""
    out, a, build = job.matrix(0), job.matrix(1), e.builder

    def within(index: Any, offset: int, count: Any) -> Any:
        index = build.add(index, INDEX(offset))
        return build.select(build.icmp_signed("<", index, count), index, build.sub(count, INDEX(1)))

    with e.loop(job.rows, e.width) as i, e.loop(job.columns, e.width) as j:
        square = [e.load(a.at(j, within(i, n, job.rows))) for n in range(e.width)]
        half = e.width // 2
        for _ in range(half.bit_length()):
            square = [*chain(*map(e.interleaved, square[:half], square[half:]))]
        for n in reversed(range(e.width)):  # so the last column's own values are stored last
            e.store(out.at(i, within(j, n, job.columns)), square[n])


def meet(e: Emitter, job: Instruction) -> None:
    """Wait until `rows` threads are here. A negative count of arrivals lets everyone through."""
    build = e.builder
    arrivals = build.bitcast(job.matrix(0).start, INDEX.as_pointer())
    before = build.atomic_rmw("add", arrivals, INDEX(1), "acq_rel")
    full = build.add(build.sub(before, build.srem(before, job.rows)), job.rows)
    met, x86 = build.append_basic_block(), build.module.triple.startswith("x86")
    with e.loop(INDEX(2**62)) as looks:
        now = build.load_atomic(arrivals, "acquire", 8)
        with build.if_then(
            build.or_(build.icmp_signed(">=", now, full), build.icmp_signed("<", now, TOP))
        ):
            build.branch(met)
        if x86:
            build.call(
                build.module.declare_intrinsic(
                    "llvm.x86.sse2.pause", fnty=ir.FunctionType(ir.VoidType(), [])
                ),
                [],
            )
        with build.if_then(build.icmp_signed(">", looks, INDEX(SPINS))):
            name = "SwitchToThread" if os.name == "nt" else "sched_yield"
            build.call(ir.Function(build.module, ir.FunctionType(LANE, []), name), [])
    build.branch(met)
    build.position_at_end(met)


def _evaluate(formula: Formula, inputs: list[Lanes]) -> list[Lanes]:
    values, do = list(inputs), inputs[0].emitter.do
    for ufunc, places in formula.lines:
        values.append(do(ufunc, *(values[p] if isinstance(p, int) else p for p in places)))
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
    **{("one", vectors): partial(product_of_one, vectors) for vectors in range(1, 9)},
    "dots": dots,
    "transpose": transpose,
    "meet": meet,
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

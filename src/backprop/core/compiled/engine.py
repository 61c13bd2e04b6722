"""The compiled engine as training sees it: plans laid out in memory for the machine code."""

from dataclasses import replace

import numpy as np

from backprop.core.arrays import Array, address, padded, zeros
from backprop.core.compiled.native import train_function
from backprop.core.compiled.program import Program, lanes_of
from backprop.core.steps import Learner, Plan


class CompiledEngine:
    """`epochs.run_epochs` in machine code, for batches of the given full and last size.

    Its arguments go as a table with a row (address, rows, columns) for each array: five for each
    of the two steps, five of data, then the whole numbers and the real ones.

    It trains a copy of the weights with padded columns: stores that straddle two vectors
    would take three times as long.
    """

    def __init__(self, learner: Learner, sizes: list[int]) -> None:
        network, state = learner.network, learner.state
        dtype, lanes = network.dtype, lanes_of(network.dtype)
        length = sum(padded(len(w), lanes) * w.shape[1] for w in network.matrices)
        twins = list(zeros((len(state), length), dtype))
        self._pairs = [
            pair
            for flat, twin in zip(state, twins, strict=True)
            for pair in zip(network.split(flat), network.split(twin, lanes), strict=True)
            if pair[0].size
        ]
        self._train = train_function(dtype)
        self._alive: list[object] = []
        steps = [
            self._step(Plan(replace(learner, state=twins, lanes=lanes), size)) for size in sizes
        ]
        self._counts, self._limits = np.zeros(2, np.int64), np.zeros(3)
        arrays = [*steps[0], *steps[-1], *[self._counts] * 6, self._limits]
        self._call = np.array([*map(_described, arrays)], np.int64)
        self._address = address(self._call)

    def run(
        self,
        x: Array,
        t: Array,
        order: Array,
        etas: Array,
        squared: Array,
        clock: int,
        repeat: int,
        *limits: float,
    ) -> tuple[int, int]:
        self._call[10:15] = [*map(_described, (x, t, order, etas, squared))]
        self._counts[:], self._limits[:] = (clock, repeat), limits
        for original, twin in self._pairs:
            twin[...] = original
        self._train(self._address)
        for original, twin in self._pairs:
            original[...] = twin
        return int(self._counts[1]), int(self._counts[0])

    def _step(self, plan: Plan) -> list[Array]:
        programs = Program(plan.forward), Program.for_learning(plan)
        tables = np.array([(address(p.table), len(p.table)) for p in programs], np.int64)
        self._alive += programs, tables, plan
        return [
            tables,
            *map(_with_padding, (plan.passes.x, plan.passes.t, plan.passes.miss)),
            plan.dials,
        ]


def _described(array: Array) -> tuple[int, int, int]:
    assert array.flags.c_contiguous
    return address(array), len(array), array.size // len(array)


def _with_padding(matrix: Array) -> Array:
    """The whole memory under a column-major matrix, as a row per column."""
    shape = (matrix.shape[1], matrix.strides[1] // matrix.itemsize)
    return np.lib.stride_tricks.as_strided(matrix.T, shape)

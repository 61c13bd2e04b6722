"""The compiled engine as training sees it: plans laid out in memory for the machine code."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from backprop.core import threads
from backprop.core.arrays import Array, address, padded, zeros
from backprop.core.compiled.native import train_function
from backprop.core.compiled.program import Seat, lanes_of, programs
from backprop.core.steps import Learner, Plan

THREAD_WORK = 150_000  # weights x batch that make one more thread worth waiting for
MOST_THREADS = 8


class CompiledEngine:
    """`epochs.run_epochs` in machine code, for batches of the given full and last size.

    It trains a copy of the weights with padded columns: stores that straddle two vectors
    would take three times as long.
    """

    def __init__(self, learner: Learner, sizes: list[int]) -> None:
        network, state = learner.network, learner.state
        dtype, lanes = network.dtype, lanes_of(network.dtype)
        length = sum(padded(len(w), lanes) * w.shape[1] for w in network.matrices)
        # The spare lines keep arrays of a round length from competing for the same cache slots.
        twins = list(zeros((len(state), length + 5 * lanes), dtype)[:, :length])
        self._pairs = [
            pair
            for flat, twin in zip(state, twins, strict=True)
            for pair in zip(network.split(flat), network.split(twin, lanes), strict=True)
            if pair[0].size
        ]
        self._train = train_function(dtype)
        self._plans = [Plan(replace(learner, state=twins, lanes=lanes), size) for size in sizes]
        self._teams: dict[int, list[_Caller]] = {}
        useful = min(length * sizes[0] // THREAD_WORK, sizes[0] // 16, MOST_THREADS)
        self._threads = (
            min(useful, threads.allowed()) if useful > 1 and learner.recipe.repeat == 1 else 1
        )
        self._crew, self._meeting = threads.Crew(self._threads), zeros((8,), np.int64)
        self._rest, self._next_rest = 0, 1

    def run(self, *arguments: Any) -> tuple[int, int]:
        count = 1 if self._rest else self._threads
        if count not in self._teams:
            seats = (Seat(n, count, self._meeting if count > 1 else None) for n in range(count))
            self._teams[count] = [_Caller(self._plans, seat) for seat in seats]
        team = self._teams[count]
        for caller in team:
            caller.load(*arguments)
        for original, twin in self._pairs:
            twin[...] = original
        if count == 1:
            self._train(team[0].address)
            self._rest = max(self._rest - 1, 0)
        else:
            self._together(team)
        for original, twin in self._pairs:
            original[...] = twin
        return int(team[0].counts[1]), int(team[0].counts[0])

    def _together(self, team: "list[_Caller]") -> None:
        """Threads that wait for each other need a core each. If they lacked one, go alone for a while."""
        busy: list[float] = []

        def work(caller: _Caller) -> None:
            began = time.thread_time()
            self._train(caller.address)
            busy.append(time.thread_time() - began)

        began = time.perf_counter()
        self._crew.do(
            [partial(work, caller) for caller in team], partial(self._meeting.fill, -(2**62))
        )
        crowded = min(busy) < 0.6 * (time.perf_counter() - began)
        self._rest, self._next_rest = (
            (self._next_rest - 1, min(2 * self._next_rest, 64)) if crowded else (0, 1)
        )


class _Caller:
    """One thread's arguments, as a table with a row (address, rows, columns) for each array: five
    for each of the two steps, five of data, then the whole numbers and the real ones."""

    def __init__(self, plans: list[Plan], seat: Seat) -> None:
        self._alive: list[object] = []
        steps = [self._step(plan, seat) for plan in plans]
        self.counts, self._limits = np.zeros(2, np.int64), np.zeros(3)
        arrays = [*steps[0], *steps[-1], *[self.counts] * 6, self._limits]
        self._call = np.array([*map(_described, arrays)], np.int64)
        self.address = address(self._call)

    def load(self, *arguments: Any) -> None:
        self._data = arguments[:5]
        self._call[10:15] = [*map(_described, self._data)]
        self.counts[:], self._limits[:] = arguments[5:7], arguments[7:]

    def _step(self, plan: Plan, seat: Seat) -> list[Array]:
        passes, halves, mine = plan.passes, programs(plan, seat), seat.share(plan.passes.batch)
        rows = [(address(half.table), len(half.table)) for half in halves]
        tables = np.array([*rows, (passes.batch, mine.start)], np.int64)
        self._alive += halves, tables
        x, t, miss = map(_with_padding, (passes.x, passes.t, passes.miss))
        return [tables, x[mine.start : mine.stop], t[mine.start : mine.stop], miss, plan.dials]


def _described(array: Array) -> tuple[int, int, int]:
    assert array.flags.c_contiguous
    return address(array), len(array), array.size // (len(array) or 1)


def _with_padding(matrix: Array) -> Array:
    """The whole memory under a column-major matrix, as a row per column."""
    shape = (matrix.shape[1], matrix.strides[1] // matrix.itemsize)
    return np.lib.stride_tricks.as_strided(matrix.T, shape)

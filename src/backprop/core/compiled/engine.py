"""The compiled engine as training sees it: plans laid out in memory for the machine code."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from backprop.core import threads
from backprop.core.arrays import Array, address, padded, zeros
from backprop.core.compiled.native import entries
from backprop.core.compiled.program import Program, Seat, lanes_of, programs
from backprop.core.network import Network
from backprop.core.operations import Call
from backprop.core.passes import Passes
from backprop.core.steps import Learner, Plan

THREAD_WORK = 150_000  # weights x batch that make one more thread worth waiting for
MOST_THREADS = 8
RETRY = 30  # calls


class CompiledEngine:
    """`epochs.run_epochs` in machine code, for batches of the given full and last size.

    It trains a copy of the weights with padded columns: stores that straddle two vectors
    would take three times as long.
    """

    def __init__(self, learner: Learner, sizes: list[int]) -> None:
        network, state = learner.network, learner.state
        dtype, lanes = network.dtype, lanes_of(network.dtype)
        length = _padded_length(network)
        # The spare lines keep arrays of a round length from competing for the same cache slots.
        twins = list(zeros((len(state), length + 5 * lanes), dtype)[:, :length])
        self._pairs = [
            pair
            for flat, twin in zip(state, twins, strict=True)
            for pair in zip(network.split(flat), network.split(twin, lanes), strict=True)
            if pair[0].size
        ]
        self._plans = [Plan(replace(learner, state=twins, lanes=lanes), size) for size in sizes]
        self._teams: dict[int, list[_Caller]] = {}
        useful = min(length * sizes[0] // THREAD_WORK, sizes[0] // 16, MOST_THREADS)
        self._threads = (
            min(useful, threads.allowed()) if useful > 1 and learner.recipe.repeat == 1 else 1
        )
        self._crew, self._meeting = threads.Crew(self._threads), zeros((8,), np.int64)
        self._pace = _Pace(self._threads, sure=length * sizes[0] > 8 * THREAD_WORK)

    def run(self, *arguments: Any) -> tuple[int, int]:
        count = self._pace.threads()
        if count not in self._teams:
            seats = (Seat(n, count, self._meeting if count > 1 else None) for n in range(count))
            self._teams[count] = [_Caller(self._plans, seat) for seat in seats]
        team = self._teams[count]
        for caller in team:
            caller.load(*arguments)
        for original, twin in self._pairs:
            twin[...] = original
        began, busy = time.perf_counter(), time.thread_time()
        if count == 1:
            team[0].train()
        else:
            jobs = [caller.train for caller in team]
            self._crew.do(jobs, abandon=partial(self._meeting.fill, -(2**62)))
        seconds, (clock, done) = time.perf_counter() - began, team[0].counts.tolist()
        self._pace.note(count, seconds, clock - arguments[5], time.thread_time() - busy)
        for original, twin in self._pairs:
            original[...] = twin
        return done, clock


class _Pace:
    """Chooses between one thread and all. Sharing a step does not pay on cores that are busy or
    far apart, and the result is the same, so now and then it times the way that is not in use."""

    def __init__(self, most: int, sure: bool) -> None:
        self._ways = [most, 1] if sure else [1, most]  # the one in use comes first
        self._until_trial, self._usual = RETRY if sure else 1, math.inf

    def threads(self) -> int:
        return self._ways[self._until_trial <= 0]

    def note(self, threads: int, seconds: float, updates: int, busy: float) -> None:
        if self._until_trial > 0:
            crowded = threads > 1 and busy < 0.7 * seconds
            self._until_trial = 0 if crowded else self._until_trial - 1
            self._usual = seconds / updates
            return
        self._until_trial = RETRY
        if seconds / updates < self._usual:
            self._ways.reverse()


class _Caller:
    """One thread's arguments, as a table with a row (address, rows, columns) for each array: five
    for each of the two steps, five of data, then the whole numbers and the real ones."""

    def __init__(self, plans: list[Plan], seat: Seat) -> None:
        self._alive: list[object] = [plans]
        steps = [self._step(plan, seat) for plan in plans]
        self.counts, self._limits = np.zeros(2, np.int64), np.zeros(3)
        arrays = [*steps[0], *steps[-1], *[self.counts] * 6, self._limits]
        self._call = np.array([*map(_described, arrays)], np.int64)
        self._address, self._entry = address(self._call), entries(plans[0].dw.dtype).train

    def train(self) -> None:
        """A thread in here keeps all that memory alive, even if Ctrl-C has left it behind."""
        self._entry(self._address)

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


def wire(network: Network, batch: int) -> tuple[Passes, list[Call]]:
    """The forward pass alone, on a padded copy of the weights that the caller fills."""
    lanes = lanes_of(network.dtype)
    matrices = network.split(zeros((_padded_length(network),), network.dtype), lanes)
    passes = Passes(network.layers, network.shapes, matrices, batch, lanes)
    program = Program(network.dtype, batch, Seat())
    program.pass_through(list(passes.forward()))
    return passes, [program.run]


def _padded_length(network: Network) -> int:
    return sum(padded(len(w), lanes_of(network.dtype)) * w.shape[1] for w in network.matrices)


def _described(array: Array) -> tuple[int, int, int]:
    assert array.flags.c_contiguous
    return address(array), len(array), array.size // (len(array) or 1)


def _with_padding(matrix: Array) -> Array:
    """The whole memory under a column-major matrix, as a row per column."""
    shape = (matrix.shape[1], matrix.strides[1] // matrix.itemsize)
    return np.lib.stride_tricks.as_strided(matrix.T, shape)

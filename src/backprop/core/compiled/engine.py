"""What Numba compiles: the runner of instruction tables, and the training loop around it."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload_method

from backprop.core import epochs
from backprop.core.arrays import Array, padded, zeros
from backprop.core.compiled import kernels
from backprop.core.compiled.lanes import INDEX, Emitter
from backprop.core.compiled.program import Program, lanes_of
from backprop.core.steps import Learner, Plan

_COMPILING = threading.Lock()


class CompiledStep(NamedTuple):
    """A plan in the form that compiled code can take: an `epochs.Step`, by the methods below."""

    batch: int
    runner: int  # the address of `_runner(dtype)`
    forward_table: Array
    learn_table: Array
    x: Array  # these three have a padded row per pattern
    t: Array
    miss: Array
    dials: Array


@intrinsic
def _run(context: Any, runner: Any, table: Any) -> Any:
    """Call the runner by its address, so that its kernels are not compiled into each caller."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = context.make_array(table)(context, builder, arguments[1])
        kind = ir.FunctionType(ir.VoidType(), [INDEX, INDEX])
        first, count = builder.ptrtoint(rows.data, INDEX), builder.extract_value(rows.shape, 0)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), [first, count])

    return types.void(runner, table), emit


# Without reference counting (`_nrt`), which would cost more than a small layer does.
_LEAN = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


@overload_method(types.BaseNamedTuple, "forward", jit_options=_LEAN)
def _forward(step, x, t, order, start):  # type: ignore[no-untyped-def]
    def forward(step, x, t, order, start):  # type: ignore[no-untyped-def]
        for pattern in range(step.batch):
            row = order[start + pattern]
            for i in range(x.shape[1]):
                step.x[pattern, i] = x[row, i]
            for i in range(t.shape[1]):
                step.t[pattern, i] = t[row, i]
        _run(step.runner, step.forward_table)
        total = step.miss.dtype.type(0)
        for i in range(len(step.miss)):
            total += step.miss[i] * step.miss[i]
        return total

    return forward if step.instance_class is CompiledStep else None


@overload_method(types.BaseNamedTuple, "learn", jit_options=_LEAN)
def _learn(step, eta, clock):  # type: ignore[no-untyped-def]
    def learn(step, eta, clock):  # type: ignore[no-untyped-def]
        step.dials[0], step.dials[1] = eta, clock
        _run(step.runner, step.learn_table)

    return learn if step.instance_class is CompiledStep else None


@intrinsic
def _execute(context: Any, first: Any, count: Any, number: Any) -> Any:
    """Run `count` instructions from the address `first`, on numbers of the same type as `number`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emitter = Emitter(builder, np.dtype(number.name))
        table = builder.inttoptr(arguments[0], INDEX.as_pointer())
        with emitter.loop(arguments[1]) as row:
            kernels.dispatch(emitter, builder.gep(table, [builder.mul(row, INDEX(kernels.WIDTH))]))

    return types.void(first, count, number), emit


def _compile(compiler: Callable[..., Any], function: Any, dtype: np.dtype[Any]) -> Any:
    """Compile `function`, through the disk cache wherever that can be used.

    Numba's cache watches one source file, so the name it files the code under carries a hash of
    all the rest. A name per dtype also keeps two processes from writing to one index.
    """
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    digest = hashlib.sha256(b"".join([*sources, repr(list(kernels.KERNELS)).encode()])).hexdigest()
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ = f"{function.__name__}_{dtype}_{digest[:16]}"
    with suppress(Exception):  # no writable folder, a full disk, a damaged entry
        return compiler(cache=True)(twin)
    return compiler(cache=False)(twin)


@cache
def _runner(dtype: np.dtype[Any]) -> Any:
    number = dtype.type(0)

    def runner(first: int, count: int) -> None:
        _execute(first, count, number)

    return _compile(partial(numba.cfunc, "void(int64, int64)"), runner, dtype)


@cache
def _loop(dtype: np.dtype[Any]) -> Any:
    number, whole, real = numba.from_dtype(dtype), types.int64, types.float64
    table, rows, flat = whole[:, ::1], number[:, ::1], number[::1]
    step = types.NamedTuple([whole, whole, table, table, rows, rows, flat, flat], CompiledStep)
    data = types.Array(number, 2, "C", readonly=True)
    arguments = (
        step,
        step,
        data,
        data,
        whole[::1],
        real[::1],
        real[::1],
        whole,
        whole,
        real,
        real,
        real,
    )
    compiler = partial(numba.njit, [arguments], nogil=True, _nrt=False, error_model="numpy")
    return _compile(compiler, epochs.run_epochs, dtype).overloads[arguments].entry_point


class CompiledEngine:
    """`epochs.run_epochs` in machine code, for batches of the given full and last size.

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
        ]
        self._programs: list[Program] = []
        plans = [Plan(replace(learner, state=twins, lanes=lanes), size) for size in sizes]
        with _COMPILING:
            runner, loop = _runner(dtype).address, _loop(dtype)
        steps = [self._step(plan, runner) for plan in plans]
        self._loop = partial(loop, steps[0], steps[-1])

    def run(self, *arguments: Any) -> tuple[int, int]:
        for original, twin in self._pairs:
            twin[...] = original
        result: tuple[int, int] = self._loop(*arguments)
        for original, twin in self._pairs:
            original[...] = twin
        return result

    def _step(self, plan: Plan, runner: int) -> CompiledStep:
        forward, learn = Program(plan.forward), Program.for_learning(plan)
        self._programs += forward, learn
        x, t, miss = (_with_padding(a) for a in (plan.passes.x, plan.passes.t, plan.passes.miss))
        return CompiledStep(
            len(x), runner, forward.table, learn.table, x, t, miss.ravel(), plan.dials
        )


def _with_padding(matrix: Array) -> Array:
    """The whole memory under a column-major matrix, as a row per column."""
    shape = (matrix.shape[1], matrix.strides[1] // matrix.itemsize)
    return np.lib.stride_tricks.as_strided(matrix.T, shape)

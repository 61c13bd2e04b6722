"""Compiling: the runner of instruction tables, and Numba's translation of the training loop.

Only this module imports Numba, and only a first run imports this module.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, overload_method, register_jitable

from backprop.core.arrays import Array
from backprop.core.compiled import kernels
from backprop.core.compiled.lanes import INDEX, LANE, Emitter
from backprop.core.epochs import run_epochs

_RUNNER = ir.FunctionType(ir.VoidType(), [INDEX, INDEX])  # a table's address and its length
FLUSH_TO_ZERO = 0x8040  # x86's switches that take subnormal numbers, which are slow, as 0

# Without reference counting (`_nrt`), which would cost more than a small layer does.
_LEAN: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_SUMS = _LEAN | {"fastmath": {"reassoc", "contract"}, "forceinline": True}


class CompiledStep(NamedTuple):
    """A plan in the form that compiled code can take: an `epochs.Step`, by the methods below."""

    batch: int
    first: int  # where this thread's share of the batch starts
    runner: int
    tables: int  # where the forward and the learning table are listed, each as address and length
    x: Array  # these three have a padded row per pattern
    t: Array
    miss: Array
    dials: Array


@intrinsic
def _run(context: Any, runner: Any, tables: Any, which: Any) -> Any:
    """Call the runner by its address, so that its kernels are not compiled into each caller."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fields = builder.gep(builder.inttoptr(arguments[1], INDEX.as_pointer()), [arguments[2]])
        table = [builder.load(builder.gep(fields, [INDEX(n)])) for n in range(2)]
        builder.call(builder.inttoptr(arguments[0], _RUNNER.as_pointer()), table)

    return types.void(runner, tables, types.int64), emit


def _reader(number: Any, dimensions: int) -> Any:
    """For compiled code: `read(call, place)` is the array that that row of the table describes."""
    kind = types.Array(number, dimensions, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = builder.inttoptr(arguments[0], ir.ArrayType(INDEX, 3).as_pointer())
        row = builder.load(builder.gep(row, [arguments[1]]))
        start, rows, columns = (builder.extract_value(row, n) for n in range(3))
        array, size = context.make_array(kind)(context, builder), INDEX(number.bitwidth // 8)
        shape = [rows, columns] if dimensions == 2 else [builder.mul(rows, columns)]
        strides = [builder.mul(columns, size), size][-dimensions:]
        data = builder.inttoptr(start, array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    return intrinsic(lambda context, call, place: (kind(types.int64, types.int64), emit))


@overload_method(types.BaseNamedTuple, "forward", jit_options=_SUMS)
def _forward(step, x, t, order, start, clock):  # type: ignore[no-untyped-def]
    def forward(step, x, t, order, start, clock):  # type: ignore[no-untyped-def]
        step.dials[1] = clock
        for pattern in range(len(step.x)):
            row = np.uintp(order[start + step.first + pattern])
            for i in range(x.shape[1]):
                step.x[pattern, i] = x[row, i]
            for i in range(t.shape[1]):
                step.t[pattern, i] = t[row, i]
        _run(step.runner, step.tables, 0)
        total = step.miss.dtype.type(0)
        for i in range(len(step.miss)):
            total += step.miss[i] * step.miss[i]
        return total

    return forward if step.instance_class is CompiledStep else None


@overload_method(types.BaseNamedTuple, "learn", jit_options=_SUMS)
def _learn(step, eta):  # type: ignore[no-untyped-def]
    def learn(step, eta):  # type: ignore[no-untyped-def]
        step.dials[0] = eta
        _run(step.runner, step.tables, 2)

    return learn if step.instance_class is CompiledStep else None


def _loop(dtype: np.dtype[Any]) -> tuple[Any, str]:
    """`run_epochs` on the arguments in a table that `engine.CompiledEngine` describes."""
    epochs = register_jitable(**_LEAN)(run_epochs)
    rows, flat = (_reader(numba.from_dtype(dtype), dimensions) for dimensions in (2, 1))
    wholes, reals = _reader(types.int64, 1), _reader(types.float64, 1)

    def loop(call: int, runner: int) -> Any:
        def step(at: int) -> CompiledStep:
            head: Any = wholes(call, at)
            tables: Any = np.int64(head.ctypes.data)
            x, t = rows(call, at + 1), rows(call, at + 2)
            return CompiledStep(
                head[4], head[5], runner, tables, x, t, flat(call, at + 3), flat(call, at + 4)
            )

        counts, limits = wholes(call, 15), reals(call, 16)
        counts[1], counts[0] = epochs(
            step(0),
            step(5),
            rows(call, 10),
            rows(call, 11),
            wholes(call, 12),
            reals(call, 13),
            reals(call, 14),
            counts[0],
            counts[1],
            limits[0],
            limits[1],
            limits[2],
        )
        return counts[0]  # Numba drops writes to an array that it never sees read

    compiled = numba.njit(
        "int64(int64, int64)", no_cpython_wrapper=True, no_cfunc_wrapper=True, **_LEAN
    )(loop)
    (signature,) = compiled.signatures
    name = compiled.overloads[signature].fndesc.mangled_name
    return binding.parse_assembly(compiled.inspect_llvm(signature)), name


def _runner(module: Any, dtype: np.dtype[Any]) -> Any:
    function = ir.Function(module, _RUNNER, "runner")
    function.attributes.add("noinline")
    builder = ir.IRBuilder(function.append_basic_block())
    emitter, table = Emitter(builder, dtype), builder.inttoptr(function.args[0], INDEX.as_pointer())
    with emitter.loop(function.args[1]) as row:
        kernels.dispatch(emitter, builder.gep(table, [builder.mul(row, INDEX(kernels.WIDTH))]))
    builder.ret_void()
    return function


def _entry(module: Any, loop: str, runner: Any) -> None:
    """`train(address)`, for C's conventions. Numba's put a result and an exception first."""
    builder = ir.IRBuilder(
        ir.Function(module, ir.FunctionType(ir.VoidType(), [INDEX]), "train").append_basic_block()
    )
    result, exception, before, during = (
        builder.alloca(kind) for kind in (INDEX, INDEX, LANE, LANE)
    )
    inner = ir.Function(
        module, ir.FunctionType(LANE, [result.type, result.type, INDEX, INDEX]), loop
    )
    if x86 := module.triple.startswith("x86_64"):
        kind = ir.FunctionType(ir.VoidType(), [before.type])
        read, write = (ir.Function(module, kind, f"llvm.x86.sse.{n}mxcsr") for n in ("st", "ld"))
        builder.call(read, [before])
        builder.store(builder.or_(builder.load(before), LANE(FLUSH_TO_ZERO)), during)
        builder.call(write, [during])
    builder.call(
        inner, [result, exception, builder.function.args[0], builder.ptrtoint(runner, INDEX)]
    )
    if x86:
        builder.call(write, [before])
    builder.ret_void()


def object_code(dtype: np.dtype[Any], machine: Any) -> bytes:
    """Machine code whose entries, `train` and `runner`, need neither Numba nor Python to run."""
    loop, name = _loop(dtype)
    module = ir.Module()
    module.triple, module.data_layout = loop.triple, loop.data_layout
    _entry(module, name, _runner(module, dtype))
    whole = binding.parse_assembly(str(module))
    whole.link_in(loop)
    for function in whole.functions:
        if function.name not in {"train", "runner"} and not function.is_declaration:
            function.linkage = "internal"
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(whole, passes)
    return bytes(machine.emit_object(whole))

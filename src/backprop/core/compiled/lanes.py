"""Arithmetic on SIMD vectors, written through Numba's llvmlite.

A compiler's own vectorizer gives up on loops of ten neurons and on `exp`. Here each Python
operator on a `Lanes` emits one vector instruction, which LLVM fits to whatever processor it has.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir

from backprop.core.formulas import COMPOSED

VECTOR_BYTES = 64 if binding.get_host_cpu_features().get("avx512f") else 32
INDEX = ir.IntType(64)
LANE = ir.IntType(32)


class Emitter:
    """Writes vector code for one dtype into the function being compiled."""

    def __init__(self, builder: Any, dtype: np.dtype[Any]) -> None:
        self.builder, self.dtype = builder, dtype
        self.width = VECTOR_BYTES // dtype.itemsize
        self.scalar = ir.DoubleType() if dtype.itemsize == 8 else ir.FloatType()
        self.vector = ir.VectorType(self.scalar, self.width)
        self.bits = ir.VectorType(ir.IntType(8 * dtype.itemsize), self.width)

    def lanes(self, value: "Lanes | float") -> "Lanes":
        if isinstance(value, Lanes):
            return value
        return Lanes(self, self.vector([float(self.dtype.type(value))] * self.width))

    def do(self, ufunc: np.ufunc, *operands: "Lanes | float") -> "Lanes":
        """One line of a formula."""
        lanes = map(self.lanes, operands)
        return UFUNCS[ufunc](*lanes) if ufunc in UFUNCS else COMPOSED[ufunc](self.do, *lanes)

    def _spread(self, value: Any) -> Any:
        first = self.builder.insert_element(
            ir.VectorType(value.type, self.width)(None), value, LANE(0)
        )
        return self.builder.shuffle_vector(first, first, ir.VectorType(LANE, self.width)(None))

    def splat(self, pointer: Any) -> "Lanes":
        """The number at `pointer`, in every lane."""
        return Lanes(self, self._spread(self.builder.load(pointer)))

    def load(self, pointer: Any) -> "Lanes":
        pointer = self.builder.bitcast(pointer, self.vector.as_pointer())
        return Lanes(self, self.builder.load(pointer, align=self.dtype.itemsize))

    def store(self, pointer: Any, lanes: "Lanes") -> None:
        pointer = self.builder.bitcast(pointer, self.vector.as_pointer())
        self.builder.store(lanes.value, pointer, align=self.dtype.itemsize)

    def first(self, count: Any, lanes: "Lanes", rest: "Lanes | float") -> "Lanes":
        """The first `count` lanes of one vector and the others of `rest`: a column's ragged end."""
        count = self._spread(self.builder.trunc(count, self.bits.element))
        inside = self.builder.icmp_signed("<", self.bits(list(range(self.width))), count)
        return Lanes(self, self.builder.select(inside, lanes.value, self.lanes(rest).value))

    def interleaved(self, a: "Lanes", b: "Lanes") -> tuple["Lanes", "Lanes"]:
        """a0 b0 a1 b1 ..., as two vectors."""
        order = [n // 2 + n % 2 * self.width for n in range(2 * self.width)]
        halves = (
            ir.VectorType(LANE, self.width)(order[n : n + self.width]) for n in (0, self.width)
        )
        low, high = (Lanes(self, self.builder.shuffle_vector(a.value, b.value, h)) for h in halves)
        return low, high

    def store_folded(self, pointer: Any, lanes: "Lanes", join: Callable[..., "Lanes"]) -> None:
        """Join all lanes into one number, by halves, and store it."""
        for half in (2**n for n in reversed(range(self.width.bit_length() - 1))):
            swap = ir.VectorType(LANE, self.width)([lane ^ half for lane in range(self.width)])
            lanes = join(
                lanes, Lanes(self, self.builder.shuffle_vector(lanes.value, lanes.value, swap))
            )
        self.builder.store(self.builder.extract_element(lanes.value, LANE(0)), pointer)

    @contextmanager
    def loop(self, stop: Any, step: int = 1, start: Any = None) -> Iterator[Any]:
        """The code written inside runs for each index from `start` or 0, by `step`, under `stop`."""
        builder, before, start = self.builder, self.builder.block, start or INDEX(0)
        body, after = builder.append_basic_block(), builder.append_basic_block()
        builder.cbranch(builder.icmp_signed(">", stop, start), body, after)
        builder.position_at_end(body)
        index = builder.phi(INDEX)
        index.add_incoming(start, before)
        yield index
        following = builder.add(index, INDEX(step))
        index.add_incoming(following, builder.block)
        builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
        builder.position_at_end(after)


class Lanes:
    """One vector. Comparisons give 1.0 or 0.0, as a formula expects."""

    def __init__(self, emitter: Emitter, value: Any) -> None:
        self.emitter, self.value = emitter, value

    def _emit(self, instruction: str, other: "Lanes | float") -> "Lanes":
        # `contract` allows fused multiply-add and nothing else: NaN must stay NaN.
        emit = getattr(self.emitter.builder, instruction)
        return Lanes(
            self.emitter, emit(self.value, self.emitter.lanes(other).value, flags=["contract"])
        )

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fadd", other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fsub", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fmul", other)

    def __truediv__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fdiv", other)

    def choose(
        self, test: str, other: "Lanes | float", yes: "Lanes | float", no: "Lanes | float"
    ) -> "Lanes":
        """`yes` in the lanes where `self <test> other`, and `no` elsewhere, NaN included."""
        builder, lanes = self.emitter.builder, self.emitter.lanes
        passed = builder.fcmp_ordered(test, self.value, lanes(other).value)
        return Lanes(self.emitter, builder.select(passed, lanes(yes).value, lanes(no).value))

    def call(self, name: str) -> "Lanes":
        """One of LLVM's own functions, such as sqrt."""
        emitter = self.emitter
        function = emitter.builder.module.declare_intrinsic(
            f"llvm.{name}.v{emitter.width}f{8 * emitter.dtype.itemsize}",
            fnty=ir.FunctionType(emitter.vector, [emitter.vector]),
        )
        return Lanes(emitter, emitter.builder.call(function, [self.value]))


class Variable:
    """A vector that changes inside a loop."""

    def __init__(self, start: Lanes) -> None:
        self.emitter = start.emitter
        with self.emitter.builder.goto_entry_block():
            self.slot = self.emitter.builder.alloca(start.value.type)
        self.lanes = start

    @property
    def lanes(self) -> Lanes:
        return Lanes(self.emitter, self.emitter.builder.load(self.slot))

    @lanes.setter
    def lanes(self, new: Lanes) -> None:
        self.emitter.builder.store(new.value, self.slot)


def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    return a.choose("<", b, b, a)


def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    return a.choose(">", b, b, a)


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """2**k and exp(r) - 1, where x = k ln 2 + r and r is small enough for a Taylor series."""
    emitter, builder = x.emitter, x.emitter.builder
    info = np.finfo(emitter.dtype)
    limit = (info.maxexp - 3) * math.log(2)
    x = minimum(maximum(x, -limit), limit)
    # Adding this rounds to a whole number, and leaves the exponent of 2**k in the lowest bits.
    shift = 1.5 * 2.0**info.nmant + info.maxexp - 1
    shifted = x * (1 / math.log(2)) + shift
    k = shifted - shift
    exponent = builder.shl(
        builder.bitcast(shifted.value, emitter.bits), emitter.bits(int(info.nmant))
    )
    r = x - k * (355 / 512) - k * -2.1219444005469058e-4  # ln 2 in two parts, the first exact
    terms = [emitter.lanes(1 / math.factorial(n)) for n in range(1, 14 if info.bits == 64 else 8)]
    power = r
    while len(terms) > 1:  # Estrin's scheme: a shorter chain of dependent steps than Horner's
        pairs = [high * power + low for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, power = pairs + terms[2 * len(pairs) :], power * power
    return Lanes(emitter, builder.bitcast(exponent, emitter.vector)), terms[0] * r


def exp(x: Lanes) -> Lanes:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


def expm1(x: Lanes) -> Lanes:
    scale, rest = _exp_parts(x)
    return scale * rest + (scale - 1)


def tanh(x: Lanes) -> Lanes:
    grown = expm1(x * 2)
    return grown / (grown + 2)


def _from_libm(name: str, *operands: Lanes) -> Lanes:
    """C's function of that name, a lane at a time."""
    emitter, builder = operands[0].emitter, operands[0].emitter.builder
    function = builder.module.declare_intrinsic(
        name + "f" * (emitter.dtype.itemsize == 4),
        fnty=ir.FunctionType(emitter.scalar, [emitter.scalar] * len(operands)),
    )
    vector = emitter.vector(None)
    for lane in map(LANE, range(emitter.width)):
        numbers = [builder.extract_element(operand.value, lane) for operand in operands]
        vector = builder.insert_element(vector, builder.call(function, numbers), lane)
    return Lanes(emitter, vector)


# With `formulas.COMPOSED`, everything that a formula may use.
UFUNCS: dict[np.ufunc, Callable[..., Lanes]] = {
    np.add: Lanes.__add__,
    np.subtract: Lanes.__sub__,
    np.multiply: Lanes.__mul__,
    np.divide: Lanes.__truediv__,
    np.negative: lambda a: a * -1,
    np.maximum: maximum,
    np.minimum: minimum,
    np.greater: lambda a, b: a.choose(">", b, 1, 0),
    np.greater_equal: lambda a, b: a.choose(">=", b, 1, 0),
    np.less: lambda a, b: a.choose("<", b, 1, 0),
    np.less_equal: lambda a, b: a.choose("<=", b, 1, 0),
    np.equal: lambda a, b: a.choose("==", b, 1, 0),
    np.absolute: lambda a: a.call("fabs"),
    np.sign: lambda a: a.choose(">", 0, 1, a.choose("<", 0, -1, a)),
    np.exp: exp,
    np.expm1: expm1,
    np.tanh: tanh,
    np.sqrt: lambda a: a.call("sqrt"),
    np.floor: lambda a: a.call("floor"),
    np.sin: lambda a: a.call("sin"),
    np.cos: lambda a: a.call("cos"),
    np.ceil: lambda a: a.call("ceil"),
    np.log: lambda a: a.call("log"),
    np.power: partial(_from_libm, "pow"),
    np.arctan: partial(_from_libm, "atan"),
    np.arcsinh: partial(_from_libm, "asinh"),
}

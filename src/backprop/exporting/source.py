"""C source under construction, and the room that it will take on a chip.

Constants are counted exactly. The sizes of code are upper bounds, measured with arm-none-eabi-gcc 12
for the chip in `BASIS`; the tests link real headers and hold the figures to what that gives.
"""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array, padded
from backprop.errors import DataError

BASIS = "Cortex-M4F, gcc -Os, newlib-nano"
LONGEST_STRING = 4095  # bytes that C99 promises to take in one literal


class Library(NamedTuple):
    """Routines that the linker adds."""

    flash: int
    stack: int = 0
    soft: int = 0  # more flash, on a chip with no floating-point unit


LIBRARIES = {
    "float": Library(170, 16, 3950),  # with memset, which a compiler makes of a loop
    "memcpy": Library(310),
    "double": Library(1060, 16, 2400),
    "double ==": Library(280, 24, 400),
    "errno": Library(120, 100),
    "sqrtf": Library(90, 24, 200),
    "expf": Library(650, 24),
    "logf": Library(640, 24),
    "tanhf": Library(950, 40),
    "atanf": Library(470, 32),
    "asinhf": Library(1430, 56, 300),
    "powf": Library(2420, 80, 300),
    "floorf": Library(140, 8),
    "ceilf": Library(140, 8),
    "sinf": Library(4300, 520),
    "cosf": Library(4300, 520),
    "sin": Library(6900, 820, 1600),
}
_SET_ERRNO = {"sqrtf", "expf", "logf", "tanhf", "asinhf", "powf"}
_TYPES = {
    "float": "f4",
    "double": "f8",
    "unsigned char": "u1",
    "short": "i2",
    "long": "i4",
}


@dataclass(frozen=True)
class Footprint:
    """In bytes, for a program that calls every function of the header."""

    weights: int
    tables: int  # the other constants: preparation, labels and the self-test
    code: int
    library: int  # libm, and arithmetic on doubles
    ram: int  # the stack during a call
    soft_float: int  # what a chip with no floating-point unit adds to `flash`

    @property
    def flash(self) -> int:
        return self.weights + self.tables + self.code + self.library


class _Constant(NamedTuple):
    ctype: str
    name: str
    values: Array


class Source:
    """In the code given to it, `$name` is a prefixed name and `$NAME` a prefixed macro.

    Users' text comes in through `quoted` and `strings` alone, which never let a `$` through as one.
    """

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.number = "float"  # the type of the values that go in and come out
        self.comment: list[str] = []
        self.ends: tuple[dict[str, str], dict[str, str]] = ({}, {})
        self.libraries = {"float"}
        self.weights = self.tables = self.instructions = self.stack = 0
        self._parts: list[str | _Constant] = []

    def code(self, text: str, size: int = 0) -> None:
        """`size` is the flash that it compiles to. Lines that hold only `~` are left out."""
        lines = textwrap.dedent(text).strip("\n").split("\n")
        self._parts.append("\n".join(line for line in lines if line.strip() != "~"))
        self.instructions += size

    def function(self, head: str, lines: Iterable[str], size: int = 0) -> None:
        self.code("\n".join([head, "{", *(f"    {line}" for line in lines), "}"]), size)

    def calls(self, text: str) -> str:
        """Take note of the libm functions in some code."""
        self.libraries |= LIBRARIES.keys() & set(re.findall(r"(?<![\w$(])(\w+)\(", text))
        return text

    def constant(self, ctype: str, name: str, values: Any, weights: bool = False) -> None:
        with np.errstate(over="ignore"):
            array = np.ravel(values).astype(_TYPES[ctype])
        if np.isinf(array).any():
            raise DataError("The model holds a number too large for C's float. Export it as ONNX.")
        self._parts.append(_Constant(ctype, name, array))
        if weights:
            self.weights += array.nbytes
        else:
            self.tables += padded(array.nbytes, 4) + 4 * (ctype == "double")

    def counts(self, name: str, values: Sequence[int]) -> None:
        """Whole numbers, in the smallest type that holds them."""
        small = min(values) >= 0 and max(values) < 256
        self.constant(
            "unsigned char" if small else "short" if max(values) < 2**15 else "long", name, values
        )

    def strings(self, name: str, texts: Sequence[str]) -> None:
        encoded = [text.encode(errors="replace") for text in texts]
        if len(longest := max(encoded, key=len)) > LONGEST_STRING:
            raise DataError(
                f"A label or category is {len(longest):,} bytes long, and C99 takes "
                f"{LONGEST_STRING:,}. Shorten it, or export the model as ONNX."
            )
        lines = "".join(f'    "{_escaped(data)}",\n' for data in encoded)
        self._parts.append(f"static const char *const ${name}[{len(texts)}] = {{\n{lines}}};")
        self.tables += padded(sum(len(data) + 5 for data in encoded), 4)

    def footprint(self) -> Footprint:
        names = self.libraries | ({"errno"} if self.libraries & _SET_ERRNO else set())
        libraries = [LIBRARIES[name] for name in names]
        deepest = max(LIBRARIES[name].stack for name in self.libraries)
        return Footprint(
            self.weights,
            self.tables,
            self.instructions,
            sum(library.flash for library in libraries),
            self.stack + deepest + LIBRARIES["errno"].stack * ("errno" in names),
            sum(library.soft for library in libraries) + self.instructions // 3,
        )

    def text(self) -> str:
        body = "\n\n".join(p if isinstance(p, str) else _declared(p) for p in self._parts)
        # Another model under the same prefix must fail to compile, not be skipped by the guard.
        guard = f"$H_{hashlib.sha256(body.encode()).hexdigest()[:8].upper()}"
        comment = "\n".join(f" * {line}".rstrip() for line in self.comment)
        text = f"/*{comment[2:]}\n */\n#ifndef {guard}\n#define {guard}\n\n{body}\n\n#endif\n"
        text = re.sub(r"\$(?=[A-Z])", f"{self.prefix.upper()}_", text)
        return text.replace("$", f"{self.prefix}_").replace("\0", "$")


def literal(value: float, ctype: str = "float") -> str:
    """The shortest spelling that gives back the same float or double."""
    if not np.isfinite(value):
        return "NAN" if np.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    return f"{np.float32(value)!s}f" if ctype == "float" else repr(float(value))


def _declared(constant: _Constant) -> str:
    ctype, name, values = constant
    words = values.astype(str).tolist()
    if values.dtype.kind == "f":
        ending = "f" * (ctype == "float")
        words = ["NAN" if word == "nan" else word + ending for word in words]
    across = 96 // (max(map(len, words)) + 2)
    rows = (", ".join(words[start : start + across]) for start in range(0, len(words), across))
    lines = "".join(f"    {row},\n" for row in rows)
    return f"static const {ctype} ${name}[{len(words)}] = {{\n{lines}}};"


def _escaped(data: bytes) -> str:
    """The inside of a string literal. An octal escape, unlike a hex one, ends after three digits."""
    return "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?$' else f"\\{byte:03o}"
        for byte in data
    )


def quoted(text: object) -> str:
    """For a comment: readable, but unable to end it, start a line or make a trigraph."""
    shown = "".join(
        char
        if char.isprintable() and char not in '"\\'
        else _escaped(char.encode(errors="replace"))
        for char in str(text)
    )
    shown = re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda found: f"\\{ord(found[0]):03o}", shown)
    return '"' + shown.replace("$", "\0") + '"'  # `Source.text` turns it back, after the prefixes

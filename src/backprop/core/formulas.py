"""A formula is a plain function of arrays, written once and run by either engine.

Calling it on symbols lists the NumPy operations inside. The NumPy engine replays that list into
buffers it already has; the compiled engine turns the same list into one loop.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class Line(NamedTuple):
    """One operation of a formula. An `int` names an argument or an earlier line's result."""

    ufunc: np.ufunc
    operands: tuple[int | float, ...]


class Formula:
    """An elementwise function made of arithmetic, comparisons and NumPy's ufuncs.

    Positional parameters are arrays of one shape. Keyword-only parameters are numbers: one for
    the whole array, or one for each column.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        signature = inspect.getfullargspec(function)
        self.function = function
        self.arrays, self.numbers = signature.args, signature.kwonlyargs
        self.arity = len(self.arrays) + len(self.numbers)
        self.lines: list[Line] = []
        symbols = [_Symbol(self, place) for place in range(self.arity)]
        numbers = dict(zip(self.numbers, symbols[len(self.arrays) :], strict=True))
        results = function(*symbols[: len(self.arrays)], **numbers)
        self.results = [r.place for r in (results if isinstance(results, tuple) else [results])]
        FORMULAS.append(self)

    def given(self, known: dict[int, float]) -> tuple[dict[int, Line], list[int | float]]:
        """The lines, by place, and the results, once some arguments are known numbers.

        Beta is often 1 and weight decay 0, and then their operations drop out.
        """
        same: dict[int | float, int | float] = {}
        lines = {}

        def resolved(operand: int | float) -> int | float:
            return (
                known.get(operand, same.get(operand, operand))
                if isinstance(operand, int)
                else operand
            )

        for place, (ufunc, operands) in enumerate(self.lines, self.arity):
            line = Line(ufunc, tuple(map(resolved, operands)))
            if (plain := _plainly(line)) is None:
                lines[place] = line
            else:
                same[place] = plain
        results = [*map(resolved, self.results)]
        needed = {p for p in results if isinstance(p, int)}
        for place in reversed(lines):
            needed |= {p for p in lines[place].operands if isinstance(p, int) and place in needed}
        return {place: line for place, line in lines.items() if place in needed}, results

    def __repr__(self) -> str:
        return f"Formula({self.arrays}, {self.numbers}, {self.lines}, {self.results})"


def _plainly(line: Line) -> int | float | None:
    """What a line comes to, if that takes no work on arrays."""
    ufunc, operands = line
    numbers = [x for x in operands if isinstance(x, float)]
    if len(numbers) == len(operands):
        return float(ufunc(*numbers))
    if ufunc is np.multiply and numbers in ([0], [1]):
        return next(x for x in operands if isinstance(x, int)) if numbers[0] else 0.0
    if ufunc is np.subtract and numbers == [0] and isinstance(operands[1], float):
        return operands[0]
    return None


class _Symbol(NDArrayOperatorsMixin):
    """Stands in for an array and writes down what is done to it."""

    def __init__(self, formula: Formula, place: int) -> None:
        self.formula, self.place = formula, place

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> "_Symbol":
        operands = tuple(x.place if isinstance(x, _Symbol) else float(x) for x in inputs)
        self.formula.lines.append(Line(ufunc, operands))
        return _Symbol(self.formula, self.formula.arity + len(self.formula.lines) - 1)


def _logaddexp(do: Callable[..., Any], a: Any, b: Any) -> Any:
    gap = do(np.negative, do(np.absolute, do(np.subtract, a, b)))
    return do(np.add, do(np.maximum, a, b), do(np.log, do(np.add, do(np.exp, gap), 1.0)))


# Ufuncs in terms of plainer ones, for the compiled engine and the exporters where they lack them.
# `do(ufunc, *operands)` carries out one of the plainer.
COMPOSED: dict[np.ufunc, Callable[..., Any]] = {
    np.positive: lambda do, a: a,
    np.square: lambda do, a: do(np.multiply, a, a),
    np.reciprocal: lambda do, a: do(np.divide, 1.0, a),
    np.expm1: lambda do, a: do(np.subtract, do(np.exp, a), 1.0),
    np.log1p: lambda do, a: do(np.log, do(np.add, a, 1.0)),
    np.logaddexp: _logaddexp,
    np.not_equal: lambda do, a, b: do(np.subtract, 1.0, do(np.equal, a, b)),
}


FORMULAS: list[Formula] = []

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

    def __repr__(self) -> str:
        return f"Formula({self.arrays}, {self.numbers}, {self.lines}, {self.results})"


class _Symbol(NDArrayOperatorsMixin):
    """Stands in for an array and writes down what is done to it."""

    def __init__(self, formula: Formula, place: int) -> None:
        self.formula, self.place = formula, place

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> "_Symbol":
        operands = tuple(x.place if isinstance(x, _Symbol) else float(x) for x in inputs)
        self.formula.lines.append(Line(ufunc, operands))
        return _Symbol(self.formula, self.formula.arity + len(self.formula.lines) - 1)


FORMULAS: list[Formula] = []

"""Numbers that stand for "missing", such as -200 or 9999."""

import re
from collections.abc import Iterable

import numpy as np

from backprop.core.arrays import Array
from backprop.tables.table import Column

_NINES = re.compile(r"9+(\.9+)?")
_NEGATIVE = re.compile(r"-(\d0*|9+(\.9+)?|(\d)\3+|32768|32767)")


def find(columns: Iterable[Column]) -> dict[str, tuple[float, ...]]:
    """Each column's codes. One that is repeated in any column holds wherever it would be far out."""
    numeric = {c.name: c.values for c in columns if c.kind == "number" and len(c.values)}
    ends = {name: (np.fmin.reduce(v), np.fmax.reduce(v)) for name, v in numeric.items()}
    codes = {
        float(end)
        for name, values in numeric.items()
        for end in ends[name]
        if _looks_like_code(end) and (values == end).sum() > 1 and _is_far(end, values)
    }
    found = {
        name: tuple(
            code
            for code in sorted(codes)
            if not ends[name][0] < code < ends[name][1] and _is_far(code, values)
        )
        for name, values in numeric.items()
    }
    return {name: marks for name, marks in found.items() if marks}


def _looks_like_code(value: float) -> bool:
    return bool((_NEGATIVE if value < 0 else _NINES).fullmatch(f"{value:.12g}"))


def _is_far(code: float, values: Array) -> bool:
    """Further from the rest than they spread; or negative, and well clear of a rest that never is."""
    rest = np.unique(values[(values != code) & ~np.isnan(values)])
    if len(rest) < 2 or (code > 0 and _are_prices(rest)):
        return False
    if abs(code - np.clip(code, rest[0], rest[-1])) > np.ptp(rest):
        return True
    return bool(
        code < 0 <= rest[0] and rest[0] - code > 3 * np.ptp(rest[: max(5, len(rest) // 50)])
    )


def _are_prices(values: Array) -> bool:
    """Beside 9.99, 19.99 and 29.99, a 99.99 is one more of the kind."""
    return bool(np.mean([f"{v:.12g}".endswith("9") for v in values[-50:]]) > 0.5)


def blanked(column: Column, codes: Iterable[float]) -> Array:
    """The column's values, with NaN for the codes."""
    return np.where(np.isin(column.values, list(codes)), np.nan, column.values)

"""Which columns of a table are wanted, under what names and as what kinds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from backprop.errors import DataError
from backprop.tables.choices import Reading
from backprop.tables.table import fold, listed, positions, shown


class Wanted(NamedTuple):
    at: int
    name: str
    kind: str | None  # None leaves it to the cells


def as_chosen(names: list[str], reading: Reading, source: str) -> list[Wanted]:
    """Every column, with the kinds that the user chose."""
    kinds = dict.fromkeys(positions(reading.categorical, names, source), "text")
    kinds |= dict.fromkeys(positions(reading.ignore, names, source), "unused")
    return [Wanted(at, name, kinds.get(at)) for at, name in enumerate(names)]


def as_trained(
    names: Sequence[str], header: bool, expected: Mapping[str, str], named: bool, source: str
) -> list[Wanted]:
    """The training table's used columns that are here. `named` says whether that one had a header."""
    if header and (named or all(name in expected for name in names)):
        places = _by_name(names, expected, source)
    else:
        places = _by_position(len(names), expected, source)
    wanted = (
        Wanted(at, name, expected[name].removeprefix("target:")) for name, at in places.items()
    )
    return [one for one in wanted if one.kind != "unused"]


def _by_name(names: Sequence[str], expected: Mapping[str, str], source: str) -> dict[str, int]:
    exact = {name: at for at, name in enumerate(names)}
    alike: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if name not in expected:
            alike.setdefault(fold(name), []).append(at)
    places = {}
    for name in expected:
        found = [exact[name]] if name in exact else alike.pop(fold(name), [])
        if len(found) > 1 or (f"{name} (2)" in exact and f"{name} (2)" not in expected):
            raise DataError(f"{source} has more than one column {shown(name)}. Keep only one.")
        if found:
            places[name] = found[0]
    return places


def inputs_of(expected: Mapping[str, str]) -> list[str]:
    return [name for name, kind in expected.items() if not kind.startswith("target:")]


def _by_position(width: int, expected: Mapping[str, str], source: str) -> dict[str, int]:
    inputs = inputs_of(expected)
    for names in (list(expected), inputs):
        if width == len(names):
            return {name: at for at, name in enumerate(names)}
    whole = f", or {len(expected)} with the target" if len(expected) > len(inputs) else ""
    raise DataError(
        f"{source} has {width} column{'s' * (width != 1)} and no names to match. "
        f"The model needs {len(inputs)}{whole}, in this order: {listed(expected)}."
    )

"""The settings of a sweep: lists and ranges, crossed with each other."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

from backprop.errors import SettingError
from backprop.settings import OPTIONS, Settings

MOST_RUNS = 100_000

_RANGE = re.compile(r"(\d+(?:\.\d+)?)\.\.(\d+(?:\.\d+)?)(?:/(\d*\.?\d+))?")
_DASHED = re.compile(r"(\d+(?:\.\d+)?)[-–](\d+(?:\.\d+)?)")


def values_of(name: str, value: Any) -> Sequence[Any]:
    """Single values, from "4..13", "0.2,0.6", "0.1..0.9/0.2" or a Python list."""
    if name in {"folds", "test"} and re.search(r",|\.\.", str(value)):
        raise SettingError(f"--{name} decides which rows judge a sweep, so it takes one number.")
    if OPTIONS[name].reading or OPTIONS[name].repeats or not isinstance(value, Iterable):
        return [value]
    if not isinstance(value, str):
        return value if isinstance(value, range) else list(value)
    values: list[str] = []
    for part in map(str.strip, value.split(",")):
        if name != "layers" and (dashed := _DASHED.fullmatch(part)):
            raise SettingError(f"A range has two dots: write {dashed[1]}..{dashed[2]}, not {part}.")
        if not (match := _RANGE.fullmatch(part)):
            values.append(part)
            continue
        first, last = Decimal(match[1]), Decimal(match[2])
        places = max(len(end.partition(".")[2]) for end in match.group(1, 2))
        step = Decimal(match[3] or f"1e-{places}")
        if last < first or not step:
            raise SettingError(
                f"The range {part} is empty. Write it from low to high, as in 4..13."
            )
        count = int((last - first) / step) + 1
        check_runs(len(values) + count)
        values += [str(first + n * step) for n in range(count)]
    return values


def cross(options: dict[str, Any], seeds: int) -> list[Settings]:
    """Every combination once. Only the momentum rule takes its turn with each alpha."""
    Settings.of(**dict.fromkeys(options))  # refuses an unknown name
    lists = {name: values_of(name, value) for name, value in options.items() if value is not None}
    if empty := [name for name, values in lists.items() if not values]:
        raise SettingError(f"The list for {empty[0]} is empty.")
    check_runs(seeds * math.prod(map(len, lists.values())))
    parsed = [
        dict.fromkeys(getattr(Settings.of(**{name: v}), name) for v in lists[name])
        for name in lists
    ]
    grid = [Settings(**dict(zip(lists, values, strict=True))) for values in product(*parsed)]
    if any(settings.rule == "momentum" for settings in grid):
        grid = [s if s.rule == "momentum" else replace(s, alpha=None) for s in grid]
    return list(dict.fromkeys(grid))


def check_runs(runs: int) -> None:
    if runs > MOST_RUNS:
        raise SettingError(
            f"That is {runs:,} runs, and a sweep takes at most {MOST_RUNS:,}. Narrow it."
        )

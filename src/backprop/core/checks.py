"""Checks of single settings. Each returns the value as a plain Python type or says what is wrong."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from backprop.errors import SettingError


def whole(name: str, value: object, least: int = 1, most: int = 10**12) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if int(value) > most:
        raise SettingError(f"{name} can be at most {most:,}, not {value}.")
    return int(value)


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SettingError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def between(name: str, value: object, low: float = 0, high: float = 1) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise SettingError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    spelled = str(value).strip().lower().replace("_", "-")
    if spelled not in choices:
        raise SettingError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
    return spelled

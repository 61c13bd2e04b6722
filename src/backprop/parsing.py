"""Reading an option's value, typed as text or given from Python."""

import codecs
import os
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from backprop.core import checks, spec
from backprop.errors import SettingError

# Takes the option's name and a value, typed as text or given from Python.
Parse: TypeAlias = Callable[[str, Any], Any]


def number(check: Parse) -> Parse:
    def parse(name: str, value: Any) -> Any:
        if isinstance(value, str):
            if "," in value:
                point = value.replace(",", "." if check is not _count and "." not in value else "")
                hint = (
                    f"Write {point}" if value.count(",") == 1 and "." not in value else "Give one"
                )
                raise SettingError(
                    f"{name} takes one number, not {value}. {hint}; lists are for sweep."
                )
            try:
                value = int(value) if value.strip().lstrip("+-").isdecimal() else float(value)
            except ValueError:
                raise SettingError(f"{name} must be a number, not {value!r}.") from None
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return check(name, value)

    return parse


def one_of(choices: Collection[str]) -> Parse:
    return partial(checks.choice, choices=choices)


def per_layer(parse: Parse) -> Parse:
    def each(name: str, value: Any) -> Any:
        parts = value.split(":") if isinstance(value, str) else value
        return tuple(
            parse(name, part) for part in (parts if isinstance(parts, list | tuple) else [parts])
        )

    return each


def _count(name: str, value: Any) -> int:
    return checks.whole(name, value)


count = number(_count)
natural = number(partial(checks.whole, least=0, most=2**64))
positive = number(checks.positive)
share = number(checks.between)


def sizes(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        if "," in value:
            two = re.sub(r"\s*,\s*", "x", value)
            raise SettingError(
                f"{name} takes no comma. Write {two} for layers; lists are for sweep."
            )
        value = [] if value.lower() == "none" else re.split("[xX×]", value)
    parts = value if isinstance(value, list | tuple) else [value]
    return tuple(count(f"The number of neurons in {name}", part) for part in parts)


def picture_size(name: str, value: Any) -> tuple[int, int]:
    parts = re.split("[xX×]", value) if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise SettingError(f"{name} is width x height, such as 9x14, not {value!r}.")
    width, height = (number(partial(checks.whole, least=2, most=256))(name, part) for part in parts)
    return width, height


def batch(name: str, value: Any) -> Any:
    return "full" if str(value).lower() == "full" else count(name, value)


def file_or_share(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike) and not re.fullmatch(r"[-+]?[\d.,]+", str(value)):
        return os.fspath(value)
    if np.iterable(value) and not isinstance(value, str):
        raise SettingError(f"{name} is a share or a file's name. Save these rows to a file first.")
    return number(partial(checks.between, high=0.9))(name, value)


def encoding(name: str, value: Any) -> str:
    try:
        "".encode(value)
    except (LookupError, TypeError, UnicodeError):
        raise SettingError(f"Unknown {name} {value!r}. Try utf-8, cp1250 or cp1252.") from None
    return codecs.lookup(value).name


def switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise SettingError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def text(name: str, value: Any) -> str:
    """Under an ASCII locale, Python leaves the UTF-8 of a command line undecoded."""
    return str(value).encode(errors="surrogateescape").decode(errors="replace")


def layers(name: str, value: Any) -> str:
    return spec.spell(spec.parse(str(value)))


def texts(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, dict):
        return tuple(f"{key}={part}" for key, part in value.items())
    parts = value if np.iterable(value) and not isinstance(value, str) else [value]
    return tuple(text(name, part) for part in parts)


def separator(name: str, value: Any) -> str:
    names = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    mark = names.get(str(value).lower(), str(value))
    if len(mark) != 1 or mark in '"\r\n\0' or not mark.isascii():
        raise SettingError(f"{name} is one character, or tab or space, not {value!r}.")
    return mark


def decimal(name: str, value: Any) -> str:
    mark = {"point": ".", "comma": ","}.get(str(value).lower(), str(value))
    if mark not in {".", ","}:
        raise SettingError(f"{name} is point or comma, not {value!r}.")
    return mark

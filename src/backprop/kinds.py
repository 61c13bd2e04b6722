"""The kinds of data. Each is a module with `prepare(data, settings)` and a `CODEC`."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from backprop.errors import DataError, SettingError
from backprop.problem import Codec, Problem
from backprop.settings import FORMATS, OPTIONS, Settings, flag

MODULES = {
    "glyphs": "backprop.letters.kind",
    "tables": "backprop.tables.kind",
    "images": "backprop.images.kind",
}


def format_of(data: Any) -> str:
    """What DATA is, going by its type, its name and its first lines."""
    if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".bdf":
        return "font"
    if isinstance(data, str | os.PathLike) and (data == "mnist" or Path(data).is_dir()):
        return "images"
    return "glyphs"


def check_options(kind: str, settings: Settings) -> None:
    for name in settings.given():
        if OPTIONS[name].kinds and kind not in OPTIONS[name].kinds:
            wanted = " or ".join(OPTIONS[name].kinds)
            raise SettingError(f"{flag(name)} is for {wanted}, and would be ignored for {kind}.")


def prepare(data: Any, settings: Settings) -> Problem:
    kind = FORMATS[settings.format or format_of(data)]
    check_options(kind, settings)
    problem: Problem = import_module(MODULES[kind]).prepare(data, settings)
    return problem


def codec_class(kind: str) -> type[Codec]:
    if kind == Codec.kind:
        return Codec
    if kind not in MODULES:
        raise DataError(f"it is for an unknown kind of data, {kind!r}")
    codec: type[Codec] = import_module(MODULES[kind]).CODEC
    return codec

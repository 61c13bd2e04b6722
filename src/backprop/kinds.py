"""The kinds of data. Each is a module with `prepare(data, settings)` and a `CODEC`."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from backprop import letters
from backprop.errors import DataError, SettingError
from backprop.files import existing
from backprop.images import idx
from backprop.problem import Codec, Problem
from backprop.settings import FORMATS, OPTIONS, Settings, flag

MODULES = {
    "glyphs": "backprop.letters.kind",
    "tables": "backprop.tables.kind",
    "images": "backprop.images.kind",
}
TABLE_ENDINGS = {".csv", ".tsv", ".xlsx", ".gz"}
_FANN = re.compile(r"\s*[1-9]\d*[ \t]+[1-9]\d*[ \t]+[1-9]\d*[ \t]*\r?\n")


def kind_of(data: Any) -> str:
    """What DATA is, going by its type, its name and its first lines."""
    if not isinstance(data, str | os.PathLike):
        if data is None or isinstance(data, letters.Glyphs):
            return "glyphs"
        pictures = isinstance(data, tuple) and len(data) == 2 and getattr(data[0], "ndim", 0) > 2
        return "images" if pictures else "tables"
    if letters.sources.is_alphabet(data):
        return "glyphs"
    if (data == "mnist" and not Path(data).is_file()) or existing(data).is_dir():
        return "images"
    if Path(data).suffix.lower() in {".npz", ".png", ".jpg", ".jpeg"}:
        raise DataError(
            f"{data} is not DATA to learn from. Images go in a folder with a subfolder for each "
            "label, and a model goes after --resume."
        )
    if idx.is_idx(Path(data)):
        return "images"
    if Path(data).suffix.lower() in TABLE_ENDINGS or not Path(data).is_file():
        return "tables"
    with Path(data).open("rb") as file:  # pixels and keywords are ASCII in any encoding
        head = (
            file.read(2**17)
            .replace(b"\0", b"")
            .replace("…".encode(), b"...")
            .decode("ascii", "replace")
        )
    font = Path(data).suffix.lower() == ".bdf" or "STARTFONT" in head[:100]
    return "glyphs" if font or _has_glyphs(head) else "tables"


def _has_glyphs(text: str) -> bool:
    """Mostly rows of pixels. If those are 0s and 1s, a table's one header is not label enough."""
    lines = [line.pixels for line in letters.glyphfile.split_lines(text)]
    drawn, bits = (
        sum(bool(re.fullmatch(row, line)) for line in lines) for row in ("[#.Xx*]{2,}", "[01]{2,}")
    )
    labelled = len(lines) - bits > 1 or ("," not in text and len(lines[:1] and lines[0]) == 1)
    return drawn > len(lines) / 3 or (bits > len(lines) / 2 and labelled and not _FANN.match(text))


def check_options(kind: str, settings: Settings) -> None:
    for name in settings.given():
        if OPTIONS[name].kinds and kind not in OPTIONS[name].kinds:
            wanted = " or ".join(OPTIONS[name].kinds)
            raise SettingError(f"{flag(name)} is for {wanted}, and would be ignored for {kind}.")


def prepare(data: Any, settings: Settings) -> Problem:
    kind = FORMATS[settings.format] if settings.format else kind_of(data)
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

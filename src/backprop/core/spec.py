"""Layers as a line of text: `conv32k3p1-pool2-drop0.25-100`."""

import re
from collections.abc import Iterable

from backprop.core.convolution import Conv, MaxPool
from backprop.core.dropout import Dropout
from backprop.core.layers import Dense, Layer
from backprop.errors import SettingError

LAYERS: dict[str, type[Layer]] = {layer.kind: layer for layer in (Dense, Conv, MaxPool, Dropout)}
MOST_LAYERS = 100

# The number after a layer's name is its first field; a letter and a number set another.
_FIELDS = {
    "dense": {"": "size"},
    "conv": {"": "size", "k": "kernel", "s": "stride", "p": "padding"},
    "pool": {"": "kernel", "s": "stride"},
    "drop": {"": "rate"},
}
_WORD = re.compile(r"(dense|conv|pool|drop|)(\d{1,9}|\d?\.\d{1,17})((?:[ksp]\d{1,9})*)", re.ASCII)


def parse(text: str) -> tuple[Layer, ...]:
    words = re.split(r"\s*[-\s]\s*", text.strip().lower())
    if len(words) > MOST_LAYERS:
        raise SettingError(f"That is {len(words)} layers, and the limit is {MOST_LAYERS}.")
    return tuple(map(_layer, words))


def _layer(word: str) -> Layer:
    if match := _WORD.fullmatch(word):
        kind, pairs = match[1] or "dense", [("", match[2]), *re.findall(r"(\D)(\d+)", match[3])]
        values = {_FIELDS[kind].get(key, ""): float(n) if "." in n else int(n) for key, n in pairs}
        if "" not in values and len(values) == len(pairs):
            return LAYERS[kind](**values)
    raise SettingError(
        f"{word[:40]!r} is not a layer. Join layers with dashes: 100 (dense), conv32k3s1p1 "
        "(maps, kernel, stride, padding), pool2, pool3s2, drop0.25."
    )


def spell(layers: Iterable[Layer]) -> str:
    words = []
    for layer in layers:
        plain = {"s": getattr(layer, "kernel", 1) if layer.kind == "pool" else 1, "p": 0}
        values = ((key, getattr(layer, name)) for key, name in _FIELDS[layer.kind].items())
        numbers = (
            f"{key}{value:f}".rstrip("0").rstrip(".")
            for key, value in values
            if value != plain.get(key)
        )
        words.append(layer.kind.removeprefix("dense") + "".join(numbers))
    return "-".join(words)

"""Every option, declared once. The flags, the checks and the equivalent command come from here."""

import codecs
import os
import re
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal, TypeAlias

from backprop.core import checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.losses import LOSSES
from backprop.core.rules import RULES
from backprop.core.schedules import SCHEDULES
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


def _sizes(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        if "," in value:
            two = re.sub(r"\s*,\s*", "x", value)
            raise SettingError(
                f"{name} takes no comma. Write {two} for layers; lists are for sweep."
            )
        value = [] if value.lower() == "none" else re.split("[xX×]", value)
    parts = value if isinstance(value, list | tuple) else [value]
    return tuple(count(f"The number of neurons in {name}", part) for part in parts)


def _glyph_size(name: str, value: Any) -> tuple[int, int]:
    parts = re.split("[xX×]", value) if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise SettingError(f"{name} is width x height, such as 9x14, not {value!r}.")
    width, height = (number(partial(checks.whole, least=2, most=256))(name, part) for part in parts)
    return width, height


def _batch(name: str, value: Any) -> Any:
    return "full" if str(value).lower() == "full" else count(name, value)


def _validation(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike) and not re.fullmatch(r"[-+]?[\d.,]+", str(value)):
        return os.fspath(value)
    return number(partial(checks.between, high=0.9))(name, value)


def _encoding(name: str, value: Any) -> str:
    try:
        "".encode(value)
    except (LookupError, TypeError, UnicodeError):
        raise SettingError(f"Unknown {name} {value!r}. Try utf-8, cp1250 or cp1252.") from None
    return codecs.lookup(value).name


def _switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise SettingError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _text(name: str, value: Any) -> str:
    return str(value)


@dataclass(frozen=True)
class Option:
    parse: Parse
    metavar: str  # empty for an on/off switch
    help: str
    kinds: tuple[str, ...]  # the kinds of data it is for; empty for all
    reading: bool  # it decides what the patterns are, rather than how they are learned
    joint: str  # what stands between the parts of its value
    bare: str  # what the flag means with no value after it, if it may stand alone


def option(
    parse: Parse,
    metavar: str,
    help: str,
    *kinds: str,
    reading: bool = False,
    joint: str = ":",
    bare: str = "",
) -> Any:
    return field(
        default=None, metadata={"option": Option(parse, metavar, help, kinds, reading, joint, bare)}
    )


def _named(choices: Collection[str], help: str, *kinds: str, reading: bool = False) -> Any:
    return option(
        one_of(choices), "NAME", f"{help}: {', '.join(choices)}.", *kinds, reading=reading
    )


FORMATS = ("glyphs", "font")


@dataclass(frozen=True)
class Settings:
    """What the user chose. None leaves the choice to the kind of data."""

    # The network
    hidden: tuple[int, ...] | None = option(
        _sizes, "SIZES", "Hidden neurons: 10, or 64x32 for two layers, or none.", joint="x"
    )
    activation: tuple[str, ...] | None = option(
        per_layer(one_of(ACTIVATIONS)),
        "NAME",
        f"Of the hidden layers (relu:tanh sets each): {', '.join(ACTIVATIONS)}.",
    )
    output_activation: str | None = option(one_of(ACTIVATIONS), "NAME", "Of the output layer.")
    beta: tuple[float, ...] | None = option(
        per_layer(positive), "X", "Steepness of the activation (1:2 sets each layer)."
    )
    bias: bool | None = option(_switch, "", "Give each neuron a bias.")
    init: float | None = option(positive, "R", "Starting weights are uniform in -R..R.")

    # Learning
    rule: str | None = _named(RULES, "Update rule")
    eta: float | None = option(positive, "X", "Learning rate. Each rule has its own default.")
    alpha: float | None = option(share, "X", "Momentum, 0 to 1. Selects the momentum rule.")
    schedule: str | None = _named(SCHEDULES, "How eta changes")
    loss: str | None = _named(LOSSES, "What training makes small")
    epochs: int | None = option(count, "N", "The most passes through the patterns.")
    batch_size: int | Literal["full"] | None = option(_batch, "N", "Patterns an update, or full.")
    repeat: int | None = option(
        count, "N", "Up to N updates on a pattern, until it meets the target."
    )
    shuffle: bool | None = option(_switch, "", "Present the patterns in a new order each epoch.")
    target_error: float | None = option(
        number(partial(checks.between, high=1e12)),
        "X",
        "Stop when ERMS is under X; 0 for no target.",
    )
    restarts: int | None = option(natural, "N", "After a failure, try new weights, up to N times.")
    noise: float | None = option(
        number(partial(checks.between, high=65536)),
        "[N]",
        "Flip up to N pixels, or under 1, that share of them; alone, 0.2.",
        "glyphs",
        bare="0.2",
    )
    seed: int | None = option(natural, "N", "For the starting weights and the order.")
    engine: str | None = _named(("auto", "numpy", "compiled"), "What runs the training")

    # The data
    validation: float | str | None = option(
        _validation,
        "FILE|SHARE",
        "Scored each epoch, to keep the best weights; 0 for none.",
        reading=True,
    )
    format: str | None = _named(FORMATS, "What DATA is, if its name does not tell", reading=True)
    encoding: str | None = option(
        _encoding, "NAME", "Of a text file, such as cp1250.", reading=True
    )
    chars: str | None = option(
        _text, "TEXT", "Which characters to take: ABC, A-Z0-9.", "glyphs", reading=True
    )
    size: tuple[int, int] | None = option(
        _glyph_size,
        "WxH",
        "Fit the glyphs to this grid, such as 9x14.",
        "glyphs",
        reading=True,
        joint="x",
    )

    @classmethod
    def of(cls, **values: Any) -> "Settings":
        """Check values that were typed as text or given from Python."""
        for name in values.keys() - OPTIONS.keys():
            close = get_close_matches(name, OPTIONS, 1)
            raise SettingError(
                f"Unknown option {name!r}." + (f" Did you mean {close[0]}?" if close else "")
            )
        return cls(
            **{
                k: OPTIONS[k].parse(k.replace("_", " "), v)
                for k, v in values.items()
                if v is not None
            }
        )

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, defaults: "Settings") -> "Settings":
        return replace(defaults, **self.given())

    def arguments(self) -> list[str]:
        """These settings as they are typed on the command line."""
        words = []
        for name, value in self.given().items():
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            else:
                words += flag(name), spell(name, value)
        return words

    def command(self, *words: object) -> str:
        return shlex.join(
            ["backprop", *(str(w) for w in words if w is not None), *self.arguments()]
        )


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def spell(name: str, value: Any) -> str:
    """A value as it is typed."""
    if isinstance(value, tuple):
        return OPTIONS[name].joint.join(spell(name, part) for part in value) or "none"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)

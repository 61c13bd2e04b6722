"""Every option, declared once. The flags, the checks and the equivalent command come from here."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal

from backprop import parsing
from backprop.core import checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.losses import LOSSES
from backprop.core.recipe import ENGINES
from backprop.core.rules import RULES
from backprop.core.schedules import SCHEDULES
from backprop.errors import SettingError
from backprop.parsing import Parse, count, natural, number, one_of, per_layer, positive, share


@dataclass(frozen=True)
class Option:
    parse: Parse
    metavar: str  # empty for an on/off switch
    help: str
    kinds: tuple[str, ...]  # the kinds of data it is for; empty for all
    reading: bool  # it decides what the patterns are, rather than how they are learned
    joint: str  # what stands between the parts of its value
    bare: str  # what the flag means with no value after it, if it may stand alone

    @property
    def repeats(self) -> bool:
        """Whether the flag may be given several times."""
        return self.parse is parsing.texts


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


def _of_tables(parse: Parse, metavar: str, help: str) -> Any:
    return option(parse, metavar, help, "tables", reading=True)


def _up_to(high: float) -> Parse:
    return number(partial(checks.between, high=high))


# Each format, and the kind of data that it holds.
FORMATS = {
    "glyphs": "glyphs",
    "font": "glyphs",
    "csv": "tables",
    "xlsx": "tables",
    "fann": "tables",
    "images": "images",
}
DISTORTIONS = ("shift", "rotation", "scale", "elastic")


@dataclass(frozen=True)
class Settings:
    """What the user chose. None leaves the choice to the kind of data."""

    # The network
    hidden: tuple[int, ...] | None = option(
        parsing.sizes, "SIZES", "Hidden neurons: 10, or 64x32 for two layers, or none.", joint="x"
    )
    layers: str | None = option(
        parsing.layers, "SPEC", "Hidden layers of any kind: conv32k3p1-pool2-drop0.25-100."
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
    bias: bool | None = option(parsing.switch, "", "Give each neuron a bias.")
    init: float | None = option(positive, "R", "Starting weights are uniform in -R..R.")
    ensemble: int | None = option(
        number(partial(checks.whole, most=100)), "N", "Train N networks and average their outputs."
    )
    preset: str | None = _named(("hsynapse", "reader"), "A ready set of settings", "images")

    # Learning
    rule: str | None = _named(RULES, "Update rule")
    eta: float | None = option(positive, "X", "Learning rate. Each rule has its own default.")
    alpha: float | None = option(share, "X", "Momentum, 0 to 1. Selects the momentum rule.")
    schedule: str | None = _named(SCHEDULES, "How eta changes")
    loss: str | None = _named(LOSSES, "What training makes small")
    epochs: int | None = option(count, "N", "The most passes through the patterns.")
    batch_size: int | Literal["full"] | None = option(
        parsing.batch, "N", "Patterns an update, or full."
    )
    repeat: int | None = option(
        count, "N", "Up to N updates on a pattern, until it meets the target."
    )
    shuffle: bool | None = option(
        parsing.switch, "", "Present the patterns in a new order each epoch."
    )
    target_error: float | None = option(
        _up_to(1e12),
        "X",
        "Stop when ERMS is under X; 0 for no target.",
    )
    restarts: int | None = option(natural, "N", "After a failure, try new weights, up to N times.")
    weight_decay: float | None = option(
        _up_to(100), "X", "Each update shrinks the weights by eta * X."
    )
    lasso: float | None = option(
        share, "X", "Adam pulls each weight toward 0 by eta * X an update."
    )
    retention: float | None = option(share, "X", "How much of its mean square Adam keeps; 0.999.")
    dropout: float | None = option(
        _up_to(0.99), "X", "The share of hidden neurons silenced in training."
    )
    smoothing: float | None = option(
        _up_to(0.9), "X", "The share of a target spread over all classes."
    )
    class_weight: tuple[str, ...] | None = option(
        parsing.texts, "LABEL=X", "This class counts X times; or `balanced`, all classes equally."
    )
    distort: bool | None = option(
        parsing.switch, "", "Warp the images afresh each epoch.", "images"
    )
    distortions: tuple[str, ...] | None = option(
        per_layer(one_of(DISTORTIONS)),
        "NAMES",
        f"Which warps, of {':'.join(DISTORTIONS)}.",
        "images",
    )
    noise: float | None = option(
        _up_to(65536),
        "[N]",
        "Flip up to N pixels, or under 1, that share of them; alone, 0.2.",
        "glyphs",
        bare="0.2",
    )
    seed: int | None = option(natural, "N", "For the starting weights and the order.")
    engine: str | None = _named(ENGINES, "What runs the training")

    # The data
    validation: float | str | None = option(
        parsing.file_or_share,
        "FILE|SHARE",
        "Scored each epoch, to keep the best weights; 0 for none.",
        reading=True,
    )
    format: str | None = _named(FORMATS, "What DATA is, if its name does not tell", reading=True)
    encoding: str | None = option(
        parsing.encoding, "NAME", "Of a text file, such as cp1250.", reading=True
    )
    chars: str | None = option(
        parsing.text, "TEXT", "Which characters to take: ABC, A-Z0-9.", "glyphs", reading=True
    )
    size: tuple[int, int] | None = option(
        parsing.picture_size,
        "WxH",
        "Fit the pictures to this grid, such as 9x14.",
        "glyphs",
        "images",
        reading=True,
        joint="x",
    )

    # Tables
    target: tuple[str, ...] | None = _of_tables(
        parsing.texts, "COLUMN", "What to predict: a name, or a number from 1. Repeat for several."
    )
    task: str | None = _named(
        ("classify", "regress"), "What the target is for", "tables", reading=True
    )
    use: tuple[str, ...] | None = _of_tables(parsing.texts, "COLUMNS", "Take only these as inputs.")
    ignore: tuple[str, ...] | None = _of_tables(parsing.texts, "COLUMNS", "Leave these out.")
    categorical: tuple[str, ...] | None = _of_tables(
        parsing.texts, "COLUMNS", "Read these as categories."
    )
    missing: tuple[str, ...] | None = _of_tables(
        parsing.texts, "TEXT", "This stands for a missing value; with `nothing`, no number does."
    )
    weight: str | None = _of_tables(parsing.text, "COLUMN", "It says how much each row counts.")
    bins: int | None = option(
        number(partial(checks.whole, least=0, most=256)),
        "N",
        "Ramps that encode each number; 0 for none.",
        "tables",
    )
    test: float | None = _of_tables(
        _up_to(0.9), "SHARE", "Rows kept aside for the score; 0 for none."
    )
    folds: int | None = _of_tables(
        number(partial(checks.whole, least=2, most=100)),
        "K",
        "Score by K-fold cross-validation, then train on all rows.",
    )
    separator: str | None = _of_tables(
        parsing.separator, "MARK", "Between cells: a character, tab or space."
    )
    decimal: str | None = _of_tables(parsing.decimal, "MARK", "In numbers: point or comma.")
    header: bool | None = _of_tables(parsing.switch, "", "The first row names the columns.")
    dates: str | None = _named(
        ("day-first", "month-first"), "How to read 01/02/2024", "tables", reading=True
    )
    sheet: str | None = _of_tables(parsing.text, "NAME", "Which sheet of a workbook.")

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
                if v is not None and not (OPTIONS[k].repeats and isinstance(v, tuple) and not v)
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
            elif OPTIONS[name].repeats:
                words += (word for part in value for word in (flag(name), part))
            else:
                words += flag(name), spell(name, value)
        return words

    def command(self, *words: object) -> str:
        return shlex.join(
            ["backprop", *(str(w) for w in words if w is not None), *self.arguments()]
        )


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings)}

# What a saved model may need to be told about a new file.
READING = (
    "encoding",
    "chars",
    "size",
    "separator",
    "decimal",
    "header",
    "dates",
    "sheet",
    "missing",
)

# In a command's help, each title heads the options from that one on.
SECTIONS = {
    "hidden": "The network",
    "rule": "Learning",
    "validation": "The data",
    "target": "Tables",
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def spell(name: str, value: Any) -> str:
    """A value as it is typed."""
    if isinstance(value, tuple):
        return OPTIONS[name].joint.join(spell(name, part) for part in value) or "none"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)

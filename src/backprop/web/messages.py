"""What passes between the page and the server: checks on the way in, JSON on the way out."""

import base64
import json
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, SettingError
from backprop.model import Model
from backprop.settings import OPTIONS, Settings

Message: TypeAlias = dict[str, Any]

CURVE_POINTS = 300


def decode(text: str | bytes) -> Message:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise DataError("A request must be a JSON object. Reload the page.")
    return message


def encode(message: Message) -> str:
    """One line. Arrays become lists, and bytes become base64."""
    return json.dumps(message, default=_plain, separators=(",", ":")) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist()


def settings_of(
    asked: Message, offered: Collection[str], neurons: int, layers: int = 1
) -> Settings:
    """Only the options that a panel offers are taken, and none of those names a file."""
    given = asked.get("settings", {})
    if not isinstance(given, dict) or given.keys() - offered:
        raise SettingError(f"This panel takes only these settings: {', '.join(offered)}.")
    for name, value in given.items():
        parts = value if OPTIONS[name].repeats and isinstance(value, list) else [value]
        if not all(isinstance(part, str | int | float) for part in parts):
            raise SettingError(f"{name} must be a number or text.")
    settings = Settings.of(**given)
    sizes = settings.hidden
    if sizes is not None and not (0 < len(sizes) <= layers and max(sizes) <= neurons):
        shape = "one hidden layer" if layers == 1 else f"1 to {layers} hidden layers"
        raise SettingError(
            f"This panel takes {shape} of up to {neurons} neurons. The command line takes any."
        )
    return settings


def thinned(errors: Sequence[float] | Array) -> Message:
    """No more of an error curve than a chart can show: both ends, and the early epochs densest."""
    places = np.linspace(1, len(errors) ** 0.5, CURVE_POINTS if len(errors) else 0) ** 2
    epochs = np.unique(places.round().astype(int))
    return {"x": epochs, "y": np.asarray(errors)[epochs - 1]}


def model_file(model: Model) -> bytes:
    with tempfile.TemporaryDirectory(prefix="backprop-") as folder:
        model.save(path := Path(folder, "model.npz"))
        return path.read_bytes()

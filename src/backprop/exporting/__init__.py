"""A model as a file that runs without backprop: an ONNX graph, or a C header."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backprop.core.network import Network
from backprop.errors import DataError, MissingExtraError, SettingError
from backprop.exporting import header
from backprop.exporting.source import Footprint
from backprop.files import PathLike, replacing
from backprop.model import Model, load

KINDS = ("arrays", "glyphs", "tables", "images")


@dataclass(frozen=True)
class Exported:
    """What was written, and how to call it."""

    path: str
    bytes: int
    inputs: dict[str, str]  # each one's name, and its type and shape
    outputs: dict[str, str]
    function: str | None = None  # these two are for a header
    footprint: Footprint | None = None


def export(
    model: Model | Network | PathLike, path: PathLike, prefix: str | None = None
) -> Exported:
    """Write a model, a bare network or a model file as `.onnx` or `.h`, by the ending of `path`.

    `prefix` begins every name in a header. By default it comes from the file's name.
    """
    ending = check_names(path, prefix)
    if not isinstance(model, Model):
        model = Model([model]) if isinstance(model, Network) else load(model)
    _check_model(model)
    if ending == ".h":
        source = header.write(model, header.prefix_for(Path(path).stem, prefix))
        data, function = source.text().encode(), f"{source.prefix}_predict"
        exported = Exported(str(path), len(data), *source.ends, function, source.footprint())
    else:
        try:
            from backprop.exporting import graph
        except ImportError:
            raise MissingExtraError("Writing ONNX", "onnx") from None
        data, inputs, outputs = graph.write(model)
        exported = Exported(str(path), len(data), inputs, outputs)
    with replacing(path) as file:
        file.write(data)
    return exported


def footprint(model: Model) -> Footprint:
    """The room that the model's C header takes on a chip. Training does not change it."""
    return header.write(model, "model").footprint()


def check_names(path: PathLike, prefix: str | None) -> str:
    """The ending, which picks the format."""
    ending = Path(path).suffix.lower()
    if ending not in {".onnx", ".h"}:
        raise SettingError(f"The file to write must end in .onnx or .h, and {path} does not.")
    if prefix is not None and ending != ".h":
        raise SettingError("--prefix is for a C header, and would be ignored for ONNX.")
    return ending


def _check_model(model: Model) -> None:
    if model.codec.kind not in KINDS:
        raise DataError(
            f"A model of {model.codec.kind} cannot be exported; one of {', '.join(KINDS)} can."
        )
    if len({network.ends for network in model.networks}) > 1:
        raise DataError("The model's networks differ in their numbers of inputs or outputs.")
    if not all(np.isfinite(network.parameters).all() for network in model.networks):
        raise DataError("The weights hold NaN or infinity, so the model was not exported.")

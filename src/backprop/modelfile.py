"""The model file: NumPy's .npz, with a JSON description and no pickle. See docs/model-file.md."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from backprop import kinds
from backprop.core.arrays import Array, require_memory
from backprop.core.history import Attempt, Checkpoint, History
from backprop.core.network import Network
from backprop.core.spec import LAYERS
from backprop.errors import DataError, TooBigError
from backprop.files import PathLike, existing, replacing
from backprop.problem import Codec
from backprop.settings import Settings

FORMAT = "backprop-model"
VERSION = 1

Parts: TypeAlias = tuple[list[Network], Codec, Settings, list[History], dict[str, Any]]

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, tokenize.TokenError)
_CONTENT_FAULTS = (LookupError, ValueError, TypeError, AttributeError, SyntaxError, ArithmeticError)


def write(
    path: PathLike,
    networks: Sequence[Network],
    codec: Codec,
    settings: Settings,
    histories: Sequence[History],
    facts: dict[str, Any],
) -> None:
    arrays: dict[str, Any] = {}

    def stash(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := f"array{len(arrays)}"] = np.ascontiguousarray(value)
        return {"$array": name}

    # Where a file lay is no part of a model, and may be private.
    kept = {
        k: v for k, v in settings.given().items() if not (k == "validation" and isinstance(v, str))
    }
    description = {
        "format": FORMAT,
        "version": VERSION,
        "kind": codec.kind,
        "networks": [_describe(network) for network in networks],
        "codec": codec.dump(),
        "settings": kept,
        "histories": [asdict(history) for history in histories],
        "facts": facts,
    }
    meta = np.frombuffer(json.dumps(description, default=stash).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, meta=meta, **arrays)


def _describe(network: Network) -> dict[str, Any]:
    return {
        "inputs": network.shapes[0],
        "dtype": network.dtype.name,
        "init": network.init,
        "seed": network.seed,
        "layers": [{"kind": layer.kind, **vars(layer)} for layer in network.layers],
        "weights": [w for _, w in network.weighted],
    }


def read(path: PathLike) -> Parts:
    if existing(path).is_dir():
        raise DataError(f"{path} is a folder, not a model file.")
    with existing(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise DataError(f"{path} is not a backprop model. `backprop train -o FILE` writes one.")
        file.seek(0)
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                size = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
                require_memory(2 * size, f"Opening {path}", "")
                meta = archive["meta"].tobytes() if "meta" in archive else b"{}"
                head = json.loads(meta) if meta.startswith(b"{") else {}
                version = head.get("version") if head.get("format") == FORMAT else None
                if version is not None and version <= VERSION:
                    return _restore(
                        json.loads(
                            meta, object_hook=lambda d: archive[d["$array"]] if "$array" in d else d
                        )
                    )
        except TooBigError:
            raise
        except (*_ZIP_FAULTS, *_CONTENT_FAULTS, MemoryError) as error:
            raise DataError(
                f"{path} is damaged or cut short ({error}). Copy or train it again."
            ) from None
    if version is None:
        raise DataError(f"{path} is an archive, but not a backprop model.")
    raise DataError(
        f"{path} was saved by a newer backprop (format {version}; this one reads up to {VERSION}). "
        "Upgrade backprop to open it."
    )


def _restore(saved: dict[str, Any]) -> Parts:
    networks = [_network(entry) for entry in saved["networks"]]
    codec = kinds.codec_class(saved["kind"]).restore(saved["codec"])
    if not codec.fits(networks[0]) or any(n.sizes[-1] != networks[0].sizes[-1] for n in networks):
        raise DataError("its networks do not match its inputs or labels")
    histories = [_history(entry) for entry in saved["histories"]]
    return networks, codec, Settings.of(**saved["settings"]), histories, dict(saved["facts"])


def _network(saved: dict[str, Any]) -> Network:
    layers = [LAYERS[entry.pop("kind")](**entry) for entry in saved["layers"]]
    network = Network(
        [tuple(saved["inputs"]), *layers], init=0, seed=saved["seed"], dtype=saved["dtype"]
    )
    network.init = saved["init"]
    weights: list[Array] = saved["weights"]
    for (_, w), values in zip(network.weighted, weights, strict=True):
        if values.shape != w.shape or not np.isfinite(values).all():
            raise DataError("a layer's weights have the wrong shape or are not finite")
        w[...] = values
    return network


def _history(saved: dict[str, Any]) -> History:
    attempts = tuple(Attempt(**attempt) for attempt in saved["attempts"])
    saved.update(checkpoint=Checkpoint(**saved["checkpoint"]), attempts=attempts)
    return History(**saved)

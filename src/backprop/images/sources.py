"""Where images come from: IDX files, a folder per label, single pictures, arrays or `mnist`."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from backprop.core.arrays import Array, require_memory
from backprop.errors import DataError
from backprop.files import existing, log
from backprop.images import idx, pictures

TRAINING, TEST = ("train", "training"), ("test", "testing")
UNREADABLE = {".heic", ".heif", ".avif", ".svg", ".pdf"}  # pictures that a user would miss


@dataclass(frozen=True, eq=False)
class Album:
    """Pictures that have not been fitted to a grid yet."""

    items: Array | list[Any]  # bytes, (pictures, height, width[, 3]); or what `pictures.load` takes
    labels: Array | None = None
    names: Array | None = None

    def __len__(self) -> int:
        return len(self.items)

    def pixels(self, size: tuple[int, int], channels: int, rows: slice = slice(None)) -> Array:
        """(pictures, channels, height, width), as bytes."""
        items, shape = self.items[rows], (channels, size[1], size[0])
        if isinstance(items, np.ndarray):
            stack = items[:, None] if items.ndim == 3 else items.transpose(0, 3, 1, 2)
            if stack.shape[1:] == shape:
                return stack
        require_memory(
            len(items) * channels * size[0] * size[1],
            f"{len(items):,} pictures",
            "Use a smaller --size.",
        )
        stack = np.empty((len(items), *shape), np.uint8)
        for place, item in enumerate(items):
            stack[place] = pictures.fitted(self.open(item, 4 * max(size))[0], size, channels)
        return stack

    def open(self, item: Any, side: int) -> tuple[Image.Image, tuple[int, int]]:
        if isinstance(self.items, np.ndarray):
            return Image.fromarray(item), (item.shape[1], item.shape[0])
        return pictures.load(item, side)


def album(data: Any, test: bool, labelled: bool, grid: tuple[int, int] | None = None) -> Album:
    """Of data that comes in two parts, the `test` part or else the training part.

    With `labelled`, arrays are a pair: (pictures, labels). Flat rows of pixels need a `grid`.
    """
    if isinstance(data, str | os.PathLike):
        return _on_disk(data, test, labelled)
    if not labelled:
        return Album(_in_memory(data, grid))
    if not isinstance(data, tuple) or len(data) != 2:
        raise DataError(
            "Give DATA: a folder of IDX files, a folder with a subfolder per label, or `mnist`. "
            "From Python, a pair (pictures, labels) will do too."
        )
    items, labels = _in_memory(data[0], grid), np.asarray(data[1])
    if labels.shape != (len(items),):
        raise DataError(f"There are {len(items):,} pictures, but labels of shape {labels.shape}.")
    return Album(items, labels)


def _in_memory(data: Any, grid: tuple[int, int] | None) -> Array | list[Any]:
    single = (str, os.PathLike, bytes, Image.Image)
    if isinstance(data, single):
        return [data]
    if isinstance(data, list | tuple) and data:
        first = data[0]
        if isinstance(first, single) or (isinstance(first, np.ndarray) and first.ndim > 1):
            return list(data)
    array = pictures.as_bytes(data)
    if grid and array.ndim in {1, 2} and array.shape[-1] == grid[0] * grid[1]:
        return array.reshape(-1, grid[1], grid[0])
    if array.ndim == 4 and array.shape[1] in {1, 3} and array.shape[3] not in {1, 3, 4}:
        array = array.transpose(0, 2, 3, 1)
    narrow = grid is not None and array.shape[1:] == grid[::-1]
    if array.ndim == 3 and (array.shape[2] > 4 or narrow):
        return array
    if array.ndim == 4 and array.shape[3] in {1, 3}:
        return array if array.shape[3] == 3 else array[..., 0]
    return list(array) if array.ndim == 4 else [array]


def _on_disk(data: str | os.PathLike[str], test: bool, labelled: bool) -> Album:
    if data == "mnist" and not Path(data).is_dir():
        from backprop.images.download import mnist

        data = mnist()
    path = existing(data)
    if file := idx.find(path, test) if path.is_dir() else idx.is_idx(path) and path:
        images = idx.images(file)
        return Album(images, idx.labels(file, len(images)) if labelled else None)
    if path.is_dir():
        return _folder(_part(path, test), labelled)
    if labelled:
        raise DataError(
            f"{path} has no label. Give a folder with a subfolder of pictures per label."
        )
    return Album([path], None, np.array([str(path)]))


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _part(folder: Path, test: bool) -> Path:
    """`train` and `test` are parts of the data, not labels, if they hold the labels' folders."""
    inner = {
        path.name.lower(): path
        for path in folder.iterdir()
        if path.name.lower() in TRAINING + TEST and path.is_dir()
    }
    training, tests = ([inner[n] for n in names if n in inner] for names in (TRAINING, TEST))
    if not training or not any(p.is_dir() and _visible(p.name) for p in training[0].iterdir()):
        return folder
    if test and not tests:
        raise DataError(f"{folder} has no test folder. Name the one to use, such as {training[0]}.")
    return (tests if test else training)[0]


def _folder(folder: Path, labelled: bool) -> Album:
    paths: list[Path] = []
    skipped: list[Path] = []
    seen: set[tuple[Path, str]] = set()  # links may lead round in a circle
    for root, folders, names in os.walk(folder, followlinks=True):
        above = Path(root).resolve()
        folders[:] = sorted(
            name
            for name in filter(_visible, folders)
            if not above.is_relative_to((above / name).resolve()) and (above, name) not in seen
        )
        seen.update((above, name) for name in folders)
        for path in (Path(root, name) for name in sorted(filter(_visible, names))):
            if path.suffix.lower() in UNREADABLE:
                skipped.append(path)
            elif path.suffix.lower() in pictures.ENDINGS:
                (skipped if labelled and path.parent == folder else paths).append(path)
    if not paths:
        where = "in a subfolder per label, such as cats/1.png and dogs/1.png" * labelled
        raise DataError(
            f"{folder} has no IDX files, and no PNG or JPEG pictures {where or 'either'}."
        )
    if skipped:
        log.warning(
            "Left out %d files, such as %s: each must be a PNG, JPEG or similar picture%s.",
            *(len(skipped), skipped[0], " in its label's subfolder" * labelled),
        )
    # A Mac spells ą in file names as a and a hook.
    labels = [unicodedata.normalize("NFC", p.parts[len(folder.parts)]) for p in paths]
    return Album(paths, np.array(labels) if labelled else None, np.array([*map(str, paths)]))

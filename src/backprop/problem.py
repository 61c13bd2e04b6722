"""What every kind of data provides: patterns to learn, defaults that suit them, and a codec."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from backprop.core.arrays import Array, Shape
from backprop.core.deferred import Deferred, Rows
from backprop.core.feed import Arrange, Distort
from backprop.core.network import Network
from backprop.errors import DataError, SettingError
from backprop.metrics import ClassScores, Scores, ValueScores, Window
from backprop.parsing import positive
from backprop.settings import Settings


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs for a network, and the right answers as the user wrote them, if known."""

    x: Rows
    truth: Array | None = None
    weights: Array | None = None  # how much each counts
    names: Array | None = None  # of the files that they came from

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Array | slice) -> "Examples":
        x = self.x.take(rows) if isinstance(self.x, Deferred) else self.x[rows]
        others = (self.truth, self.weights, self.names)
        return Examples(x, *(None if a is None else a[rows] for a in others))


class Codec:
    """Turns the user's data into a network's inputs, and its outputs into answers.

    As it stands it serves bare arrays. Each kind of data has a subclass, saved with the model.
    """

    kind: ClassVar[str] = "arrays"
    labels: tuple[Any, ...] | None = None  # of the outputs, when they are classes

    def stream(self, data: Any, settings: Settings) -> Iterator[Examples]:
        """The inputs in `data`, in order, a part at a time."""
        if not isinstance(data, np.ndarray | list | tuple):
            raise DataError(
                "This model was trained on bare arrays, so it takes an array, not a file."
            )
        yield Examples(data)  # type: ignore[arg-type]

    def examples(self, data: Any, settings: Settings) -> Examples:
        """The inputs in `data` with their right answers."""
        raise DataError("This model was trained on bare arrays; score its `predict` from Python.")

    def sample(self) -> Examples | None:
        """Typical inputs, if the model carries any."""
        return None

    def picture(self) -> Shape | None:
        """The inputs' (height, width) or (channels, height, width), if they are a picture."""
        return None

    def groups(self) -> dict[str, list[int]]:
        """The inputs that each of the user's columns becomes, if there are columns."""
        return {}

    def targets(self, truth: Any) -> Array:
        """What the outputs should be for these answers."""
        if self.labels is None:
            return np.asarray(truth)
        return np.equal.outer(self.classes(truth), np.arange(len(self.labels)))

    def classes(self, truth: Any) -> Array:
        """Each answer's place among the labels, or -1."""
        places = {label: place for place, label in enumerate(self.labels or ())}
        return np.fromiter(
            (places.get(label, -1) for label in np.asarray(truth).tolist()), int, len(truth)
        )

    def names(self) -> tuple[str, ...]:
        """Of the outputs, when they are numbers to predict."""
        return ()

    def decode(self, outputs: Array) -> Array:
        return outputs if self.labels is None else self._label_array[outputs.argmax(axis=-1)]

    @cached_property
    def _label_array(self) -> Array:
        return np.array(self.labels)

    def score(self, outputs: Array, truth: Any, window: Window) -> Scores:
        if self.labels is None:
            if window:
                raise SettingError(
                    "This model predicts numbers, so a threshold or margin would be ignored."
                )
            return ValueScores(self.names(), truth, self.decode(outputs).reshape(truth.shape))
        classes = self.classes(truth)
        unseen = tuple(dict.fromkeys(np.asarray(truth)[classes < 0].tolist()))
        return ClassScores(self.labels, classes, window.winners(outputs), outputs, unseen)

    def fits(self, network: Network) -> bool:
        """Whether the network has the inputs and outputs that this codec works with."""
        return True

    def problem(self, settings: Settings) -> "Problem":
        """The data that the model was trained on, if it carries it."""
        raise DataError("Resuming needs the DATA that the model was trained on.")

    def dump(self) -> dict[str, Any]:
        """What the model file keeps: JSON values, and arrays at the top level."""
        return {}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        return cls()


@dataclass(frozen=True, eq=False)
class Problem:
    """Data that is ready to be learned, with any settings."""

    codec: Codec
    training: Examples
    validation: Examples | None = None
    test: Examples | None = None  # only ever scored
    scored: ClassVar[bool] = True  # whether training ends with a score

    def defaults(self, chosen: Settings) -> Settings:
        """What suits this data, given what the user has chosen."""
        raise NotImplementedError

    def tailored(self, settings: Settings) -> Self:
        """The same data, encoded as these settings ask."""
        return self

    def member(self, number: int) -> tuple[Examples, Examples | None]:
        """What the ensemble's network `number`, from 0, is trained and validated on."""
        return self.training, self.validation

    def shares_validation(self) -> bool:
        """Whether all of an ensemble's networks validate on the same rows."""
        return True

    def folds(self) -> "Sequence[Problem]":
        """For cross-validation: problems prepared afresh, each with another part as its test."""
        return ()

    def ends(self) -> tuple[Shape, int]:
        """The shape of the inputs and the number of outputs."""
        return self.training.x.shape[1:], self.codec.targets(self.training[:1].truth).shape[1]

    def dtype(self, settings: Settings) -> str:
        return "float64" if settings.rule in {"momentum", "lm"} else "float32"

    def distortion(self, settings: Settings) -> Distort | None:
        return None

    def arrangement(self, settings: Settings) -> Arrange | None:
        return None

    def sweep_sizes(self, settings: Settings) -> list[Any]:
        """The hidden sizes that a sweep tries when it is given none."""
        return [16, 32, 64, 128]

    def milestone(self) -> Callable[[Network], bool] | None:
        return None

    def fingerprint(self) -> str:
        """Tells whether a resumed run has the data that it began with."""
        digest = hashlib.sha256()
        for part in filter(None, (self.training, self.validation)):
            sample = part[:: len(part) // 1024 + 1]
            digest.update(
                sample.x[:].tobytes()
                + repr((len(part), np.asarray(sample.truth).tolist())).encode()
            )
        return digest.hexdigest()[:16]


def stratified(classes: Array, share: float, seed: int = 0) -> Array:
    """A mask of about `share` of the rows, in proportion from each class but never all of one."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    # Every (1 / share)th row of the sorted classes, except the first of each.
    marks = np.diff(np.floor(np.arange(len(order) + 1) * share + random.random())) > 0
    marks[np.unique(classes[order], return_index=True)[1]] = False
    held = np.zeros(len(classes), bool)
    held[order] = marks
    return held


def class_weights(
    asked: Sequence[str], labels: Sequence[Any], classes: Array, weights: Array
) -> Array:
    """How much each class counts, from "balanced" or from entries such as "yes=5"."""
    if tuple(asked) == ("balanced",):
        return 1 / np.maximum(np.bincount(classes, weights), 1e-300)
    names, factors = [*map(str, labels)], np.ones(len(labels))
    for name, _, factor in (entry.rpartition("=") for entry in asked):
        if name not in names:
            raise SettingError(
                f"--class-weight takes balanced, or LABEL=X for any of: {', '.join(names[:30])}."
            )
        factors[names.index(name)] = positive("A class's weight", factor)
    return factors

"""Scores of a model's answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backprop.core.arrays import Array


@dataclass(frozen=True)
class Window:
    """Chyliński's discriminator: the strongest output counts only if it is high and stands clear."""

    threshold: float | None = None
    margin: float | None = None

    def __bool__(self) -> bool:
        return self.threshold is not None or self.margin is not None

    def winners(self, outputs: Array) -> Array:
        """The recognised class of each row, or -1."""
        winners: Array = outputs.argmax(axis=1)
        if self.threshold is not None:
            winners[outputs.max(axis=1) <= self.threshold] = -1
        if self.margin is not None and outputs.shape[1] > 1:
            second, first = np.partition(outputs, -2, axis=1)[:, -2:].T
            winners[first - second < self.margin] = -1
        return winners


@dataclass(frozen=True, eq=False)
class ClassScores:
    labels: tuple[Any, ...]
    truth: Array  # each row's class; -1 for a label that the model has never seen
    predicted: Array  # -1 where the window recognised nothing
    outputs: Array
    unseen: tuple[Any, ...] = ()

    @property
    def right(self) -> Array:
        right: Array = (self.truth == self.predicted) & (self.truth >= 0)
        return right

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def value(self) -> float:
        """The one number to quote."""
        return self.accuracy

    @property
    def confusion(self) -> Array:
        """Counts: a row per true class, a column per predicted one."""
        size, known = len(self.labels), (self.truth >= 0) & (self.predicted >= 0)
        cells = self.truth[known] * size + self.predicted[known]
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "rows": len(self.truth),
            "right": int(self.right.sum()),
            "unrecognised": int((self.predicted < 0).sum()),
            "unseen_labels": list(self.unseen),
        }

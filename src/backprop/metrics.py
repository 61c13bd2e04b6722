"""Scores of a model's answers."""

from dataclasses import dataclass
from typing import Any, TypeAlias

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

    def by_class(self) -> list[dict[str, Any]]:
        """For each class that occurs, its rows and its precision, recall and F1."""
        size, known = len(self.labels), self.truth >= 0
        rows, right = (
            np.bincount(self.truth[mask], minlength=size) for mask in (known, self.right)
        )
        said = np.bincount(self.predicted[self.predicted >= 0], minlength=size)
        return [
            {
                "label": self.labels[n],
                "rows": int(rows[n]),
                "precision": float(right[n] / said[n]) if said[n] else None,
                "recall": float(right[n] / rows[n]),
                "f1": float(2 * right[n] / (rows[n] + said[n])),
            }
            for n in np.flatnonzero(rows)
        ]

    @property
    def auc(self) -> float | None:
        """Of two classes: how often a row of the second scores above a row of the first."""
        first, second = (self.outputs[self.truth == n, -1] for n in (0, 1))
        if len(self.labels) != 2 or not (len(first) and len(second)):
            return None
        first = np.sort(first)
        below = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
        return float(below.mean() / 2 / len(first))

    def summary(self) -> dict[str, Any]:
        recalls = [each["recall"] for each in self.by_class()]
        return {
            "accuracy": self.accuracy,
            "balanced_accuracy": float(np.mean(recalls or 0)),
            "auc": self.auc,
            "rows": len(self.truth),
            "right": int(self.right.sum()),
            "unrecognised": int((self.predicted < 0).sum()),
            "unseen_labels": list(self.unseen),
        }


@dataclass(frozen=True, eq=False)
class ValueScores:
    """Of predicted numbers, in the user's own units: a column for each target."""

    names: tuple[str, ...]
    truth: Array
    predicted: Array

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.predicted - self.truth) ** 2)))

    @property
    def value(self) -> float:
        return self.rmse

    def summary(self) -> dict[str, Any]:
        misses = self.predicted - self.truth
        squares, spreads = (misses**2).mean(axis=0), self.truth.var(axis=0)
        each = {
            name: {
                "rmse": float(square**0.5),
                "mae": float(np.abs(miss).mean()),
                "r2": float(1 - square / spread) if spread else None,
            }
            for name, miss, square, spread in zip(
                self.names, misses.T, squares, spreads, strict=True
            )
        }
        overall = each[self.names[0]] if len(each) == 1 else {"rmse": self.rmse, "targets": each}
        return {**overall, "rows": len(self.truth)}


Scores: TypeAlias = ClassScores | ValueScores

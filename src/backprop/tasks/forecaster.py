"""One fit of a series: a linear rule on the inputs, and networks that learn what it leaves.

The training cases are cut into stretches of time. The rule's stiffness, and how far the networks
are trusted, are what did best on each stretch when it was left out.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.model import Model
from backprop.series.inputs import Cases, Parts, doubt_of, parts_of, training_cases
from backprop.series.reading import Series
from backprop.settings import Settings
from backprop.tasks import quick

STRETCHES = 4
STIFFNESS = (1e6, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)


@dataclass(frozen=True, eq=False)
class Lesson:
    """The cases before some step, as inputs and targets of about unit size."""

    parts: Parts
    ahead: int
    cases: Cases
    inputs: dict[str, Array]
    spreads: dict[str, Array]
    t: Array
    scale: float

    @classmethod
    def of(cls, series: Series, end: int, ahead: int) -> "Lesson":
        cases = training_cases(series.values[:end], ahead)
        if len(np.unique(cases.origins)) < STRETCHES:
            raise DataError(
                f"The first {end:,} steps of {series.name} are too full of gaps to learn from. "
                "Leave them out, or give a shorter --backtest."
            )
        parts = parts_of(series, end, cases)
        inputs, changes = parts.inputs(cases), parts.changes(cases)
        # An input that is only rounding error must stay small.
        least = 1e-9 * np.abs(parts.rest[:end]).max() + 1e-200
        spreads = {name: np.maximum(_size(x), least)[:, None] for name, x in inputs.items()}
        scale = max(float(_size(changes)), least)
        return cls(parts, ahead, cases, inputs, spreads, changes / scale, scale)

    def encoded(self, cases: Cases, names: Collection[str] | None) -> tuple[Array, Array]:
        """What the linear rule takes, and what the networks take: a row a case."""
        inputs = self.inputs if cases is self.cases else self.parts.inputs(cases)
        taken = [x / self.spreads[n] for n, x in inputs.items() if names is None or n in names]
        x = np.vstack([np.zeros(len(cases.leads)), *taken]).clip(-20, 20).astype(np.float32)
        # An input's weight changes smoothly with the lead.
        far = np.log(cases.leads) / np.log(max(self.ahead, 2))
        leads = np.array([np.ones(len(far)), 2 * far - 1, 1 / cases.leads], np.float32)
        linear = (leads[: self.ahead, None] * x).reshape(-1, len(far))
        return linear.T, np.vstack([x[1:] / np.sqrt(1 + x[1:] ** 2 / 9), leads[1:]]).T


def _size(values: Array) -> Array:
    size: Array = np.sqrt(np.mean(values**2, axis=-1))
    return size


@dataclass(frozen=True, eq=False)
class Forecaster:
    lesson: Lesson
    names: Collection[str] | None  # of its inputs; None for all
    weights: Array  # of the linear rule
    networks: Model
    trust: float  # from 0 to 1: the share of the networks' answer that is added
    size: float  # of that answer
    error: float  # on the stretches left out

    def predict(self, cases: Cases) -> Array:
        linear, x = self.lesson.encoded(cases, self.names)
        changes = linear @ self.weights + self.trust * self.size * self.networks.respond(x)[:, 0]
        return self.lesson.parts.values(cases, changes.astype(float) * self.lesson.scale)


def learn(
    lesson: Lesson, settings: Settings, names: Collection[str] | None = None, trial: int = 0
) -> Forecaster:
    (linear, x), t = lesson.encoded(lesson.cases, names), lesson.t
    edges = np.linspace(0, len(t), STRETCHES + 1).astype(int)
    stretches = [slice(edges[n], edges[n + 1]) for n in range(STRETCHES)]
    doubt = doubt_of(lesson.ahead, lesson.parts.end)
    weights, unseen = _ridge(linear, t, stretches, np.ones(len(t)), doubt)
    weights, unseen = _ridge(linear, t, stretches, _calm(t - unseen), doubt)
    left = t - linear @ weights
    size, calm = float(_size(left)) or 1.0, _calm(left)

    networks, answers, misses = [], [], []
    for number in range(settings.ensemble or (STRETCHES if settings.hidden is None else 1)):
        held = stretches[-1 - number % STRETCHES]
        rows = np.delete(np.arange(len(t)), held)
        fitting = quick.fitting(
            x[rows], left[rows, None] / size, settings, number + trial, calm[rows]
        )
        networks.append(fitting.run(alone=True).network)
        answers.append(size * networks[-1].predict(x[held])[:, 0])
        misses.append((t - unseen)[held])
    answer, miss = np.concatenate(answers), np.concatenate(misses)
    errors = {trust: float(np.abs(miss - trust * answer).mean()) for trust in np.linspace(0, 1, 11)}
    trust = min(errors, key=lambda trust: errors[trust] * (1 + 2 * doubt * trust))
    return Forecaster(lesson, names, weights, Model(networks), trust, size, errors[trust])


def _calm(misses: Array) -> Array:
    """Huber's weights: a wild case counts by its miss, not by the square of it."""
    usual = np.abs(misses).mean() + 1e-30
    weights: Array = usual / np.maximum(np.abs(misses), usual)
    return weights


def _ridge(
    x: Array, t: Array, stretches: list[slice], counts: Array, doubt: float
) -> tuple[Array, Array]:
    """The weights, and each case's answer from the weights fitted without its stretch."""
    both = np.column_stack([x, t]) * np.sqrt(counts / counts.sum())[:, None]
    moments = [both[rows].T @ both[rows] for rows in stretches]
    total = np.sum(moments, axis=0)

    def solved(moment: Array) -> Array:
        """(inputs, stiffnesses)"""
        sizes, axes = np.linalg.eigh(moment[:-1, :-1])
        weights: Array = axes @ (
            (axes.T @ moment[:-1, -1])[:, None] / np.add.outer(sizes, STIFFNESS)
        )
        return weights.astype(np.float32)

    unseen = np.vstack([x[r] @ solved(total - m) for r, m in zip(stretches, moments, strict=True)])
    errors = np.abs(unseen - t[:, None]).mean(axis=0)
    best = np.argmin(errors * (1 + 4 * doubt * np.linspace(0, 1, len(STIFFNESS))))
    return solved(total)[:, best], unseen[:, best]

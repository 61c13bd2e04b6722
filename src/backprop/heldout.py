"""The score on rows that no choice was made on, beside that of the trivial answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from backprop.metrics import ClassScores, Window
from backprop.model import Model
from backprop.problem import Problem


def fairest_score(trials: Sequence[tuple[Problem, Model]]) -> dict[str, dict[str, Any]]:
    """Under its name, the score on the test rows, or failing those, the validation or training rows."""
    first = trials[0][0]
    shared = first.validation and (first.shares_validation() or len(trials[0][1].networks) == 1)
    part = "test" if first.test else "validation" if shared else "training"
    return {part: _pooled(trials, part)}


def _pooled(trials: Sequence[tuple[Problem, Model]], part: str) -> dict[str, Any]:
    """Each model on that part of its problem, pooled over the folds if there are several.

    The baseline always gives the training rows' commonest class, or their mean.
    """
    ours, trivial, rows = [], [], []
    for problem, model in trials:
        codec, test = problem.codec, getattr(problem, part)
        scores = model.score(test)
        usual = codec.targets(problem.training.truth).mean(axis=0)
        guesses = np.tile(usual, (len(test), 1))
        ours.append(scores.value)
        trivial.append(codec.score(guesses, test.truth, Window()).value)
        rows.append(len(test))
    name, power = ("accuracy", 1) if isinstance(scores, ClassScores) else ("rmse", 2)

    def pooled(values: list[float]) -> float:
        return float(np.average(np.power(values, power), weights=rows) ** (1 / power))

    pool = {name: pooled(ours), "baseline": pooled(trivial), "rows": sum(rows)}
    return pool | {"folds": ours} if len(trials) > 1 else scores.summary() | pool

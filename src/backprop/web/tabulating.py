"""What the Table panel shows of a table: its columns, its training as it goes, and its scores."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from backprop.cli.watching import SCORED, headline
from backprop.core.history import Progress
from backprop.errors import TooBigError
from backprop.fitting import Fitting
from backprop.metrics import ClassScores, Scores
from backprop.settings import Settings
from backprop.tables.codec import reading_of
from backprop.tables.reading import read_table
from backprop.tables.table import Column, shortest
from backprop.tasks.importance import importance
from backprop.web.messages import Message, model_file, thinned

MOST_COLUMNS = 1000
MOST_WEIGHTS = 2_000_000
MOST_CLASSES_SHOWN = 10
MOST_DOTS = 500
PREVIEW_ROWS = 3
REPORT_SECONDS = 0.1


def survey(path: str, settings: Settings) -> Message:
    table = read_table(path, reading_of(settings))
    if len(table.columns) > MOST_COLUMNS:
        raise TooBigError(
            f"{path} has {len(table.columns):,} columns, and the page takes {MOST_COLUMNS:,}. "
            "`backprop train` takes more."
        )
    columns = [{"name": c.name, "kind": c.kind, "cells": _cells(c)} for c in table.columns]
    return {"rows": len(table), "columns": columns}


def _cells(column: Column) -> list[str]:
    values = column.values[:PREVIEW_ROWS]
    if column.kind == "text":
        return [column.words[code][:60] if code >= 0 else "" for code in values]
    spell = shortest if column.kind == "number" else lambda d: str(d).removesuffix("T00:00:00")
    return [spell(value) if value == value else "" for value in values]


def train(path: str, name: str, settings: Settings, say: Callable[[Message], None]) -> Message:
    fitting = Fitting.of(path, settings)
    if (weights := fitting.network.parameters.size) > MOST_WEIGHTS:
        raise TooBigError(
            f"That network has {weights:,} weights, and the page takes {MOST_WEIGHTS:,}. "
            "Use fewer neurons or columns, or the command line."
        )
    say({"network": headline(fitting.model([])), "epochs": fitting.recipe.epochs})
    reported: dict[int, float] = {}

    def curves(number: int, erms: Sequence[float], validation: Sequence[float]) -> None:
        reported[number] = time.monotonic()
        say({"member": number, "training": thinned(erms), "validation": thinned(validation)})

    def watch(now: Progress) -> None:
        if time.monotonic() > reported.get(now.network - 1, 0) + REPORT_SECONDS:
            curves(now.network - 1, now.erms, now.validation)

    model = fitting.run(callback=watch, every=None)
    for number, history in enumerate(model.histories):
        curves(number, history.erms.tolist(), history.validation.tolist())
    part = next(part for part in SCORED if part in model.facts)
    examples = getattr(fitting.problem, part)
    file = f"./{name}" if name.startswith("-") else name
    return {
        "score": model.facts[part],
        "scored_on": SCORED[part],
        "kept": [h.best_epoch and (h.best_epoch, h.validation.min()) for h in model.histories],
        "importance": list(importance(model, examples).items()),
        **_answers(model.score(examples)),
        "command": f"{settings.command('train', file)} -o table.npz",
        "file": model_file(model),
    }


def _answers(scores: Scores) -> Message:
    """The answers against the truth: as counts for classes, and as dots for numbers."""
    if isinstance(scores, ClassScores):
        counts = np.bincount(scores.truth[scores.truth >= 0], minlength=len(scores.labels))
        shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES_SHOWN])
        return {
            "labels": [str(scores.labels[n]) for n in shown],
            "classes": len(scores.labels),
            "confusion": scores.confusion[np.ix_(shown, shown)],
        }
    step = -(-len(scores.truth) // MOST_DOTS)
    return {"truth": scores.truth[::step, 0], "predicted": scores.predicted[::step, 0]}

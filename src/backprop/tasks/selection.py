"""Which columns of a table a network should be fed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.core.threads import one_blas_thread
from backprop.errors import DataError, SettingError, TooBigError
from backprop.files import log
from backprop.fitting import Fitting
from backprop.heldout import fairest_score
from backprop.jobs import Workers
from backprop.model import Model
from backprop.settings import Settings
from backprop.tables import defaults, kind
from backprop.tables.codec import reading_of
from backprop.tables.reading import read_table
from backprop.tasks import quick
from backprop.tasks.genetic import Evolution, Genome, Report, Search, evolve

OPTIONS = (*quick.OPTIONS, *quick.READING, "task", "ignore", "categorical", "weight", "test")
MOST_COLUMNS = 2000
MOST_ROWS = 12_000  # that the search works on
FOLDS = 4
VALIDATED = 800  # rows that a genome should be scored on, over as many folds as that takes


@dataclass(frozen=True, eq=False)
class Selection:
    evolution: Evolution
    model: Model  # on the selected columns
    everything: Model  # on all of them
    settings: Settings  # that train on the selected columns

    @property
    def selected(self) -> list[str]:
        return self.evolution.selected

    @property
    def measure(self) -> str:
        return "accuracy" if self.model.labels else "rmse"

    @property
    def score(self) -> float:
        """On rows that the search never saw."""
        return float(self.model.facts["test"][self.measure])

    @property
    def score_of_all(self) -> float:
        return float(self.everything.facts["test"][self.measure])


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores a genome by a small network's RMS error on rows that it was not trained on."""

    x: Array
    t: Array
    weights: Array
    groups: list[list[int]]  # the inputs that each gene switches
    folds: Array  # each row's; -1 if it is always trained on
    classes: bool
    settings: Settings

    def __call__(self, genome: Genome, trial: int) -> float:
        x = self.x[:, [place for gene in genome for place in self.groups[gene]]]
        squares, weights = [], []
        for fold in range(self.folds.max() + 1):
            held = self.folds == fold
            fitting = self.fitting(x, ~held, trial)
            misses = fitting.run(alone=True).respond(x[held]) - self.t[held]
            squares.append(np.square(misses).mean(axis=1))
            weights.append(self.weights[held])
        return float(np.average(np.concatenate(squares), weights=np.concatenate(weights)) ** 0.5)

    def fitting(self, x: Array, rows: Array, trial: int) -> Fitting:
        weights = self.weights[rows] if np.ptp(self.weights) else None
        return quick.fitting(x[rows], self.t[rows], self.settings, trial, weights, self.classes)


@one_blas_thread()
def select(
    data: Any,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Report | None = None,
    **options: Any,
) -> Selection:
    """Search for the columns of a file or DataFrame that predict its target best.

    Args:
        options: those of `backprop select`: `target`, `generations`, `population`, `price`,
            `seconds`, `seed`, `hidden` and so on.
        progress: is given the generations done, the most there can be, and a remark.
    """
    search, workers = Search().updated(options), Workers(jobs, cluster)
    settings = quick.settings_of(options, OPTIONS, "select")
    if settings.test == 0:
        raise SettingError("select scores its choice on rows kept aside, so --test must be over 0.")
    layout = kind.lay_out(read_table(data, reading_of(settings)), settings)
    table, columns = layout.table, layout.roles.inputs
    if len(columns) > MOST_COLUMNS:
        raise TooBigError(f"select takes up to {MOST_COLUMNS:,} columns, not {len(columns):,}.")
    if len(columns) < 2:
        raise DataError(f"{table.source} has one input, {columns[0].name}, so there is no choice.")
    share = settings.test or 2 * defaults.test_share(len(table))
    tested = (layout.places < share) & ~layout.pinned
    if layout.whole or not tested.any():
        raise DataError(
            f"{table.source} has too few distinct rows to hold some out: select needs "
            f"{kind.SPLITTABLE}, and a --test share that leaves some."
        )
    for name, why in layout.roles.aside.items():
        log.info("Set aside: %s (%s).", name, why)
    problem = kind.problem_of(layout, tested)
    everything = Fitting(problem, settings)  # now, so that a bad setting costs no search
    names = [column.name for column in columns]
    judge = _judge(problem, layout.dated, settings, names)
    threads = judge.fitting(judge.x, judge.folds != 0, 0).frees_python()
    evolution = evolve(judge, names, search, settings.seed or 0, workers, threads, progress)

    kept = [column for column in columns if column.name in evolution.selected]
    narrowed = replace(layout, roles=replace(layout.roles, inputs=kept))
    alone = jobs == 1
    model = _tested(Fitting(kind.problem_of(narrowed, tested), settings), alone)
    return Selection(
        evolution,
        model,
        _tested(everything, alone) if len(kept) < len(columns) else model,
        replace(settings, use=tuple(evolution.selected)),
    )


def _tested(fitting: Fitting, alone: bool) -> Model:
    model = fitting.run(alone=alone)
    model.facts |= fairest_score([(fitting.problem, model)])
    return model


def _judge(problem: kind.TableProblem, dated: bool, settings: Settings, names: list[str]) -> Judge:
    splits, codec = problem.splits, problem.codec
    sample = np.sort(np.random.default_rng(0).permutation(len(splits.pool))[:MOST_ROWS])
    rows, folds = splits.pool[sample], np.nan_to_num(splits.places[sample] * FOLDS // 1, nan=-1)
    count = 1 if dated else -(-VALIDATED * FOLDS // len(rows))
    folds = np.where(folds < count, folds, -1).astype(int)
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if not all(weights[folds == fold].any() for fold in range(max(folds.max() + 1, 1))):
        raise DataError("Too few of the rows differ, or have a weight, to validate a choice on.")
    groups = codec.groups()
    return Judge(
        codec.encoding.inputs(problem.readings, rows),
        codec.targets(problem.truth[rows]).astype(np.float32),
        weights,
        [groups[name] for name in names],
        folds,
        bool(codec.labels),
        settings,
    )

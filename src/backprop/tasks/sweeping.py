"""A sweep: every setting from several starts, and the smallest network that learns reliably."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from backprop import jobs as working
from backprop import kinds
from backprop.core import checks
from backprop.core.history import DivergedError
from backprop.files import PathLike
from backprop.fitting import Fitting
from backprop.heldout import fairest_score
from backprop.model import Model
from backprop.problem import Examples, Problem
from backprop.settings import OPTIONS, Settings
from backprop.tasks import budget
from backprop.tasks.book import Book
from backprop.tasks.grid import cross
from backprop.tasks.trials import Run, sampled
from backprop.tasks.trials import Sweep as Sweep
from backprop.tasks.trials import Trial as Trial

SHAPING = {"layers", "ensemble"}  # shown when they differ, even if only by default


class Work(NamedTuple):
    """What every worker is sent once."""

    problem: Problem
    points: int
    recognition: bool
    folds: Sequence[Problem] = ()


def sweep(
    data: Any = None,
    *,
    seeds: int = 10,
    max_bytes: int | str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    output: PathLike | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Sweep:
    """Train every combination of the options from `seeds` starts.

    Args:
        options: those of `fit`, each a value, a list or a range: `hidden="4..13", eta=[0.2, 0.6]`.
        max_bytes: try only models whose C header fits this much flash, such as 8192 or "8K".
        jobs: how many cores to use; all by default.
        cluster: the address of a dask scheduler to use instead.
        output: a CSV file that gets each run as it finishes. Runs already in it are not repeated.
        progress: is called with the runs done and the runs in all.
    """
    workers, seeds = working.Workers(jobs, cluster), checks.whole("seeds", seeds)
    first = Settings.of(seed=options.pop("seed", None)).seed or 0
    grid = cross(options, seeds)
    limit = None if max_bytes is None else budget.parse(max_bytes)
    problem = kinds.prepare(data, grid[0])
    unsized = grid[0].hidden is None and grid[0].layers is None
    if limit and unsized:
        grid = budget.proposed(problem, grid, limit, seeds)
    elif unsized:
        given = {name: value for name, value in options.items() if value is not None}
        grid = cross({"hidden": problem.sweep_sizes(grid[0])} | given, seeds)
    work = Work(problem, 48, False, problem.folds())
    starts = range(first, first + seeds)
    return run_grid(work, grid, starts, workers, output, force, progress, limit)


def run_grid(
    work: Work,
    grid: Sequence[Settings],
    seeds: range,
    workers: working.Workers,
    output: PathLike | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
    max_bytes: int | None = None,
) -> Sweep:
    trials, threads = [], True
    for chosen in grid:  # a bad setting is refused here, before any work
        fitting = Fitting(work.problem, chosen)
        parameters = sum(network.parameters.size for network in fitting.networks)
        flash = budget.flash(fitting) if max_bytes else None
        trials.append(Trial(chosen, fitting.settings, parameters, flash))
        threads = threads and not (workers.cluster or work.recognition) and fitting.frees_python()
    if max_bytes:
        trials = budget.within(trials, max_bytes)
    varied = tuple(
        name
        for name in OPTIONS
        if len({getattr(trial.chosen, name) for trial in trials}) > 1
        or (name in SHAPING and len({getattr(trial.settings, name) for trial in trials}) > 1)
    )
    book = Book(trials, seeds, varied, work.problem.fingerprint(), output, force)
    missing = book.missing()
    total = len(trials) * len(seeds)
    tasks = ((number, replace(trials[number].chosen, seed=seed)) for number, seed in missing)
    with workers.sharing(_train, work, threads) as results:
        for done, (number, run) in enumerate(results(tasks), total - len(missing) + 1):
            book.add(trials[number], run)
            if progress:
                progress(done, total)
    book.close()
    return Sweep(trials, varied, _score_name(work.problem), max_bytes)


def _train(work: Work, task: tuple[int, Settings]) -> tuple[int, Run]:
    number, chosen = task
    fitting = Fitting(work.problem if work.folds else _one_validation_set(work.problem), chosen)
    validation = score = None
    try:
        model = fitting.run(work.recognition, alone=True, callback=working.cancelled, every=None)
        history = model.histories[0]
        if history.epochs:
            validation, score = _judge(work, fitting, model)
    except DivergedError as error:
        history = error.history
    sound = history.ending != "diverged" and history.epochs > 0
    epochs = sampled(history.epochs, min(work.points, history.epochs))
    return number, Run(
        seed=chosen.seed or 0,
        epochs=history.epochs,
        converged=history.converged,
        diverged=history.ending == "diverged",
        erms=float(history.erms[-1]) if sound else None,
        validation=validation,
        score=score,
        recognised=history.milestone,
        seconds=round(history.seconds, 4),
        curve=history.erms[epochs - 1].astype("f4"),
    )


def _one_validation_set(problem: Any) -> Any:
    """An ensemble can be judged only on rows that none of its networks has learned."""
    if problem.shares_validation():
        return problem
    return replace(problem, splits=replace(problem.splits, rotate=False))


def _judge(work: Work, fitting: Fitting, model: Model) -> tuple[float | None, float | None]:
    """ERMS and score on the validation rows or, with folds, on each fold's own held-out rows."""
    if not work.folds:
        held = fitting.problem.validation
        if not held:
            return None, None
        return _squared_error(fitting, model, held) ** 0.5, model.score(held).value
    tested, errors = [], []
    for problem in work.folds:
        fold = Fitting(problem, fitting.chosen)
        trained = fold.run(False, alone=True, callback=working.cancelled, every=None)
        assert fold.problem.test
        tested.append((fold.problem, trained))
        errors.append(_squared_error(fold, trained, fold.problem.test))
    pooled = fairest_score(tested)["test"]
    return float(np.mean(errors)) ** 0.5, pooled[_score_name(work.problem)]


def _squared_error(fitting: Fitting, model: Model, held: Examples) -> float:
    """Weighted as in training, but never smoothed, so that all settings meet the same targets."""
    x, t, weights = fitting.patterns(held, smooth=False)
    return float(np.average(np.square(model.respond(x) - t, dtype=float).mean(1), weights=weights))


def _score_name(problem: Problem) -> str:
    return "rmse" if problem.codec.labels is None else "accuracy"

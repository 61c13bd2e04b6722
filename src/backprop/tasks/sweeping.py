"""A sweep: every setting from several starts, and the smallest network that learns reliably."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

import numpy as np

from backprop import jobs as working
from backprop import kinds
from backprop.core import checks
from backprop.core.arrays import Array
from backprop.core.history import DivergedError
from backprop.errors import DataError
from backprop.files import PathLike, log
from backprop.fitting import Fitting
from backprop.problem import Problem
from backprop.settings import OPTIONS, Settings, spell
from backprop.tasks.grid import cross
from backprop.tasks.journal import Journal

RELIABLE = 0.95  # the share of starts that must converge
SHOWN = ("hidden", "eta", "alpha", "beta", "activation", "rule")


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    """One training. `erms` is None if it diverged; `validation` is the best ERMS on that set."""

    seed: int
    epochs: int
    converged: bool | None
    diverged: bool
    erms: float | None
    validation: float | None
    score: float | None  # on the validation set: accuracy or RMSE
    recognised: int | None  # the epoch at which all glyphs first were, if that was asked
    seconds: float
    curve: Array = field(repr=False)  # ERMS at `curve_epochs`

    @property
    def curve_epochs(self) -> Array:
        return _sampled(self.epochs, len(self.curve))


OUTCOMES = [f.name for f in fields(Run) if f.name != "curve"]


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting, and its runs from every seed."""

    chosen: Settings
    settings: Settings  # with the defaults filled in
    parameters: int
    runs: list[Run] = field(default_factory=list, repr=False)

    @property
    def converged(self) -> float:
        return fmean(bool(run.converged) for run in self.runs)

    @property
    def epochs(self) -> tuple[float, int, int] | None:
        """Median, least and most, of the runs that converged."""
        counts = [run.epochs for run in self.runs if run.converged]
        return (median(counts), min(counts), max(counts)) if counts else None

    def values(self, name: str) -> list[float]:
        return [value for run in self.runs if (value := getattr(run, name)) is not None]

    def median(self, name: str) -> float | None:
        return median(values) if (values := self.values(name)) else None

    def typical(self) -> Run:
        """The middle one of the runs that succeeded, or of all if none did."""
        good = [run for run in self.runs if run.converged] or self.runs
        return sorted(good, key=lambda r: (r.validation or 0, r.epochs, r.erms or 0))[
            len(good) // 2
        ]


@dataclass(frozen=True, eq=False)
class Sweep:
    trials: list[Trial]
    varied: tuple[str, ...]  # the options that took several values
    score_name: str = "accuracy"

    @property
    def runs(self) -> list[dict[str, Any]]:
        """A plain row per run, ready for JSON or a DataFrame."""
        return [
            self._plain(trial) | {name: getattr(run, name) for name in OUTCOMES}
            for trial in self.trials
            for run in trial.runs
        ]

    @property
    def judged_by(self) -> str:
        if any(trial.values("validation") for trial in self.trials):
            return "validation"
        return "converged" if self.trials[0].settings.target_error else "erms"

    @cached_property
    def winner(self) -> Trial | None:
        """The smallest network that converges reliably, or that is as good as any, within the noise."""
        if self.judged_by == "converged":
            good = [trial for trial in self.trials if trial.converged >= RELIABLE]
            return min(good, key=lambda trial: (trial.parameters, trial.epochs), default=None)
        errors = {t: e for t in self.trials if len(e := t.values(self.judged_by)) == len(t.runs)}
        if not errors:
            return None
        lowest = min(errors.values(), key=fmean)
        bar = fmean(lowest) + (stdev(lowest) / len(lowest) ** 0.5 if len(lowest) > 1 else 0)
        good = [trial for trial in errors if fmean(errors[trial]) <= bar]
        return min(good, key=lambda trial: (trial.parameters, fmean(errors[trial])))

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's settings, with a seed that gave a typical run."""
        if self.winner is None:
            return None
        return self._plain(self.winner) | {
            "seed": self.winner.typical().seed,
            "share_converged": self.winner.converged,
        }

    def command(self, data: object = None) -> str | None:
        """The `train` command that makes the winner."""
        if self.winner is None:
            return None
        return replace(self.winner.chosen, seed=self.winner.typical().seed).command("train", data)

    def _plain(self, trial: Trial) -> dict[str, Any]:
        row = {}
        for name in dict.fromkeys([*SHOWN, *self.varied]):
            value = getattr(trial.settings, name)
            if isinstance(value, tuple):
                value = value[0] if len(value) == 1 and name != "hidden" else list(value)
            row["max_epochs" if name == "epochs" else name] = value
        return row | {"parameters": trial.parameters}


class Work(NamedTuple):
    """What every worker is sent once."""

    problem: Problem
    points: int
    recognition: bool


def sweep(
    data: Any = None,
    *,
    seeds: int = 10,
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
        jobs: how many cores to use; all by default.
        cluster: the address of a dask scheduler to use instead.
        output: a CSV file that gets each run as it finishes. Runs already in it are not repeated.
        progress: is called with the runs done and the runs in all.
    """
    workers, seeds = working.Workers(jobs, cluster), checks.whole("seeds", seeds)
    first = Settings.of(seed=options.pop("seed", None)).seed or 0
    grid = cross(options, seeds)
    problem = kinds.prepare(data, grid[0])
    if grid[0].hidden is None and grid[0].layers is None:
        grid = cross(
            {"hidden": problem.sweep_sizes(grid[0])}
            | {k: v for k, v in options.items() if v is not None},
            seeds,
        )
    return run_grid(
        Work(problem, 48, False),
        grid,
        range(first, first + seeds),
        workers,
        output,
        force,
        progress,
    )


def run_grid(
    work: Work,
    grid: Sequence[Settings],
    seeds: range,
    workers: working.Workers,
    output: PathLike | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Sweep:
    trials, threads = [], True
    for chosen in grid:  # a bad setting is refused here, before any work
        fitting = Fitting(work.problem, chosen)
        trials.append(
            Trial(chosen, fitting.settings, sum(n.parameters.size for n in fitting.networks))
        )
        threads = threads and not (workers.cluster or work.recognition) and fitting.frees_python()
    varied = tuple(name for name in OPTIONS if len({getattr(s, name) for s in grid}) > 1)
    book = _Book(trials, seeds, varied, work.problem.fingerprint(), output, force)
    missing = book.missing()
    total = len(trials) * len(seeds)
    tasks = ((number, replace(trials[number].chosen, seed=seed)) for number, seed in missing)
    with workers.sharing(_train, work, threads) as results:
        for done, (number, run) in enumerate(results(tasks), total - len(missing) + 1):
            book.add(trials[number], run)
            if progress:
                progress(done, total)
    book.close()
    return Sweep(trials, varied, "rmse" if work.problem.codec.labels is None else "accuracy")


def _train(work: Work, task: tuple[int, Settings]) -> tuple[int, Run]:
    number, chosen = task
    fitting = Fitting(work.problem, chosen)
    try:
        model = fitting.run(work.recognition, alone=True, callback=working.cancelled, every=None)
    except DivergedError as error:
        model = fitting.model([error.history])
    history, held = model.histories[0], work.problem.validation
    sound = history.ending != "diverged" and history.epochs > 0
    return number, Run(
        seed=chosen.seed or 0,
        epochs=history.epochs,
        converged=history.converged,
        diverged=history.ending == "diverged",
        erms=float(history.erms[-1]) if sound else None,
        validation=float(history.validation.min()) if sound and held else None,
        score=model.score(held).value if sound and held else None,
        recognised=history.milestone,
        seconds=round(history.seconds, 4),
        curve=history.erms[_sampled(history.epochs, min(work.points, history.epochs)) - 1].astype(
            "f4"
        ),
    )


def _sampled(epochs: int, points: int) -> Array:
    """`points` epochs from the first to the last, closer together at the start."""
    return (
        (1 + np.linspace(0, 1, points) ** 2 * (epochs - points) + np.arange(points))
        .round()
        .astype(int)
    )


class _Book:
    """Files each run under its trial, and in the journal if there is one."""

    def __init__(
        self,
        trials: list[Trial],
        seeds: range,
        varied: Sequence[str],
        data: str,
        path: PathLike | None,
        force: bool,
    ) -> None:
        self.trials, self.seeds, self.data, self.journal = trials, seeds, data, None
        self.names = list(dict.fromkeys([*SHOWN, *varied]))
        if path is None:
            return
        places = {self._key(trial, seed): trial for trial in trials for seed in seeds}
        self.heads = ["max_epochs" if name == "epochs" else name for name in self.names]
        self.journal = Journal(path, [*self.heads, *OUTCOMES, "key", "curve"], places, force)
        try:
            for row in {row["key"]: row for row in self.journal.rows}.values():
                outcome = {name: json.loads(row[name].lower() or "null") for name in OUTCOMES}
                places[row["key"]].runs.append(
                    Run(**outcome, curve=np.array(row["curve"].split(), "f4"))
                )
        except (ValueError, AttributeError):
            raise DataError(f"{path} has a damaged row. Add --force to start again.") from None
        if self.journal.rows:
            log.info("%d runs are already in %s.", len(self.journal.rows), path)
        self.journal.rows = []
        self.close()

    def _key(self, trial: Trial, seed: int) -> str:
        settings = replace(trial.settings, seed=seed)
        settings = settings if "engine" in self.names else replace(settings, engine=None)
        return (
            "k" + hashlib.sha256(repr((self.data, settings.arguments())).encode()).hexdigest()[:12]
        )

    def _row(self, trial: Trial, run: Run) -> dict[str, Any]:
        values = ((name, getattr(trial.settings, name)) for name in self.names)
        cells = [None if value is None else spell(name, value) for name, value in values]
        row = dict(zip(self.heads, cells, strict=True)) | {
            name: getattr(run, name) for name in OUTCOMES
        }
        return row | {
            "key": self._key(trial, run.seed),
            "curve": " ".join(f"{e:.4g}" for e in run.curve),
        }

    def missing(self) -> list[tuple[int, int]]:
        done = [{run.seed for run in trial.runs} for trial in self.trials]
        return [(n, seed) for seed in self.seeds for n in range(len(done)) if seed not in done[n]]

    def add(self, trial: Trial, run: Run) -> None:
        trial.runs.append(run)
        if self.journal:
            self.journal.add(self._row(trial, run))

    def close(self) -> None:
        """Put the runs in order, whatever order they finished in."""
        for trial in self.trials:
            trial.runs.sort(key=lambda run: run.seed)
        if self.journal:
            self.journal.rewrite(
                self._row(trial, run) for trial in self.trials for run in trial.runs
            )

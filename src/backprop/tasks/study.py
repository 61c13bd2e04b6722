"""Chyliński's experiments, run afresh."""

from collections.abc import Callable
from dataclasses import dataclass

from backprop import kinds
from backprop.core import checks
from backprop.fitting import fit
from backprop.jobs import Workers
from backprop.settings import Settings
from backprop.tasks.morph import MorphTable, morph_table
from backprop.tasks.sweeping import Work, run_grid
from backprop.tasks.trials import Trial


def _setting(
    hidden: int, eta: float = 0.2, alpha: float = 0.6, beta: float = 1.0, repeat: int = 1
) -> Settings:
    return Settings(hidden=(hidden,), eta=eta, alpha=alpha, beta=(beta,), repeat=repeat)


_STEEPER = [(9, 1.0), (9, 1.15), (10, 1.15), (13, 1.15)]
EXPERIMENTS = {
    "size": [_setting(hidden) for hidden in range(4, 10)],
    "size at eta 0.9": [_setting(hidden, eta=0.9) for hidden in range(4, 10)],
    "eta and alpha": [
        _setting(9, eta, alpha)
        for eta, alpha in [(0.2, 0), (0.2, 0.6), (0.9, 0.6), (0.2, 0.9), (0.4, 0.9), (0.6, 0.9)]
    ],
    "beta": [_setting(hidden, beta=beta) for hidden, beta in _STEEPER],
    "beta with repeats": [_setting(hidden, beta=beta, repeat=3) for hidden, beta in _STEEPER],
}


@dataclass(frozen=True)
class Study:
    seeds: int
    experiments: dict[str, list[Trial]]
    morph: MorphTable


def study(
    seeds: int = 11,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Study:
    grid = list(dict.fromkeys(setting for settings in EXPERIMENTS.values() for setting in settings))
    work = Work(kinds.prepare(None, Settings()), points=600, recognition=True)
    swept = run_grid(
        work,
        grid,
        range(checks.whole("seeds", seeds, most=1000)),
        Workers(jobs, cluster),
        progress=progress,
    )
    trials = {trial.chosen: trial for trial in swept.trials}
    experiments = {
        name: [trials[setting] for setting in settings] for name, settings in EXPERIMENTS.items()
    }
    return Study(seeds, experiments, morph_table(fit(), "B", "H"))

"""What a sweep finds: its runs, setting by setting, and the setting that it recommends."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.settings import Settings, spell

RELIABLE = 0.95  # the share of starts that must converge
SHOWN = ("hidden", "eta", "alpha", "beta", "activation", "rule")


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    """One training. `erms` is None if it diverged; `validation` is the model's ERMS on that set."""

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
        return sampled(self.epochs, len(self.curve))


OUTCOMES = [f.name for f in fields(Run) if f.name != "curve"]


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting, and its runs from every seed."""

    chosen: Settings
    settings: Settings  # with the defaults filled in
    parameters: int
    flash: int | None = None  # bytes of its C header, if the sweep has a limit on them
    runs: list[Run] = field(default_factory=list, repr=False)

    @property
    def converged(self) -> float:
        return fmean(bool(run.converged) for run in self.runs)

    @property
    def epochs(self) -> tuple[float, int, int] | None:
        """Median, least and most, of the runs that converged."""
        counts = [run.epochs for run in self.runs if run.converged]
        return (median(counts), min(counts), max(counts)) if counts else None

    def spelled(self, names: Iterable[str]) -> dict[str, str | None]:
        """Those of its settings as they are typed; None for one that does not apply."""
        values = {name: getattr(self.settings, name) for name in names}
        return {name: None if v is None else spell(name, v) for name, v in values.items()}

    def values(self, name: str) -> list[float]:
        return [value for run in self.runs if (value := getattr(run, name)) is not None]

    def median(self, name: str) -> float | None:
        return median(values) if (values := self.values(name)) else None

    def typical(self) -> Run:
        """The middle one of the runs that succeeded, or of all if none did."""
        good = [run for run in self.runs if run.converged] or self.runs
        ranked = sorted(good, key=lambda r: (r.validation or 0, r.epochs, r.erms or 0))
        return ranked[len(good) // 2]


@dataclass(frozen=True, eq=False)
class Sweep:
    trials: list[Trial]
    varied: tuple[str, ...]  # the options that took several values
    score_name: str = "accuracy"
    max_bytes: int | None = None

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
        """The smallest network that converges reliably, or that is as good as any, within the noise.

        Under `max_bytes` the size is settled already, so the lowest error wins.
        """
        if self.judged_by == "converged":
            good = [trial for trial in self.trials if trial.converged >= RELIABLE]
            return min(good, key=lambda trial: (trial.parameters, trial.epochs), default=None)
        errors = {t: e for t in self.trials if len(e := t.values(self.judged_by)) == len(t.runs)}
        if not errors:
            return None
        if self.max_bytes:
            return min(errors, key=lambda trial: fmean(errors[trial]))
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
        return (
            row | {"parameters": trial.parameters} | ({"flash": trial.flash} if trial.flash else {})
        )


def sampled(epochs: int, points: int) -> Array:
    """`points` epochs from the first to the last, closer together at the start."""
    return (
        (1 + np.linspace(0, 1, points) ** 2 * (epochs - points) + np.arange(points))
        .round()
        .astype(int)
    )

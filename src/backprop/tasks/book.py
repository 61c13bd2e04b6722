"""A sweep's record of which runs are done, in memory and in its CSV file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from backprop.errors import DataError
from backprop.files import PathLike, log
from backprop.tasks.journal import Journal
from backprop.tasks.trials import OUTCOMES, SHOWN, Run, Trial


class Book:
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
        row = dict(zip(self.heads, trial.spelled(self.names).values(), strict=True))
        row |= {name: getattr(run, name) for name in OUTCOMES}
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

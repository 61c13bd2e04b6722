"""Forecasts made from past origins, beside what then happened and what simple rules would have said."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.series.inputs import Cases
from backprop.series.reading import Series
from backprop.series.seasons import filled

BLOCKS = 12  # at most, that the origins are cut into to tell a real gain from luck


@dataclass(frozen=True, eq=False)
class Backtest:
    """Each array is (origins, leads), with NaN for an outcome that is not known."""

    origins: Array  # the last step that each forecast knew, from 0
    predictions: Array
    low: Array
    high: Array
    outcomes: Array
    rivals: dict[str, Array]  # the simple rules' predictions

    def error(self, predictions: Array) -> float:
        """The mean absolute error."""
        return float(np.nanmean(np.abs(predictions - self.outcomes)))

    @cached_property
    def mae(self) -> float:
        return self.error(self.predictions)

    @property
    def coverage(self) -> float | None:
        """The share of outcomes inside their interval, of those that had one."""
        scored = ~np.isnan(self.outcomes + self.low)
        inside = (self.low <= self.outcomes) & (self.outcomes <= self.high)
        return float(inside[scored].mean()) if scored.any() else None

    @cached_property
    def best_rival(self) -> str:
        return min(self.rivals, key=lambda name: self.error(self.rivals[name]))

    @cached_property
    def verdict(self) -> str:
        """Against the best rule: "better", beyond luck; "unclear"; or "no better"."""
        rival = self.rivals[self.best_rival]
        if self.mae >= 0.98 * self.error(rival):
            return "no better"
        gains = np.abs(rival - self.outcomes) - np.abs(self.predictions - self.outcomes)
        # Blocks no shorter than a forecast, where the backtest allows it, are nearly independent.
        span = (np.ptp(self.origins) + 1) // gains.shape[1]
        blocks = np.array_split(gains, min(max(span, 4), BLOCKS, len(gains)))
        sums = np.array([np.nansum(block) for block in blocks])
        if len(sums) < 2:
            return "unclear"
        if self.mae < 0.5 * self.error(rival):  # however uneven, such a gain is not luck
            return "better"
        needed = 2 + 3.5 / (len(sums) - 1)  # close to Student's t at 97.5%
        return "better" if sums.mean() > needed * sums.std(ddof=1) / len(sums) ** 0.5 else "unclear"

    def summary(self) -> dict[str, Any]:
        return {
            "origins": len(self.origins),
            "mae": self.mae,
            "baselines": {name: self.error(rival) for name, rival in self.rivals.items()},
            "verdict": self.verdict,
            "coverage": self.coverage,
        }


def rivals(series: Series, cases: Cases) -> dict[str, Array]:
    """The latest known value, and that at the same point of each season."""
    last = filled(series.values)[cases.origins]
    made = {"same as last": last}
    for season in series.timeline.seasons:
        if season.period > cases.origins.min() + 1:
            continue
        values = last
        for further in (2, 1, 0):  # where the last cycle has a gap, the one before stands in
            steps = season.back(cases.steps, season.cycles(cases.leads) + further)
            earlier = series.values[steps.clip(0, cases.origins)]
            values = np.where((steps < 0) | np.isnan(earlier), values, earlier)
        length = f"{season.period:.0f} steps" if season.name == "season" else season.name
        made[f"same as last season ({length})"] = values
    return made

"""How far off a forecast may be, going by how far off earlier ones were."""

import numpy as np

from backprop.core.arrays import Array

FEWEST = 4  # origins whose errors make an interval


def reach(misses: Array, level: float, spacing: int = 1) -> Array:
    """For each lead, the miss that a share `level` of new forecasts should stay within.

    `misses` is (origins, leads), with NaN where the outcome is unknown; the origins are `spacing`
    steps apart. One lead alone has too few, so all are pooled, around a smooth curve of their
    size by lead.
    """
    known = ~np.isnan(misses)
    counts, far = known.sum(axis=0), np.log(np.arange(1, misses.shape[1] + 1))
    origins, seen = int(known.any(axis=1).sum()), counts > 0
    if origins < FEWEST:
        return np.full(len(far), np.nan)
    sizes = np.nansum(misses, axis=0)[seen] / counts[seen]
    degree = min(2 if counts.min() > 50 else 1, seen.sum() - 1)
    logs = np.log(sizes + 0.01 * sizes.mean() + 1e-300)
    curve = np.polyval(np.polyfit(far[seen], logs, degree, w=np.sqrt(counts[seen])), far)
    curve = np.exp(np.maximum.accumulate(curve) - curve[0])
    # Neighbouring forecasts share their outcomes, so there are fewer independent misses than it seems.
    independent = origins / np.sqrt(max(len(far) / spacing, 1))
    widths: Array = curve * np.quantile(
        (misses / curve)[known], min(level * (1 + 0.5 / independent), 1)
    )
    return widths


def bounds(
    predictions: Array, earlier: Array, outcomes: Array, logged: bool, level: float, spacing: int
) -> tuple[Array, Array]:
    """Around `predictions`, from `earlier` ones and their `outcomes`: as ratios, if `logged`."""
    if logged and not ((earlier <= 0) | (outcomes <= 0)).any():
        ratios = np.exp(reach(np.abs(np.log(outcomes / earlier)), level, spacing).clip(max=100))
        return predictions / ratios, predictions * ratios
    widths = reach(np.abs(outcomes - earlier), level, spacing)
    return predictions - widths, predictions + widths

"""A sweep under a limit on flash: which settings fit it, and which sizes are worth trying."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from backprop.building import build
from backprop.core.marquardt import MOST_WEIGHTS
from backprop.core.network import Network
from backprop.errors import SettingError
from backprop.files import log
from backprop.fitting import Fitting
from backprop.model import Model
from backprop.parsing import count
from backprop.problem import Problem
from backprop.settings import Settings
from backprop.tasks.grid import check_runs
from backprop.tasks.trials import Trial

BINS = (0, 4, 8, 16)  # ramps cost weights, so the best number of them depends on the limit
WIDEST = 128


def parse(value: int | str) -> int:
    """A number of bytes, or of kibibytes or mebibytes as chips are sold: 8K, 8KB, 1M."""
    if match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([KM])I?B?", str(value).strip().upper()):
        value = int(float(match[1]) * {"K": 2**10, "M": 2**20}[match[2]])
    limit: int = count("max bytes", value)
    return limit


def flash(fitting: Fitting, networks: Sequence[Network] = ()) -> int:
    """What `export` will report for this model, or for the same with other networks."""
    from backprop.exporting import footprint

    return footprint(Model(networks or fitting.networks, fitting.problem.codec)).flash


def within(trials: Sequence[Trial], limit: int) -> list[Trial]:
    kept = [trial for trial in trials if (trial.flash or 0) <= limit]
    if not kept:
        raise SettingError(
            f"No setting fits in {limit:,} bytes: the smallest takes "
            f"{min(trial.flash or 0 for trial in trials):,}. "
            "Raise --max-bytes, or use fewer neurons or inputs."
        )
    if len(kept) < len(trials):
        log.info(
            "Left out %d of %d settings, for taking over %s bytes.",
            *(len(trials) - len(kept), len(trials), f"{limit:,}"),
        )
    return kept


def proposed(problem: Problem, grid: Sequence[Settings], limit: int, seeds: int) -> list[Settings]:
    """Each setting at sizes that make good use of the limit; if there are none, at the smallest."""
    check_runs(len(grid) * seeds)
    found = [sized for chosen in grid for sized in _sizes(problem, chosen, limit)]
    check_runs(len(found) * seeds)
    return list(dict.fromkeys(found)) or [replace(c, hidden=(1,) * _depths(c)[0]) for c in grid]


def _sizes(problem: Problem, chosen: Settings, limit: int) -> Iterator[Settings]:
    table, depths = problem.codec.kind == "tables", _depths(chosen)
    encodings = [chosen]
    if table and chosen.bins is None:
        encodings = [replace(chosen, bins=bins) for bins in BINS]
    inputs = set()
    for encoded in encodings:
        for depth in depths:
            narrow = Fitting(problem, replace(encoded, hidden=(1,) * depth))
            if (narrow.network.sizes[0], depth) in inputs:  # more bins made no more ramps
                continue
            inputs.add((narrow.network.sizes[0], depth))
            widest = _widest(narrow, depth, limit)
            widths = [widest // 2, widest] if depth == depths[-1] else [widest]
            if narrow.settings.target_error:  # the smallest that converges wins, so go up in steps
                if depth != depths[0]:
                    continue
                widths = [min(size, widest) for size in problem.sweep_sizes(chosen)]
            yield from (replace(encoded, hidden=(width,) * depth) for width in widths if width)
    # With room to spare, what `train` makes by itself is the one to beat.
    if table and len(depths) > 1 and flash(Fitting(problem, chosen)) <= limit:
        yield chosen


def _depths(chosen: Settings) -> list[int]:
    """One hidden layer or two, unless a value for each layer has settled that."""
    told = max(len(chosen.activation or ()), len(chosen.beta or ()) - 1)
    return [told] if len(chosen.activation or ()) > 1 or len(chosen.beta or ()) > 1 else [1, 2]


def _widest(narrow: Fitting, depth: int, limit: int) -> int:
    """The most neurons a layer that fit and that the rule can train, or 0."""

    def too_wide(width: int) -> bool:
        network = build(narrow.problem, replace(narrow.settings, hidden=(width,) * depth))
        if narrow.recipe.rule == "lm" and network.parameters.size > MOST_WEIGHTS:
            return True
        return flash(narrow, [network] * len(narrow.networks)) > limit

    return bisect_left(range(1, WIDEST + 1), True, key=too_wide)

"""How eta changes during a run, as a factor on the eta that was asked for."""

from collections.abc import Callable

import numpy as np

from backprop.core.arrays import Array


def one_cycle(done: Array) -> Array:
    """Smith's policy (2018), in straight lines: up for a fifth of the run, then down to nothing."""
    return np.interp(done, [0, 0.2, 1], [0.04, 1, 0])


def adapt(factor: float, previous_error: float, error: float) -> float:
    """Vogl and others (1988): speed up while the error falls, and brake when it clearly rises."""
    change = 1.05 if error <= previous_error else 0.7 if error > 1.04 * previous_error else 1
    return min(max(factor * change, 0.001), 10)


# Each takes the share of the run that is done, from 0 to 1.
SCHEDULES: dict[str, Callable[[Array], Array]] = {
    "constant": np.ones_like,
    "decay": lambda done: 0.1**done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "one-cycle": one_cycle,
    "adaptive": np.ones_like,  # times the factor that `adapt` gives after each epoch
}

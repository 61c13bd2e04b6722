"""Update rules: from the weights w, their gradient dw and the rule's memory, to the next of each.

A rule sees all of a network's weights as one flat array.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from backprop.core.formulas import Formula


def _shrunk(w: Any, eta: Any, decay: Any) -> Any:
    """Weight decay, kept apart from the gradient (Loshchilov and Hutter, 2019)."""
    return w * (1 - eta * decay)


@Formula
def momentum(w: Any, dw: Any, change: Any, *, eta: Any, alpha: Any, decay: Any) -> Any:
    """Chyliński's listing 5: W += eta * E * O + alpha * (W - W_previous)."""
    change = alpha * change - eta * dw
    return _shrunk(w, eta, decay) + change, change


@Formula
def adam(
    w: Any,
    dw: Any,
    mean: Any,
    square: Any,
    *,
    eta: Any,
    clock: Any,
    fade: Any,
    decay: Any,
    lasso: Any,
) -> Any:
    """Kingma and Ba (2015). Their second beta is exp(fade), and the corrections undo the start from 0.

    `lasso` pulls each weight to zero at a steady pace, which only a steady gradient outruns.
    """
    mean = 0.9 * mean + 0.1 * dw
    square = np.exp(fade) * square - np.expm1(fade) * (dw * dw)
    mean_correction = -np.expm1(clock * math.log(0.9))  # 1 - 0.9 ** clock
    root_correction = np.sqrt(-np.expm1(clock * fade))
    rate = eta * root_correction / mean_correction
    step = rate * mean / (np.sqrt(square) + 1e-8 * root_correction)
    return _shrunk(w, eta, decay) - eta * lasso * np.sign(w) - step, mean, square


@Formula
def rprop(w: Any, dw: Any, step: Any, previous: Any) -> Any:
    """iRPROP- (Igel and Hüsken, 2000): a step grows while its gradient keeps its sign."""
    sign = np.sign(dw)
    agreement = sign * previous
    step = step * (1 + 0.2 * (agreement > 0) - 0.5 * (agreement < 0))
    step = np.minimum(np.maximum(step, 1e-6), 50)
    sign = sign * (agreement >= 0)  # after overshooting, rest for one update
    return w - sign * step, step, sign


@dataclass(frozen=True)
class Rule:
    formula: Formula | None  # None for `marquardt`, whose step is no sum over single weights
    eta: float | None  # its default
    memory: Callable[[float], tuple[float, ...]]  # eta -> what each memory array starts as
    exact: bool = True  # False leaves beta out of the slope, as listing 4 does
    full_batch: bool = False

    def takes(self, number: str) -> bool:
        return self.formula is not None and number in self.formula.numbers


RULES: dict[str, Rule] = {
    "momentum": Rule(momentum, 0.2, lambda eta: (0,), exact=False),
    "adam": Rule(adam, 0.01, lambda eta: (0, 0)),
    "rprop": Rule(rprop, 0.1, lambda eta: (eta, 0), full_batch=True),
    "lm": Rule(None, None, lambda eta: (0, 0), full_batch=True),
}

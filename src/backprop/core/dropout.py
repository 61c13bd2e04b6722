"""Dropout (Srivastava and others, 2014): in training, each signal is silenced at random."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from backprop.core import checks
from backprop.core.formulas import Formula
from backprop.core.layers import Layer, Signals
from backprop.core.operations import Apply, Operation

PERIOD = 4096  # in 1/4096ths the sums below are exact in float32, so both engines draw alike


@Formula
def silence(x: Any, phase: Any, pace: Any, *, clock: Any, rate: Any) -> Any:
    """Each signal has a wheel with its own start and pace, and is off for `rate` of a turn.

    The draw thus follows from the clock alone: there is no random state to save or to share.
    """
    turns = phase + pace * (clock - PERIOD * np.floor(clock * (1 / PERIOD)))
    gain = (turns - np.floor(turns) >= rate) * (1 / (1 - rate))
    return x * gain, gain


@Formula
def scale(x: Any, gain: Any) -> Any:
    return x * gain


@Formula
def unchanged(x: Any) -> Any:
    return x


@dataclass(frozen=True)
class Dropout(Layer):
    """The signals that pass are scaled up to keep their sum, so predicting changes nothing."""

    kind = "drop"
    compiles = True
    rate: float = 0.5

    def __post_init__(self) -> None:
        vars(self).update(rate=checks.between("A dropout rate", self.rate, 0, 0.99))

    def forward(self, s: Signals) -> Iterator[Operation]:
        if s.clock is None:
            yield Apply(s.y, unchanged, s.x[:-1])
            return
        phase, pace, gain = (s.allocate(*s.y.shape) for _ in range(3))
        shape = (s.first + s.y.shape[1], len(s.y), 2)
        draws = np.random.default_rng(s.seed).integers(0, PERIOD, shape, np.uint16)[s.first :].T
        phase[...], pace[...] = draws[0] / PERIOD, (draws[1] | 1) / PERIOD
        s.saved.append(gain)
        yield Apply((s.y, gain), silence, s.x[:-1], phase, pace, clock=s.clock, rate=self.rate)

    def backward(self, s: Signals) -> Iterator[Operation]:
        if s.dx is not None:
            yield Apply(s.dx, scale, s.dy, s.saved[0])

"""HSynapse's structure view: a network's layers, and how its neurons behave on some patterns."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, Shape, as_rows
from backprop.core.layers import Neurons
from backprop.core.network import Network

EDGE = 0.02  # an output this close to an end of its range, as a share of it, has almost no slope
MOSTLY = 0.95
STILL = 1e-4  # an output that moves less than this says nothing about the pattern


@dataclass(frozen=True)
class LayerReport:
    """Neurons are numbered from 1. The last two are None unless patterns were given."""

    kind: str
    shape: Shape
    parameters: int
    activation: str | None = None
    beta: float | None = None
    largest_weight: float | None = None
    saturated: tuple[int, ...] | None = None  # at an end of its range for nearly every pattern
    dead: tuple[int, ...] | None = None  # the same output for every pattern

    @property
    def neurons(self) -> int:
        return math.prod(self.shape)


def inspect(network: Network, x: ArrayLike | None = None) -> list[LayerReport]:
    """A report on each layer after the inputs; with patterns `x`, on its neurons' health too."""
    outputs = []
    if x is not None:
        rows = as_rows("x", x, network.shapes[0], network.dtype)
        outputs = network.signals(rows, range(len(network.layers))) if len(rows) else []
    reports = []
    for number, (layer, w) in enumerate(zip(network.layers, network.matrices, strict=True)):
        shape = network.shapes[number + 1]
        if not isinstance(layer, Neurons):
            reports.append(LayerReport(layer.kind, shape, 0))
            continue
        health = _health(layer, outputs[number]) if outputs else (None, None)
        largest = float(np.abs(w).max())
        reports.append(
            LayerReport(layer.kind, shape, w.size, layer.activation, layer.beta, largest, *health)
        )
    return reports


def _health(layer: Neurons, outputs: Array) -> tuple[tuple[int, ...], tuple[int, ...]]:
    y = outputs.reshape(len(outputs), layer.size, -1).swapaxes(0, 1).reshape(layer.size, -1)
    low, high = ACTIVATIONS[layer.activation].low, ACTIVATIONS[layer.activation].high
    dead = (np.ptp(y, axis=1) < STILL) & (len(outputs) > 1)
    saturated = np.zeros_like(dead)
    if math.isfinite(high - low):
        saturated = (np.minimum(y - low, high - y) < EDGE * (high - low)).mean(axis=1) >= MOSTLY
    return _numbered(saturated), _numbered(dead)


def _numbered(mask: Array) -> tuple[int, ...]:
    return tuple((np.flatnonzero(mask) + 1).tolist())

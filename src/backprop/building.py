"""From settings to an untrained network."""

from dataclasses import replace
from typing import Any

from backprop.core import spec
from backprop.core.dropout import Dropout
from backprop.core.layers import Dense, Layer, Neurons
from backprop.core.network import Network
from backprop.errors import SettingError
from backprop.problem import Problem
from backprop.settings import Settings, flag


def build(problem: Problem, settings: Settings) -> Network:
    inputs, outputs = problem.ends()
    hidden = (
        spec.parse(settings.layers) if settings.layers else [*map(Dense, settings.hidden or ())]
    )
    if "softmax" in (settings.activation or ()):
        raise SettingError("softmax is for the output layer only: use --output-activation softmax.")
    count = sum(isinstance(layer, Neurons) for layer in hidden)
    last = settings.output_activation or "sigmoid"
    activations = iter([*_each("activation", settings.activation, count), last])
    betas = iter(_each("beta", settings.beta, count + 1))
    layers: list[Layer] = []
    for layer in [*hidden, Dense(outputs)]:
        if layers and isinstance(layers[-1], Dense) and settings.dropout:
            layers.append(Dropout(settings.dropout))
        if isinstance(layer, Neurons):
            bias = settings.bias is not False
            layer = replace(layer, activation=next(activations), beta=next(betas), bias=bias)
        layers.append(layer)
    return Network(
        [problem.codec.picture() or inputs if settings.layers else inputs, *layers],
        init=settings.init,
        seed=settings.seed or 0,
        dtype=problem.dtype(settings),
    )


def _each(name: str, values: tuple[Any, ...] | None, layers: int) -> list[Any]:
    values = values or (1.0,)
    if len(values) not in {1, layers}:
        which = "hidden layer" if name == "activation" else "layer, the outputs too"
        raise SettingError(f"{flag(name)} takes one value, or one for each {which}: {layers} here.")
    return list(values * (layers // len(values)))

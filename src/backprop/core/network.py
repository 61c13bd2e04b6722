"""A network: a stack of layers, and all their weights in one flat array."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from backprop.core import answering, checks
from backprop.core.activations import ACTIVATIONS
from backprop.core.arrays import Array, Shape, as_rows, padded, require_memory, zeros
from backprop.core.compiled import can_compile
from backprop.core.deferred import Deferred, Rows
from backprop.core.dropout import Dropout
from backprop.core.layers import Dense, Layer, Neurons
from backprop.errors import SettingError

MANY = 4096  # rows from which predicting is worth loading the compiled engine for


class Views(tuple[Array, ...]):
    """One array per layer. Assigning to an item writes into the network."""

    def __setitem__(self, index: int, values: ArrayLike) -> None:
        self[index][...] = values


class Network:
    """A feed-forward network, such as `Network([35, 10, 26])`.

    Args:
        layers: the number of inputs, then each layer's number of neurons (or a `Layer`).
        activation, beta, bias: one value for every layer given as a number, or a list with one each.
        init: starting weights are uniform in ±init. By default they scale with each layer's size.
        seed: picks the starting weights.
        dtype: float64 or float32.
    """

    def __init__(
        self,
        layers: Sequence[int | Shape | Layer],
        activation: str | Sequence[str] = "sigmoid",
        beta: float | Sequence[float] = 1.0,
        init: float | None = None,
        seed: int = 0,
        *,
        bias: bool | Sequence[bool] = True,
        dtype: DTypeLike = np.float64,
    ) -> None:
        if not np.iterable(layers) or len(layers) < 2:
            raise SettingError(f"Give at least inputs and outputs, as in [35, 26], not {layers!r}.")
        first: Any = layers[0] if isinstance(layers[0], tuple) else (layers[0],)
        self.layers = _stack(layers[1:], activation=activation, beta=beta, bias=bias)
        self.shapes: list[Shape] = [tuple(checks.whole("The number of inputs", n) for n in first)]
        self._matrix_shapes = []
        for layer in self.layers:
            shape = self.shapes[-1]
            self.shapes.append(layer.output_shape(shape))
            self._matrix_shapes.append(
                (layer.size, layer.fan_in(shape) + layer.bias)
                if isinstance(layer, Neurons)
                else (0, 0)
            )
        self.sizes = [*map(math.prod, self.shapes)]  # the inputs, then each layer's outputs
        self.dtype = np.dtype(checks.choice("dtype", np.dtype(dtype).name, ["float64", "float32"]))
        self.init = None if init is None else checks.between("init", init, 0, 1e6)
        count = sum(map(math.prod, self._matrix_shapes))
        require_memory(
            count * (self.dtype.itemsize + 8),
            f"A network of {count:,} weights",
            "Use fewer neurons.",
        )
        self._adopt(zeros((count,), self.dtype))
        self.seed = checks.whole("seed", seed, 0, 2**64)
        if self.init != 0:
            self.randomize(self.seed)

    def _adopt(self, parameters: Array) -> None:
        self._parameters = parameters
        self.matrices = self.split(parameters)
        self.idle: dict[tuple[int, bool], list[answering.Wiring]] = {}

    def split(self, flat: Array, lanes: int = 1) -> list[Array]:
        """Views of an array laid out like `parameters`: a (neurons, inputs + 1) matrix a layer.

        The compiled engine's own copy has each column padded to a multiple of `lanes`.
        """
        matrices, start = [], 0
        for rows, columns in self._matrix_shapes:
            stop = start + padded(rows, lanes) * columns
            matrices.append(
                flat[start:stop].reshape(padded(rows, lanes), columns, order="F")[:rows]
            )
            start = stop
        return matrices

    @property
    def parameters(self) -> Array:
        """Every weight and bias, flat and writable."""
        return self._parameters

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        self._parameters[:] = values

    @property
    def weighted(self) -> list[tuple[Neurons, Array]]:
        """The layers that have weights, each with its matrix."""
        pairs = zip(self.layers, self.matrices, strict=True)
        return [(layer, w) for layer, w in pairs if isinstance(layer, Neurons)]

    @property
    def weights(self) -> Views:
        """A writable (neurons, inputs) view for each layer with weights."""
        return Views(w[:, : w.shape[1] - layer.bias] for layer, w in self.weighted)

    @property
    def biases(self) -> Views:
        """A writable (neurons,) view for each such layer; read-only zeros if it has no bias."""
        zero = self.dtype.type(0)
        return Views(
            w[:, -1] if layer.bias else np.broadcast_to(zero, len(w)) for layer, w in self.weighted
        )

    @property
    def outline(self) -> list[int]:
        """`sizes` without the dropout layers, which pass on what they get."""
        kept = (not isinstance(layer, Dropout) for layer in (None, *self.layers))
        return list(compress(self.sizes, kept))

    @property
    def ends(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        return self.sizes[0], self.sizes[-1]

    @property
    def neurons(self) -> int:
        """Counted as HSynapse counts them: with the inputs."""
        pairs = zip(self.layers, self.sizes[1:], strict=True)
        return self.sizes[0] + sum(size for layer, size in pairs if isinstance(layer, Neurons))

    @property
    def work(self) -> int:
        """The multiplications in one pattern's forward pass."""
        return sum(w.shape[1] * n for w, n in zip(self.matrices, self.sizes[1:], strict=True))

    @property
    def dense(self) -> bool:
        """Whether it has only dense and dropout layers, which the compiled engine can run."""
        return all(layer.compiles for layer in self.layers)

    @property
    def output(self) -> Neurons:
        return self.weighted[-1][0]

    def randomize(self, seed: int | Sequence[int]) -> None:
        """Draw new starting weights: in ±init, or by Glorot and Bengio's rule with zero biases."""
        random = np.random.default_rng(seed)
        for layer, w in self.weighted:
            limit = self.init
            if limit is None:
                limit = (
                    ACTIVATIONS[layer.activation].spread * math.sqrt(6 / sum(w.shape)) / layer.beta
                )
            w[...] = random.uniform(-limit, limit, w.shape)
            if self.init is None and layer.bias:
                w[:, -1] = 0

    def predict(self, x: ArrayLike | Deferred) -> Array:
        """The outputs, a row per row of `x`. One pattern alone gives one row alone."""
        if not isinstance(x, Deferred):
            if self._is_one_pattern(x):
                single: Array = self.predict(np.asarray(x)[None])[0]
                return single
            x = as_rows("x", x, self.shapes[0], self.dtype)
        compiled = len(x) >= MANY and self.dense and can_compile(self.dtype)
        return answering.signals(self, x, [-1], compiled)[0]

    def _is_one_pattern(self, x: Any) -> bool:
        flat = isinstance(x, list | tuple) or getattr(x, "ndim", 0) == 1
        return flat and 1 < len(x) == self.sizes[0] and np.isscalar(next(iter(x)))

    def signals(self, rows: Rows, layers: Sequence[int]) -> list[Array]:
        """The outputs of the given layers for rows that are already checked."""
        return answering.signals(self, rows, layers, compiled=False)

    def copy(self) -> "Network":
        return self.astype(self.dtype)

    def astype(self, dtype: DTypeLike) -> "Network":
        twin = Network.__new__(Network)
        twin.__setstate__(self.__getstate__() | {"dtype": np.dtype(dtype)})
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in {"matrices", "idle"}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._adopt(zeros(self._parameters.shape, self.dtype))
        self.parameters = state["_parameters"]

    def __repr__(self) -> str:
        names = dict.fromkeys(layer.activation for layer, _ in self.weighted)
        sizes = "-".join(map(str, self.outline))
        return f"<Network {sizes}, {' and '.join(names)}, {self.parameters.size:,} parameters>"


def _stack(entries: Sequence[Any], **settings: Any) -> tuple[Layer, ...]:
    """Turn each plain number into a dense layer with its share of the settings."""
    count = sum(not isinstance(entry, Layer) for entry in entries)
    each = {}
    for name, value in settings.items():
        values = [value] * count if np.ndim(value) == 0 else list(value)
        if len(values) != count:
            raise SettingError(
                f"{name} has {len(values)} values for {count} layers. "
                "Give one value, or one for each layer after the inputs."
            )
        each[name] = iter(values)
    layers = tuple(
        entry if isinstance(entry, Layer) else Dense(entry, **{k: next(v) for k, v in each.items()})
        for entry in entries
    )
    if not isinstance(layers[-1], Dense):
        raise SettingError("The last layer must be a dense one: the outputs.")
    if any(isinstance(layer, Neurons) and layer.activation == "softmax" for layer in layers[:-1]):
        raise SettingError(
            "softmax is for the output layer only. Give the others another activation."
        )
    return layers

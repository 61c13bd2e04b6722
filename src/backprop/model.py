"""A model: a codec for one kind of data, and the trained networks behind it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backprop import kinds, modelfile
from backprop.core.arrays import Array
from backprop.core.deferred import Deferred, Rows
from backprop.core.history import History
from backprop.core.network import Network
from backprop.core.steps import pieces
from backprop.errors import DataError, SettingError
from backprop.files import PathLike
from backprop.metrics import Scores, Window
from backprop.problem import Codec, Examples
from backprop.settings import READING, Settings

BLOCK = 2**22  # inputs
NO_OPTIONS = Settings()


@dataclass(eq=False)
class Model:
    """Comes from `fit` or `load`. `Model([net]).save(path)` stores a bare network."""

    networks: Sequence[Network]
    codec: Codec = field(default_factory=Codec, repr=False)
    settings: Settings = field(default_factory=Settings, repr=False)
    histories: Sequence[History] = field(default=(), repr=False)
    facts: dict[str, Any] = field(default_factory=dict, repr=False)  # about how it was trained

    def __post_init__(self) -> None:
        if isinstance(self.networks, Network):
            self.networks = [self.networks]

    @property
    def network(self) -> Network:
        return self.networks[0]

    @property
    def history(self) -> History | None:
        return self.histories[0] if self.histories else None

    @property
    def labels(self) -> tuple[Any, ...] | None:
        return self.codec.labels

    def respond(self, x: Rows) -> Array:
        """The networks' mean outputs for inputs that are already encoded."""
        if isinstance(x, Deferred) and len(x):  # make each block once, for all the networks
            blocks = pieces(len(x), max(BLOCK // math.prod(x.pattern), 256))
            return _joined([self.respond(x[block]) for block in blocks])
        first, *others = (network.predict(x) for network in self.networks)
        return sum(others, first) / len(self.networks) if others else first

    def parts(self, data: Any, **options: Any) -> Iterator[Examples]:
        """`data` encoded for the networks, a part at a time."""
        return self.codec.stream(data, self._reading(options))

    def stream(self, data: Any, **options: Any) -> Iterator[Array]:
        """The outputs for `data`, a part at a time."""
        return (self.respond(part.x) for part in self.parts(data, **options))

    def outputs(self, data: Any, **options: Any) -> Array:
        """The output layer's values, a row per pattern: for classes, a column per label."""
        return _joined(list(self.stream(data, **options)))

    def predict(self, data: Any, **options: Any) -> Array:
        """The answer for each pattern in `data`, which is whatever the model was trained on."""
        return _joined([self.codec.decode(part) for part in self.stream(data, **options)])

    def examples(self, data: Any = None, **options: Any) -> Examples:
        return self.codec.examples(data, self._reading(options))

    def evaluate(
        self,
        data: Any = None,
        threshold: float | None = None,
        margin: float | None = None,
        **options: Any,
    ) -> Scores:
        """Score the answers on `data`, or with none, on the glyphs that the model learned."""
        return self.score(self.examples(data, **options), Window(threshold, margin))

    def score(self, examples: Examples, window: Window | None = None) -> Scores:
        return self.codec.score(self.respond(examples.x), examples.truth, window or Window())

    def _reading(self, options: dict[str, Any]) -> Settings:
        if not options:
            return NO_OPTIONS
        settings = Settings.of(**options)
        if ignored := sorted(settings.given().keys() - {*READING, "format"}):
            raise SettingError(
                f"{ignored[0]} is for training, and a trained model would ignore it."
            )
        kinds.check_options(self.codec.kind, settings)
        return settings

    def save(self, path: PathLike, resumable: bool = True) -> None:
        """Write the model file. Leaving out what `resume` needs makes it several times smaller."""
        if not all(np.isfinite(network.parameters).all() for network in self.networks):
            raise DataError("The weights hold NaN or infinity, so the model was not saved.")
        modelfile.write(
            path,
            self.networks,
            self.codec,
            self.settings,
            self.histories if resumable else (),
            self.facts,
        )


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def load(path: PathLike) -> Model:
    """Open a model file."""
    return Model(*modelfile.read(path))

"""What a training run reports: while it goes, when it ends, and when it is cut short."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from backprop.core.arrays import Array
from backprop.errors import BackpropError


@dataclass(frozen=True)
class Progress:
    """What a callback is given. The two lists keep growing; copy what you want to keep."""

    epoch: float  # epochs done; fractional inside a long one
    epochs: int  # the most there can be
    erms: Sequence[float] = field(repr=False)
    validation: Sequence[float] = field(repr=False)
    attempt: int = 1
    network: int = 1  # which of `fit`'s networks this is about
    networks: int = 1  # how many it trains, for its ensemble and its folds


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The state of a run at the end of an epoch: all that is needed to go on from there."""

    parameters: Array
    memory: Array  # the rule's
    epochs: int = 0
    updates: int = 0
    eta_factor: float = 1.0  # of the adaptive schedule
    best_epoch: int | None = None
    milestone: int | None = None


@dataclass(frozen=True)
class Attempt:
    """How one set of starting weights fared."""

    epochs: int
    erms: float  # of the weights it ended with
    ending: str


@dataclass(frozen=True, eq=False)
class History:
    """The result of `train`. With restarts, it describes the attempt that was kept."""

    erms: Array = field(repr=False)  # one value an epoch, each error taken before its update
    validation: Array = field(repr=False)  # ERMS on the validation set after each epoch
    epochs: int
    converged: bool | None  # the returned weights meet the target error; None with no target
    ending: str  # converged, finished, settled, stopped, stalled, interrupted or diverged
    engine: str
    seconds: float
    checkpoint: Checkpoint = field(repr=False)
    attempts: tuple[Attempt, ...] = field(default=(), repr=False)
    attempt: int = field(default=1, repr=False)  # the number of the one that was kept

    @property
    def best_epoch(self) -> int | None:
        """The epoch with the lowest validation error, whose weights the network has."""
        return self.checkpoint.best_epoch

    @property
    def milestone(self) -> int | None:
        """The first epoch after which `train`'s milestone test held."""
        return self.checkpoint.milestone


class DivergedError(BackpropError, ArithmeticError):
    """The error grew without bound. The network is left with its last sound weights."""

    history: History


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. The network is left as it was after its last whole epoch."""

    history: History
    model: Any = None  # when it comes from `fit`

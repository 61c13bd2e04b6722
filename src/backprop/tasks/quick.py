"""Small networks that train in milliseconds, for work that needs hundreds of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from backprop.core.arrays import Array
from backprop.core.rules import RULES
from backprop.errors import SettingError
from backprop.fitting import Fitting, member_seed
from backprop.parsing import Parse
from backprop.problem import Codec, Examples, Problem
from backprop.settings import Settings, flag
from backprop.tables import defaults

Own = TypeVar("Own")

SEEN = 50_000  # rows that a network is shown, over all its epochs
# The settings that such a network takes.
OPTIONS = (
    *("hidden", "activation", "beta", "init", "ensemble", "rule", "eta", "alpha", "schedule"),
    *("epochs", "batch_size", "weight_decay", "seed", "engine"),
)
READING = (
    *("target", "use", "missing", "format", "encoding", "separator", "decimal", "header"),
    *("dates", "sheet"),
)


@dataclass(frozen=True, eq=False)
class QuickProblem(Problem):
    classes: bool = field(kw_only=True)

    def defaults(self, chosen: Settings) -> Settings:
        usual = defaults.for_stream(chosen, [0, 1] if self.classes else None)
        if chosen.rule and RULES[chosen.rule].full_batch:
            return replace(usual, epochs=15 if chosen.rule == "lm" else 100)
        usual = replace(usual, epochs=min(max(round(SEEN / len(self.training)), 2), 100))
        if usual.rule != "adam":
            return usual
        return replace(usual, hidden=(32, 16), eta=0.02, schedule="one-cycle", weight_decay=0.1)


def fitting(
    x: Array,
    t: Array,
    chosen: Settings,
    number: int = 0,
    weights: Array | None = None,
    classes: bool = False,
) -> Fitting:
    """One network. Each `number` has its own starting weights."""
    seed = member_seed(chosen.seed or 0, number)
    problem = QuickProblem(Codec(), Examples(x, t, weights), classes=classes)
    return Fitting(problem, replace(chosen, ensemble=None, seed=seed))


def settings_of(options: dict[str, Any], allowed: Collection[str], task: str) -> Settings:
    settings = Settings.of(**options)
    if idle := [name for name in settings.given() if name not in allowed]:
        raise SettingError(f"{task} would ignore {flag(idle[0])}.")
    return settings


def take(options: dict[str, Any], usual: Own, parsers: Mapping[str, Parse]) -> Own:
    """A task's own options: checked, removed from `options`, and laid over the `usual` ones."""
    given = {name: options.pop(name, None) for name in parsers}
    return replace(usual, **{n: parsers[n](n, v) for n, v in given.items() if v is not None})  # type: ignore[type-var]

"""The settings of one training run, checked and with their defaults filled in."""

from dataclasses import dataclass, replace
from typing import Literal

from backprop.core import checks
from backprop.core.losses import LOSSES
from backprop.core.network import Network
from backprop.core.rules import RULES
from backprop.core.schedules import SCHEDULES
from backprop.errors import SettingError

ENGINES = ("auto", "numpy", "compiled")
MOST_REPEATS = 10_000


@dataclass(frozen=True)
class Recipe:
    """The keyword settings of `train`. None means the default for the rule or the network."""

    rule: str = "momentum"
    eta: float | None = None
    alpha: float | None = None
    weight_decay: float = 0.0
    lasso: float = 0.0
    retention: float | None = None
    loss: str | None = None
    schedule: str = "constant"
    epochs: int = 1000
    batch_size: int | Literal["full"] | None = None
    repeat: int = 1
    target_error: float | None = None
    shuffle: bool = True
    restarts: int = 0
    seed: int = 0
    engine: str = "auto"

    def __post_init__(self) -> None:
        name = checks.choice("rule", self.rule, RULES)
        rule = RULES[name]
        checked: dict[str, object] = {
            "rule": name,
            "eta": rule.eta if self.eta is None else checks.positive("eta", self.eta),
            "schedule": checks.choice("schedule", self.schedule, SCHEDULES),
            "epochs": checks.whole("epochs", self.epochs),
            "repeat": checks.whole("repeat", self.repeat, most=MOST_REPEATS),
            "restarts": checks.whole("restarts", self.restarts, 0),
            "seed": checks.whole("seed", self.seed, 0, 2**64),
            "engine": checks.choice("engine", self.engine, ENGINES),
        }
        checked["weight_decay"] = checks.between("weight decay", self.weight_decay, 0, 100)
        if self.weight_decay and not rule.takes("decay"):
            raise SettingError(f"{name} has no eta to scale weight decay by, and would ignore it.")
        checked["lasso"] = checks.between("lasso", self.lasso)
        if self.retention is not None:
            checked["retention"] = checks.between("retention", self.retention, 0.9, 0.99999)
        if (self.lasso or self.retention) and not rule.takes("lasso"):
            raise SettingError(f"lasso and retention belong to adam; {name} would ignore them.")
        if self.eta is not None and rule.eta is None:
            raise SettingError(f"{name} sizes its own steps and would ignore eta.")
        if rule.takes("alpha"):
            checked["alpha"] = 0.6 if self.alpha is None else checks.between("alpha", self.alpha)
        elif self.alpha is not None:
            raise SettingError(f"alpha belongs to the momentum rule; {name} would ignore it.")
        if not rule.takes("eta") and checked["schedule"] != "constant":
            raise SettingError(f"{name} sizes its own steps and would ignore an eta schedule.")
        if self.batch_size is None:
            checked["batch_size"] = "full" if rule.full_batch else 1
        elif self.batch_size != "full":
            checked["batch_size"] = checks.whole("batch size", self.batch_size)
        if self.loss is not None:
            checked["loss"] = checks.choice("loss", self.loss, LOSSES)
        if self.target_error is not None:
            checked["target_error"] = checks.positive("target error", self.target_error)
        elif checked["restarts"]:
            raise SettingError("restarts needs a target error, to tell success from failure.")
        vars(self).update(checked)

    def batch(self, rows: int) -> int:
        return min(self.batch_size, rows) if isinstance(self.batch_size, int) else rows

    def suited_to(self, network: Network, rows: int) -> "Recipe":
        """This recipe with its loss settled, if it can train that network on that many rows."""
        *hidden, output = (layer.activation for layer, _ in network.weighted)
        if "step" in hidden:
            raise SettingError(
                "A hidden layer of step neurons cannot be trained: the step's slope is 0, so no "
                "error passes back through it. Use step for the outputs only (the perceptron "
                "rule), or a sigmoid with a large beta."
            )
        loss = self.loss or ("cross-entropy" if output == "softmax" else "squared")
        if (needs := LOSSES[loss].cancels) and output not in needs:
            raise SettingError(f"{loss} needs {' or '.join(needs)} outputs, not {output}.")
        if RULES[self.rule].full_batch and self.batch(rows) < rows:
            raise SettingError(
                f"{self.rule} needs all patterns in one batch. Leave out the batch size."
            )
        return replace(self, loss=loss)

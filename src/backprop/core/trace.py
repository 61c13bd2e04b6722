"""HSynapse's signal inspector: every value of one training step, read from the engine's buffers."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from backprop.core import checks
from backprop.core.arrays import Array
from backprop.core.layers import Neurons
from backprop.core.network import Network
from backprop.core.steps import NumpyStep, Plan

DETAILS = ("layers", "neurons", "weights")


@dataclass(frozen=True, eq=False)
class LayerTrace:
    """One layer in one step. Signals have a row per pattern; the bias is the last weight."""

    layer: Neurons
    inputs: Array  # (batch, inputs)
    sums: Array  # (batch, neurons): the article's I
    outputs: Array  # its O
    deltas: Array  # its E, with its sign: positive when the sum should grow
    weights: Array  # (neurons, inputs + 1), before the step
    changes: Array  # what the step added to them


@dataclass(frozen=True, eq=False)
class Trace:
    update: int  # counted from 1
    rows: Array  # which patterns were presented
    targets: Array
    eta: float
    layers: tuple[LayerTrace, ...]

    def text(
        self, detail: str = "neurons", layers: Collection[int] = (), labels: Sequence[object] = ()
    ) -> str:
        """The step as a table, for the first pattern of its batch.

        Args:
            detail: a line for each of the "layers", "neurons" or "weights".
            layers: which to show, counted from 1; all by default.
            labels: names for the output neurons.
        """
        depth = DETAILS.index(checks.choice("detail", detail, DETAILS))
        for number in layers:
            checks.whole("layer", number, most=len(self.layers))
        error = float(((self.targets - self.layers[-1].outputs) ** 2).mean() ** 0.5)
        lines = [f"Update {self.update}: eta {self.eta:g}, ERMS {error:.4g} before the step"]
        for number, step in enumerate(self.layers, 1):
            if layers and number not in layers:
                continue
            last = number == len(self.layers)
            lines += [""] * bool(depth)
            lines.append(
                f"Layer {number} ({step.layer.size} {step.layer.activation}): largest delta "
                f"{abs(step.deltas).max():.3g}, largest weight change {abs(step.changes).max():.3g}"
            )
            if depth:
                lines += _neurons(
                    step, labels if last else (), self.targets[0] if last else None, depth > 1
                )
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.text()


def _neurons(
    step: LayerTrace, labels: Sequence[object], targets: Array | None, weights: bool
) -> Iterator[str]:
    target = "" if targets is None else "target"
    yield f"{'neuron':>8}{'sum':>12}{'output':>11}{target:>9}{'delta':>13}{'largest change':>17}"
    places = step.sums.shape[1] // step.layer.size  # a kernel's neurons share one row of weights
    for n, (z, y, delta) in enumerate(
        zip(step.sums[0], step.outputs[0], step.deltas[0], strict=True)
    ):
        before, changes = step.weights[n // places], step.changes[n // places]
        target = "" if targets is None else f"{targets[n]:.4g}"
        name, change = str(labels[n] if labels else n + 1), changes[abs(changes).argmax()]
        yield f"{name:>8}{z:>12.6f}{y:>11.6f}{target:>9}{delta:>+13.4e}{change:>+17.4e}"
        for k in range(len(before) if weights and n % places == 0 else 0):
            if step.layer.bias and k == len(before) - 1:
                source = "bias"
            else:
                source = f"input {k + 1}" + (f" = {step.inputs[0, k]:.4g}" if places == 1 else "")
            yield f"{'':>10}{source:<23}weight {before[k]:>+10.6f}   change {changes[k]:>+11.4e}"


@dataclass(frozen=True)
class Inspector:
    """Give one to `train`, and `receive` gets the trace of update 1 and of every `every`th after."""

    receive: Callable[[Trace], object]
    every: int = 1

    def __post_init__(self) -> None:
        checks.whole("every", self.every)


class InspectedStep(NumpyStep):
    """The NumPy step, watched. Training without an inspector never comes here."""

    def __init__(self, plan: Plan, network: Network, inspector: Inspector) -> None:
        super().__init__(plan)
        self.network, self.inspector = network, inspector

    def forward(self, x: Array, t: Array, order: Array, start: int, clock: int) -> float:
        self.rows, self.clock = order[start : start + self.batch], clock
        return super().forward(x, t, order, start, clock)

    def learn(self, eta: float) -> None:
        if (self.clock - 1) % self.inspector.every:
            return super().learn(eta)
        passes = self.plan.passes
        before = self.network.split(self.network.parameters.copy())
        super().learn(eta)
        layers = tuple(
            LayerTrace(
                layer,
                s.x[:-1].T.copy(),
                s.z.T.copy(),
                s.y.T.copy(),
                -self.batch * s.delta.T,
                w,
                s.w - w,
            )
            for layer, s, w in zip(passes.layers, passes.signals, before, strict=True)
            if isinstance(layer, Neurons)
        )
        self.inspector.receive(
            Trace(self.clock, self.rows.copy(), passes.t[: len(passes.y)].T.copy(), eta, layers)
        )
        return None

"""The `lm` rule: Levenberg-Marquardt steps with Bayesian regularisation.

It makes small `error + penalty * |w|²`. With J the outputs' derivatives by the weights, a step solves

    (J'J + (penalty + damping) I) step = -(J'miss + penalty w)

and the penalty is estimated from the data as the run goes (MacKay, 1992; Foresee and Hagan, 1997):
clean points drive it toward zero, and noisy ones hold it up, which keeps the curve smooth.
"""

import numpy as np

from backprop.core.arrays import Array, require_memory
from backprop.core.layers import Dense
from backprop.core.operations import bind
from backprop.core.steps import Learner, NumpyStep, Plan
from backprop.core.trace import Inspector
from backprop.errors import SettingError

MOST_WEIGHTS = 3000
WARM_UP = 60  # steps before the penalty is estimated; sooner, it flattens a curve not yet found
MOST_DAMPING = 1e10


class MarquardtStep(NumpyStep):
    """The first number of each of the rule's two memories is the damping, and the penalty."""

    def __init__(self, learner: Learner, rows: int, inspector: Inspector | None) -> None:
        network, count = learner.network, learner.network.parameters.size
        if inspector or not all(isinstance(layer, Dense) for layer in network.layers):
            raise SettingError("lm takes dense layers only, with no dropout, and keeps no trace.")
        if count > MOST_WEIGHTS:
            raise SettingError(
                f"lm is for small networks: up to {MOST_WEIGHTS:,} weights, and this one has "
                f"{count:,}. Use fewer --hidden neurons, or --rule adam."
            )
        if learner.recipe.loss != "squared":
            raise SettingError("lm makes squared error small. Use --loss squared.")
        require_memory(16 * count * rows, f"lm on {rows:,} patterns", "Use --rule adam.")
        super().__init__(Plan(learner, rows, share=(0, 1)))
        self.w, self.damping, self.penalty = (learner.state[0], *(m[:1] for m in learner.state[1:]))
        self._backward, self.settled = bind(self.plan.backward), False

    def _normal_equations(self) -> tuple[Array, Array]:
        """J'J and J'miss. A backward pass from a 1 at one output gives that output's rows of J."""
        passes = self.plan.passes
        misses, square, slope = passes.miss.copy(), 0.0, 0.0
        for output, miss in enumerate(misses):
            passes.miss[...] = np.arange(len(misses))[:, None] == output
            for call in self._backward:
                call()
            parts = [s.x[: s.w.shape[1], None] * s.delta for s in passes.signals]
            jacobian = np.concatenate([part.reshape(-1, self.batch) for part in parts], dtype=float)
            square, slope = square + jacobian @ jacobian.T, slope + jacobian @ miss
        return np.asarray(square), np.asarray(slope)

    def learn(self, eta: float) -> None:
        clock = int(self.plan.clock)
        start, error = self.w.astype(float), float(self._miss.dot(self._miss))
        square, slope = self._normal_equations()
        if not np.isfinite(square).all():
            return
        curvatures, axes = np.linalg.eigh(square)
        curvatures, size = np.maximum(curvatures, 0), start @ start
        damping, penalty = float(self.damping[0]) or 0.01, float(self.penalty[0]) or 1e-4
        if clock > WARM_UP:
            used = (curvatures / (curvatures + penalty)).sum()  # weights that the data pins down
            penalty = max(used * error / (max(self._miss.size - used, 1) * size), 1e-14)
        downhill, cost = axes.T @ (slope + penalty * start), error + penalty * size
        while damping < MOST_DAMPING:
            self.w[...] = start - axes @ (downhill / (curvatures + penalty + damping))
            for call in self._forward:
                call()
            gain = cost - (self._miss.dot(self._miss) + penalty * self.w.dot(self.w))
            if gain > 0:
                break
            damping *= 4
        else:
            self.w[...], gain, damping = start, 0, 0.01
        self.settled = clock > WARM_UP + 20 and gain <= 1e-9 * cost
        self.damping[0], self.penalty[0] = max(damping / 3, 1e-14), penalty

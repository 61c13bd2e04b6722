"""One attempt at training: drives the loop a stretch at a time and keeps the books in between."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import LINE, Array, zeros
from backprop.core.deferred import Rows
from backprop.core.engines import make_engine
from backprop.core.feed import Arrange, Distort, Feed
from backprop.core.history import Checkpoint, History, Progress
from backprop.core.losses import erms
from backprop.core.network import Network
from backprop.core.recipe import Recipe
from backprop.core.rules import RULES
from backprop.core.schedules import SCHEDULES, adapt
from backprop.core.steps import Learner
from backprop.core.threads import one_blas_thread
from backprop.core.trace import Inspector

RUNAWAY = 1e6  # an ERMS this many times the size of the data has diverged


@dataclass(frozen=True)
class Job:
    """What `train` was asked to do, with its arrays checked."""

    network: Network
    x: Rows
    t: Array
    recipe: Recipe
    validation: tuple[Rows, Array] | None = None
    distort: Distort | None = None
    arrange: Arrange | None = None
    callback: Callable[[Progress], object] | None = None
    every: int | None = 1
    milestone: Callable[[Network], bool] | None = None
    inspector: Inspector | None = None

    def error(self, x: Rows, t: Array) -> float:
        """ERMS of the weights as they are now."""
        return erms(self.network.signals(x, [-1])[0], t)


class Run:
    """`mark` is replaced whole after each stretch, so Ctrl-C always finds a sound state in it."""

    def __init__(self, job: Job, attempt: int = 1, resume: History | None = None) -> None:
        self.job, self.attempt = job, attempt
        network, recipe = job.network, job.recipe
        start, size = RULES[recipe.rule].memory(recipe.eta or 0), network.parameters.size
        # Each row has spare room behind it, as `zeros` leaves, for a vector that overhangs.
        self.memory = zeros((len(start), size + LINE), network.dtype)[:, :size]
        weighted = job.t.shape[1] > network.sizes[-1]
        learner = Learner(network, recipe, [network.parameters, *self.memory], weighted)
        self.engine = make_engine(learner, len(job.x), job.inspector)
        self.memory.T[...] = start
        self.feed = Feed(job.x, job.t, recipe, network.work, job.distort, job.arrange, attempt)
        self.best = network.parameters.copy()
        self.mark = Checkpoint(self.best, self.memory.copy())
        self.errors: list[float] = []
        self.scores: list[float] = []
        if resume:
            self.mark = resume.checkpoint
            self.errors, self.scores = resume.erms.tolist(), resume.validation.tolist()
            self._rewind()
        sample = job.x[:: len(job.x) // 1000 + 1]
        self.ceiling = RUNAWAY * max(1.0, *(float(max(a.max(), -a.min())) for a in (sample, job.t)))
        self.began = time.perf_counter()

    def go(self, stalled: Callable[[list[float]], bool] | None = None, check: int = 0) -> History:
        """Train to the end. `stalled` is asked every `check` epochs whether to give up."""
        job, recipe = self.job, self.job.recipe
        ending = "converged" if self.errors and self._on_target() else None
        # BLAS's own threads round differently by their number, and crawl on a busy machine.
        rows = max(len(job.t), len(job.validation[1]) if job.validation else 0)
        tiny = recipe.rule != "lm" and job.network.work * rows < 100_000  # it uses none for these
        try:
            with np.errstate(all="ignore"), nullcontext() if tiny else one_blas_thread():
                while not ending and self.mark.epochs < recipe.epochs:
                    ending = self._advance(self._stretch(check))
                    due = not job.every or self.mark.epochs % job.every == 0
                    if ending != "diverged" and due and self._report(self.mark.epochs):
                        ending = ending or "stopped"
                    if not ending and stalled and self.mark.epochs % check == 0:
                        ending = "stalled" if stalled(self.errors) else None
        except KeyboardInterrupt:
            ending = "interrupted"
        return self._finish(ending or "finished")

    def _stretch(self, check: int) -> int:
        """How many epochs can run before Python has something to decide."""
        job, done = self.job, self.mark.epochs
        awaited = job.milestone and self.mark.milestone is None
        if (
            job.validation
            or awaited
            or job.recipe.schedule == "adaptive"
            or job.recipe.rule == "lm"
        ):
            return 1
        periods = (check, job.every if job.callback else 0)
        return min(job.recipe.epochs - done, *(n - done % n for n in periods if n), 2**62)

    def _report(self, epoch: float) -> bool:
        if self.job.callback is None:
            return False
        progress = Progress(epoch, self.job.recipe.epochs, self.errors, self.scores, self.attempt)
        answer = self.job.callback(progress)
        return answer is True or answer is np.True_

    def _advance(self, most: int) -> str | None:
        """Run up to `most` whole epochs. Returns the ending, if there is one."""
        job, recipe, mark = self.job, self.job.recipe, self.mark
        outputs = job.network.sizes[-1]
        goal, clock = (recipe.target_error or 0.0) ** 2 * outputs, mark.updates
        totals: Array | float = 0.0
        for part in self.feed.portions(mark.epochs, most):
            places = (
                mark.epochs + part.start + (part.stop - part.start) * np.arange(part.epochs + 1.0)
            )
            etas = SCHEDULES[recipe.schedule](places / recipe.epochs) * (
                mark.eta_factor * (recipe.eta or 0)
            )
            squared = np.zeros(part.epochs)
            done, clock = self.engine.run(
                part.x,
                part.t,
                part.order,
                etas,
                squared,
                clock,
                recipe.repeat,
                goal,
                self.ceiling**2 * outputs,
                goal,
            )
            totals = totals + squared[:done]
            if part.stop < 1 and not job.every and self._report(mark.epochs + part.stop):
                return "stopped"
        errors = np.sqrt(np.divide(totals, len(job.t) * outputs)).tolist()
        if not (
            errors[-1] <= self.ceiling and math.isfinite(job.network.parameters.sum(dtype=float))
        ):
            return "diverged"
        self.errors += errors
        self._keep_books(clock)
        return "converged" if self._on_target() else "settled" if self.engine.settled() else None

    def _keep_books(self, clock: int) -> None:
        job, mark, epochs = self.job, self.mark, len(self.errors)
        parameters = job.network.parameters.copy()
        factor, best_epoch = mark.eta_factor, mark.best_epoch
        if job.recipe.schedule == "adaptive" and epochs > 1:
            factor = adapt(factor, *self.errors[-2:])
        if job.validation:
            self.scores.append(job.error(*job.validation))
            if best_epoch is None or self.scores[-1] < self.scores[best_epoch - 1]:
                best_epoch = epochs
        milestone = mark.milestone or (
            epochs if job.milestone and job.milestone(job.network) else None
        )
        mark = Checkpoint(
            parameters, self.memory.copy(), epochs, clock, factor, best_epoch, milestone
        )
        self.mark, self.best = mark, self.best if best_epoch not in {None, epochs} else parameters

    def _on_target(self) -> bool:
        """The last epoch's ERMS is under the target, and so is that of the weights it left."""
        job, target = self.job, self.job.recipe.target_error
        return target is not None and self.errors[-1] < target and job.error(job.x, job.t) < target

    def _rewind(self) -> None:
        self.job.network.parameters, self.memory[...] = self.mark.parameters, self.mark.memory
        del self.errors[self.mark.epochs :], self.scores[self.mark.epochs :]

    def _finish(self, ending: str) -> History:
        job, target = self.job, self.job.recipe.target_error
        self._rewind()
        job.network.parameters = self.best
        converged = None if target is None else ending == "converged" and self._on_target()
        return History(
            erms=np.array(self.errors),
            validation=np.array(self.scores),
            epochs=self.mark.epochs,
            converged=converged,
            ending="finished" if ending == "converged" and not converged else ending,
            engine=self.engine.name,
            seconds=time.perf_counter() - self.began,
            checkpoint=self.mark,
            attempt=self.attempt,
        )

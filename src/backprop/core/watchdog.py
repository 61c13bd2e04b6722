"""HSynapse's watchdog: when training fails, draw new weights and try again."""

import math
from dataclasses import replace
from functools import partial

from backprop.core.history import Attempt, History
from backprop.core.run import Job, Run

CHECKS = 20  # looks at the error in a full-length attempt
PATIENCE = 20  # how many times too slow an attempt must be before it is given up


def has_stalled(errors: list[float], target: float, budget: int) -> bool:
    """Whether progress is both hopelessly slow and slowing.

    A plateau is slow too, but a network on its way off one gains more in each stretch than in
    the stretch before. In a local minimum it gains less.
    """
    done = len(errors)
    if done < max(budget // 5, 40):
        return False
    if done < budget // 2 and min(errors) > 0.9 * errors[9]:  # still on the opening plateau
        return False
    quarter = done // 4
    lows = [math.log(max(min(errors[: done - n * quarter]), 1e-300)) for n in (2, 1, 0)]
    earlier, latest = lows[0] - lows[1], lows[1] - lows[2]
    within_reach = PATIENCE * latest * (budget - done) / quarter
    return latest <= earlier and within_reach < lows[2] - math.log(target)


def supervise(job: Job, resume: History | None) -> History:
    """Run up to 1 + `restarts` attempts. The network ends with the weights of the best."""
    network, recipe = job.network, job.recipe
    if not recipe.restarts:
        history = Run(job, resume.attempt if resume else 1, resume).go()
        return replace(history, attempts=resume.attempts if resume else ())
    stalled = partial(has_stalled, target=recipe.target_error or 0, budget=recipe.epochs)
    first = resume.attempt if resume else 1
    attempts = list(resume.attempts[: first - 1]) if resume else []
    kept, seconds = [], 0.0
    for number in range(first, max(recipe.restarts + 1, first) + 1):
        if number > first:
            network.randomize([network.seed, recipe.seed, number])
        run = Run(job, number, resume if number == first else None)
        # The last attempt runs its course: there is nothing left to give it up for.
        history = (
            run.go(stalled, max(recipe.epochs // CHECKS, 1))
            if number <= recipe.restarts
            else run.go()
        )
        error = math.inf if history.ending == "diverged" else job.error(job.x, job.t)
        attempts.append(Attempt(history.epochs, error, history.ending))
        seconds += history.seconds
        score = history.validation.min() if len(history.validation) else error
        kept.append(
            ((not history.converged, error == math.inf, score), history, network.parameters.copy())
        )
        kept = [min(kept, key=lambda entry: entry[0])]
        if history.converged or history.ending in {"stopped", "interrupted"}:
            break
    _, best, network.parameters = kept[0]
    ending = history.ending if history.ending in {"stopped", "interrupted"} else best.ending
    return replace(best, ending=ending, attempts=tuple(attempts), seconds=seconds)

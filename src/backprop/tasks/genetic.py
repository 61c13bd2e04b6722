"""A genetic search for the best subset of some inputs. A genome has a gene for each: on or off."""

import math
import time
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from backprop import parsing
from backprop.core import checks
from backprop.core.history import DivergedError
from backprop.files import log
from backprop.jobs import Workers
from backprop.tasks.quick import take

Genome: TypeAlias = tuple[int, ...]  # the numbers of the inputs that are on
# The validation error of a genome, from the starting weights of trial 0, 1, 2...
Judge: TypeAlias = Callable[[Genome, int], float]
# Is given the generations done, the most there can be, and a remark.
Report: TypeAlias = Callable[[int, int, str], object]

PATIENCE = 6  # generations with no new best, after which the search has settled
TRIALS = 3  # that a genome must have stood to be the best: one alone may be luck
_CHECKS = {
    "generations": parsing.count,
    "population": parsing.number(partial(checks.whole, least=4, most=10_000)),
    "price": parsing.share,
    "seconds": parsing.positive,
}


@dataclass(frozen=True)
class Search:
    generations: int = 40
    population: int = 32
    price: float = 0.005  # an input must cut the error by this share to be worth keeping
    seconds: float | None = None

    def updated(self, options: dict[str, Any]) -> "Search":
        """With those of `options` that are a search's, which are removed."""
        return take(options, self, _CHECKS)


@dataclass(frozen=True)
class Generation:
    """The best genome so far, and its validation error."""

    genome: Genome
    error: float


@dataclass(frozen=True)
class Evolution:
    names: tuple[str, ...]  # of all the inputs
    generations: tuple[Generation, ...]
    tried: int  # different genomes
    ending: str  # settled, finished or out of time

    @property
    def selected(self) -> list[str]:
        return [self.names[gene] for gene in self.generations[-1].genome]

    def summary(self) -> dict[str, Any]:
        return {
            "selected": self.selected,
            "dropped": [name for name in self.names if name not in self.selected],
            "generations": [{"inputs": len(g.genome), "error": g.error} for g in self.generations],
            "tried": self.tried,
            "ending": self.ending,
        }


def evolve(
    judge: Judge,
    names: Iterable[str],
    search: Search,
    seed: int,
    workers: Workers,
    threads: bool,
    report: Report | None = None,
) -> Evolution:
    """The clock is read only between generations, so it decides their number and nothing else."""
    names, random = tuple(names), np.random.default_rng(seed)
    deadline = time.monotonic() + (search.seconds or math.inf)
    errors: dict[Genome, dict[int, float]] = {}
    story: list[Generation] = []

    def error(genome: Genome) -> float:
        return math.fsum(errors[genome].values()) / len(errors[genome])

    def cost(genome: Genome) -> tuple[float, int, Genome]:
        return math.log(error(genome) + 1e-12) + search.price * len(genome), len(genome), genome

    with workers.sharing(_judged, judge, threads) as results:

        def test(genomes: Iterable[Genome], trials: int) -> None:
            tasks = [(g, n) for g in genomes for n in range(trials) if n not in errors.get(g, ())]
            for genome, trial, value in results(tasks):
                errors.setdefault(genome, {})[trial] = value

        living: list[Genome] = []
        children, ending = _founders(len(names), search.population, random), "finished"
        for done in range(1, search.generations + 1):
            test(children, 1)
            living = sorted({*living, *children}, key=cost)
            while len(errors[living[0]]) < TRIALS:
                test(living[:2], TRIALS)
                living.sort(key=cost)
            living = living[: search.population]
            if math.isinf(error(living[0])):
                raise DivergedError("Training diverged on every input. Try a smaller --eta.")
            story.append(Generation(living[0], error(living[0])))
            if report:
                remark = f"{len(living[0])} of {len(names)} inputs, error {story[-1].error:.4f}"
                report(done, search.generations, remark)
            children = _children(living, errors, len(names), search.population, random)
            if not children or (done > PATIENCE and story[-1 - PATIENCE] == story[-1]):
                ending = "settled"
                break
            if done < search.generations and time.monotonic() > deadline:
                ending = "out of time"
                log.warning(
                    "Time ran out after generation %d, so another run may choose otherwise. "
                    "To repeat this result, give --generations %d in place of --seconds.",
                    *(done, done),
                )
                break
    return Evolution(names, tuple(story), len(errors), ending)


def _judged(judge: Judge, task: tuple[Genome, int]) -> tuple[Genome, int, float]:
    try:
        return *task, judge(*task)
    except DivergedError:
        return *task, math.inf


def _founders(genes: int, count: int, random: np.random.Generator) -> list[Genome]:
    """One with every input, and others with few to most of them."""
    sizes = np.ceil(np.linspace(1, 0.15, count) * genes).astype(int)
    return list(dict.fromkeys(tuple(sorted(random.permutation(genes)[:n].tolist())) for n in sizes))


def _children(
    ranked: list[Genome],
    seen: Container[Genome],
    genes: int,
    count: int,
    random: np.random.Generator,
) -> list[Genome]:
    """Up to `count` genomes that have not been seen."""
    children: dict[Genome, None] = {}
    for child in _births(ranked, genes, count, random):
        if child and child not in seen and len(children) < count:
            children[child] = None
    return list(children)


def _births(
    ranked: list[Genome], genes: int, count: int, random: np.random.Generator
) -> Iterator[Genome]:
    best = ranked[0]
    # Chance alone is slow to try the best without each of its inputs.
    for lost in random.permutation(best)[: count // 4]:
        yield tuple(gene for gene in best if gene != lost)
    on = np.zeros((len(ranked), genes), bool)
    for row, genome in zip(on, ranked, strict=True):
        row[list(genome)] = True
    for _ in range(4 * count):
        # Each parent is the best of three.
        mother, father = on[random.integers(len(ranked), size=(2, 3)).min(axis=1)]
        child = np.where(random.random(genes) < 0.5, mother, father)
        # A mutation switches off anything from none to 40% of the inputs, and about one on.
        rates = np.where(child, random.uniform(0, 0.4), 1 / max(genes - child.sum(), 2))
        yield tuple(np.flatnonzero(child ^ (random.random(genes) < rates)).tolist())

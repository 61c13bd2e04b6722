"""How a glyph model's accuracy falls with noise, beside nearest-template matching."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.letters import noise
from backprop.metrics import Window
from backprop.model import Model
from backprop.problem import Examples
from backprop.tasks.morph import glyphs_of

DRAWS = 1000  # of each glyph at each level; fewer for large sets
CELLS = 6_000_000  # pixels drawn, or matches with a template, at each level
SIGMAS = tuple(n / 10 for n in range(9))


@dataclass(frozen=True)
class Level:
    amount: float
    network: float  # accuracy, 0 to 1
    template: float


@dataclass(frozen=True)
class Robustness:
    draws: int
    flipped: tuple[Level, ...]
    gaussian: tuple[Level, ...]


def robustness(
    model: Model, examples: Examples, most: float = 0.2, seed: int = 0, window: Window | None = None
) -> Robustness:
    """Both methods see the same draws, from a stream that training never uses."""
    glyphs, random = glyphs_of(model), np.random.default_rng([3, seed])
    template_names = np.array(glyphs.names)
    each = max(examples.x.shape[1], len(glyphs.names))
    draws = max(min(DRAWS, CELLS // (len(examples) * each)), 1)
    many = examples[np.repeat(np.arange(len(examples)), draws)]

    def levels(spoil: Callable[..., Array], amounts: Sequence[Any]) -> tuple[Level, ...]:
        found = []
        for amount in amounts:
            x = spoil(many.x[:], amount, random)
            matched = template_names[noise.nearest(x, glyphs.x)] == many.truth
            found.append(
                Level(
                    amount,
                    model.score(Examples(x, many.truth), window).value,
                    float(matched.mean()),
                )
            )
        return tuple(found)

    top = noise.most_flips(most, examples.x.shape[1])
    counts = sorted(
        {*range(min(top, 5) + 1), *np.linspace(0, top, 11).round().astype(int).tolist()}
    )
    return Robustness(draws, levels(noise.flip, counts), levels(noise.blur, SIGMAS))

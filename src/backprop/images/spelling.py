"""Which marks of a row make one digit. The network decides: the best reading is the surest."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from backprop.core.arrays import Array
from backprop.images.marks import Mark

# From (pictures, 28, 28) to each one's probabilities.
Judge: TypeAlias = Callable[[Array], Array]

SURE = 0.9
LEGIBLE_SLICE = 0.6
MOST_PARTS = 7  # in one digit
# Costs, on the scale of -log(probability).
EACH = 0.25  # digit, so that the halves of a broken 0 are not two 1s
CUT = 0.5  # through ink
GAP = 6.0  # inside a digit, for a gap as wide as the row is tall
STUNTED, WIDE = 8.0, 2.0  # for a digit out of proportion with its row
SKIPPED = 3.0  # for a small mark that is taken for dirt


@dataclass(frozen=True, eq=False)
class Symbol:
    mark: Mark
    picture: Array | None = None  # a dash has neither this nor probabilities
    probabilities: Array | None = None
    cut: bool = False  # from a neighbour that it touches

    @property
    def confidence(self) -> float:
        return 0.0 if self.probabilities is None else float(self.probabilities.max())


class Span(NamedTuple):
    start: int
    stop: int
    mark: Mark
    cut: bool  # whether it begins or ends inside a mark
    cost: float  # of its shape alone


def judged(marks: Sequence[Mark], judge: Judge) -> list[Symbol]:
    if not marks:
        return []
    pictures = np.stack([mark.picture() for mark in marks])
    return [*map(Symbol, marks, pictures, judge(pictures))]


def spell(row: list[Mark], judge: Judge) -> list[Symbol]:
    """The digits and dashes of a row of marks, from the left."""
    tallest = max(mark.height for mark in row)
    height = float(np.median([mark.height for mark in row if mark.height >= 0.6 * tallest]))
    tall = [mark for mark in row if mark.height >= 0.5 * height]
    symbols: list[Symbol] = []
    word: list[Mark] = []
    for mark in row:
        if _is_dash(mark, tall, height):
            symbols += [*_digits(word, height, judge), Symbol(mark)]
            word = []
        else:
            word.append(mark)
    return symbols + _digits(word, height, judge)


def _is_dash(mark: Mark, tall: list[Mark], height: float) -> bool:
    if mark.height > 0.35 * height or mark.width < max(1.6 * mark.height, 0.15 * height):
        return False
    middle = (mark.box[0] + mark.box[2]) / 2
    before = [other for other in tall if other.box[0] < middle][-1:]
    after = [other for other in tall if other.box[0] >= middle][:1]
    if (
        not (before and after)
        or min(middle - before[0].box[2], after[0].box[0] - middle) < mark.width / 3
    ):
        return False
    top, bottom = (np.mean([other.box[side] for other in before + after]) for side in (1, 3))
    return bool(0.2 < (mark.y.mean() - top) / (bottom - top) < 0.8)


def _digits(marks: list[Mark], height: float, judge: Judge) -> list[Symbol]:
    """The cheapest way to gather neighbouring parts into digits, by dynamic programming."""
    seen = dict(zip(marks, judged(marks, judge), strict=True))
    parts: list[tuple[Mark, Mark]] = []  # each with the mark that it was cut from
    for mark, symbol in seen.items():
        doubt = symbol.confidence < SURE or mark.width > 1.5 * height
        parts += [(part, mark) for part in (_slices(mark, height) if doubt else [mark])]
    spans = list(_spans(parts, height))
    fresh = [span.mark for span in spans if span.mark not in seen]
    seen |= zip(fresh, judged(fresh, judge), strict=True)

    best: dict[int, tuple[float, list[Symbol]]] = {0: (0.0, [])}  # for the first n parts
    for start, stop, mark, cut, cost in spans:
        symbol = replace(seen[mark], cut=cut)
        # Any scribble has a slice that looks like a digit, so all of its slices have to.
        if start not in best or (cut and symbol.confidence < LEGIBLE_SLICE):
            continue
        spent, symbols = best[start]
        options = [(spent + cost - math.log(symbol.confidence), [*symbols, symbol])]
        if mark.height < 0.45 * height and mark in marks:
            options.append((spent + SKIPPED * (mark.size / height) ** 2, symbols))
        best[stop] = min([*options, best.get(stop, (math.inf, []))], key=lambda option: option[0])
    return best[len(parts)][1]


def _spans(parts: list[tuple[Mark, Mark]], height: float) -> Iterator[Span]:
    """Each run of parts that could be one digit, in the order of their starts."""
    cut = [False, *(a[1] is b[1] for a, b in pairwise(parts)), False]
    for start, (first, origin) in enumerate(parts):
        reach, gaps = first.box[2], 0.0
        for stop, (part, source) in enumerate(parts[start:], start + 1):
            gaps += max(part.box[0] - reach, 0) / height
            reach = max(reach, part.box[2])
            sliced = cut[start] or cut[stop]
            if source is origin and not sliced:
                mark = source
            elif (
                gaps <= 0.35 and stop - start <= MOST_PARTS and reach - first.box[0] <= 1.5 * height
            ):
                mark = Mark.of(part for part, _ in parts[start:stop])
            elif source is origin:
                continue
            else:
                break
            cost = (
                EACH + GAP * gaps + CUT * cut[stop] + STUNTED * max(0.65 - mark.height / height, 0)
            )
            yield Span(start, stop, mark, sliced, cost + WIDE * max(mark.width / height - 1.2, 0))


def _slices(mark: Mark, height: float) -> list[Mark]:
    """A mark that may be digits that touch, cut where the least ink is in the way."""
    if not 0.7 * height <= mark.width <= 8 * height or mark.height < 0.6 * height:
        return [mark]
    # Along the slant of the writing, which is the one that leaves the ink most bunched.
    leaning = [mark.x + slant * (mark.y - mark.box[1]) for slant in (0, 0.15, 0.3, -0.15)]
    columns = max(
        ((x - x.min()).astype(int) for x in leaning), key=lambda x: (np.bincount(x) ** 2).sum()
    )
    span = max(int(height / 20), 1)
    crossed = np.convolve(np.bincount(columns), np.ones(span) / span, "same")
    margin = max(int(0.14 * height), 1)
    crossed[:margin] = crossed[-margin:] = np.inf
    cuts = []
    while crossed[cut := int(crossed.argmin())] <= min(4 * mark.pen, 0.6 * height):
        cuts.append(cut)
        crossed[max(cut - margin, 0) : cut + margin + 1] = np.inf
    numbers = np.digitize(columns, sorted(cuts))
    return [mark[numbers == number] for number in np.unique(numbers)]

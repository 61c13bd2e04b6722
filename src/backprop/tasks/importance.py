"""Permutation importance: how much worse a model scores when one column is shuffled."""

import numpy as np

from backprop.model import Model
from backprop.problem import Examples

WORK = 2e10  # multiplications: about a second
MOST_ROWS = 5000


def importance(model: Model, examples: Examples, seed: int = 0) -> dict[str, float]:
    """Accuracy lost, or RMSE gained, for each column: the most harmful first.

    A small table is shuffled several times, and a large one is sampled. With so many columns
    that even 100 rows of each would take long, there is no answer.
    """
    groups, random = model.codec.groups(), np.random.default_rng(seed)
    affordable = int(WORK / (len(groups) * len(model.networks) * model.network.work or 1))
    if not groups or affordable < 10:
        return {}
    count = min(max(affordable, 100), MOST_ROWS)
    count -= count % min(count, len(examples))  # so that all rows are repeated equally often
    some = examples[np.resize(random.permutation(len(examples)), count)]
    x = some.x[:].copy()
    before, harms = model.score(Examples(x, some.truth)).value, {}
    for name, inputs in groups.items():
        kept = x[:, inputs]
        x[:, inputs] = random.permutation(kept)
        change = model.score(Examples(x, some.truth)).value - before
        harms[name] = 0.0 - change if model.labels else change
        x[:, inputs] = kept
    return dict(sorted(harms.items(), key=lambda entry: -entry[1]))

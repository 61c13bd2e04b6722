"""Which rows are held out.

Each row gets a place from 0 to 1, and the test rows, a fold or a network's validation rows are a
stretch of places. The places do not depend on `--seed`, so scores from different seeds compare.
"""

from collections.abc import Sequence

import numpy as np

from backprop.core.arrays import Array
from backprop.tables.encoding import as_numbers
from backprop.tables.table import Column, fold

GOLDEN = (5**0.5 - 1) / 2


def twins(columns: Sequence[Column]) -> tuple[Array, Array]:
    """The first row of each set of rows with identical inputs, and each row's set."""
    digest = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        if column.kind == "text":
            # By the words' order, which is the same however the file is saved.
            ranks = np.argsort(np.argsort([*map(fold, column.words), ""]))
            values = ranks[column.values].astype(float)
        else:
            values = np.nan_to_num(as_numbers(column), nan=np.pi * 1e300) + 0.0
        digest = (digest ^ values.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(32)
    _, first, sets = np.unique(digest, return_index=True, return_inverse=True)
    return first, sets


def date_order(columns: Sequence[Column]) -> Column | None:
    """The date column that the rows are sorted by, oldest or newest first, if there is one."""
    for column in columns:
        if column.kind == "date":
            known = column.values[~np.isnat(column.values)]
            steps = np.sign(np.diff(known).astype(np.int64))
            enough = len(known) > 0.9 * len(column.values) and np.count_nonzero(steps) >= 9
            if enough and abs(steps.sum()) >= 0.9 * np.count_nonzero(steps):
                return column
    return None


def by_date(dates: Column, first: Array, sets: Array) -> Array:
    """The latest rows come first. Rows of one date share a place."""
    ages = np.nan_to_num(-as_numbers(dates), nan=np.inf)
    places: Array = (np.searchsorted(np.sort(ages), ages) / len(ages))[first][sets]
    return places


def stratified(strata: Array, first: Array, sets: Array) -> Array:
    """Steps of the golden ratio along the sorted targets, so any stretch is a fair sample of them."""
    order = np.argsort(strata[first], kind="stable")  # within a class, the digests' order is random
    places = np.empty(len(first))
    places[order] = (np.arange(len(first)) * GOLDEN + 0.5) % 1
    return places[sets]


def pinned(classes: Array | None, places: Array, sets: Array) -> Array:
    """Rows that are never held out: one of each class, and any repeated so often that it would swamp."""
    sizes = np.bincount(sets)
    kept = sizes > max(0.05 * len(sets), 5)
    if classes is not None:
        order = np.argsort(-places, kind="stable")
        kept[sets[order[np.unique(classes[order], return_index=True)[1]]]] = True
    return kept[sets]

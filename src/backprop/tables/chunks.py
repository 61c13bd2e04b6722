"""Tables from an estimator's caller: with weights, or a chunk at a time."""

from dataclasses import replace

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.problem import Codec, Examples, Problem
from backprop.settings import Settings
from backprop.tables import defaults, encoding, roles
from backprop.tables.codec import TableCodec, Target
from backprop.tables.kind import SPLITTABLE
from backprop.tables.table import Table


def checked_weights(weights: Array, rows: int) -> Array:
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise DataError("sample_weight needs one weight a row: none negative, and not all zero.")
    return weights


def merged(table: Table, settings: Settings) -> Table:
    """Without rows of no weight. A table that is learned whole is put in order and has a weight
    of 2 written as two rows, so that there the two ways of saying it give the very same model."""
    if len(table) < 2:
        raise DataError("There is 1 sample only, so there is nothing to learn.")
    weights = table.find(settings.weight).values if settings.weight else np.ones(len(table))
    rows = np.flatnonzero(weights)
    if weights.sum() > 5 * SPLITTABLE or (weights % 1).any():
        return table if len(rows) == len(table) else table.take(rows)
    rows = rows.repeat(weights[rows].astype(int))
    columns = [c for c in table.columns if c.name != settings.weight]
    if (
        len(np.unique(np.column_stack([c.values.astype(float) for c in columns]), axis=0))
        < SPLITTABLE
    ):
        rows = rows[np.lexsort([column.values[rows] for column in columns])]
    ones = [
        replace(c, values=np.ones(len(table))) for c in table.columns if c.name == settings.weight
    ]
    return replace(table, columns=(*columns, *ones)).take(rows)


class Chunk(Problem):
    codec: TableCodec
    scored = False

    def defaults(self, chosen: Settings) -> Settings:
        return defaults.for_stream(chosen, self.codec.labels)


def problem_of(table: Table, settings: Settings, codec: Codec | None, classes: int) -> Chunk:
    """The first chunk, with no `codec` yet, sets the encoding. It may be too small to judge a column
    by, so none is set aside."""
    if not isinstance(codec, TableCodec):
        targets, rows = roles.named(table, settings.target), np.arange(len(table))
        inputs = [c for c in table.columns if c not in targets and c.name != settings.weight]
        learned = encoding.learn(inputs, rows, {})
        learned = learned.with_ramps(
            learned.readings({c.name: c for c in inputs}, len(rows)), rows, settings.bins or 0
        )
        kinds = {c.name: c.kind for c in inputs} | {c.name: "target:number" for c in targets}
        labels = tuple(range(classes))
        wanted = (
            Target(c.name, float(c.values.mean()), float(c.values.std() or 1)) for c in targets
        )
        codec = TableCodec(learned, tuple(wanted), kinds, table.layout, (), labels or None, labels)
    readings = codec.encoding.readings({c.name: c for c in table.columns}, len(table))
    weights = table.find(settings.weight).values if settings.weight else None
    return Chunk(codec, Examples(codec.encoding.inputs(readings), codec.truth(table)[0], weights))

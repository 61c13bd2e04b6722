"""What a table model keeps about its columns, and how it reads new rows with that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from backprop.core.arrays import Array
from backprop.core.deferred import Deferred
from backprop.core.network import Network
from backprop.errors import DataError
from backprop.files import log
from backprop.problem import Codec, Examples
from backprop.settings import Settings
from backprop.tables import sentinels
from backprop.tables.encoding import Encoding, finder
from backprop.tables.reading import Reading, stream_table
from backprop.tables.table import Column, Table, fold, listed

STRANGE = 2  # how many of its spreads past the training rows a number is pointed out


def reading_of(settings: Settings, missing: Sequence[str] = ()) -> Reading:
    given = {f.name: getattr(settings, f.name) for f in fields(Reading)}
    given["missing"] = tuple(m for m in (*missing, *(settings.missing or ())) if m != "nothing")
    return Reading(**{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True)
class Target:
    """A number to predict is centre + scale * output."""

    column: str
    centre: float = 0.0
    scale: float = 1.0
    codes: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class TableCodec(Codec):
    kind = "tables"
    encoding: Encoding
    wanted: tuple[Target, ...]
    columns: dict[str, str]  # every column of the training table, in order, and what it held
    layout: dict[str, Any]
    missing: tuple[str, ...] = ()
    labels: tuple[Any, ...] | None = None  # as written
    keys: tuple[Any, ...] = ()  # what each label is found by: its number or its text

    def stream(self, data: Any, settings: Settings) -> Iterator[Examples]:
        told: set[str] = set()
        for table in stream_table(data, self._reading(settings), self._inputs_only, self.layout):
            yield Examples(self.rows(self._readings(table, told)))

    def examples(self, data: Any, settings: Settings) -> Examples:
        readings, truth = self.read(data, settings)
        return Examples(self.rows(readings), truth)

    def read(self, data: Any, settings: Settings) -> tuple[Array, Array]:
        """The readings and right answers of the rows that have one."""
        if data is None:
            raise DataError("A table model keeps no rows. Give DATA with the target column in it.")
        told: set[str] = set()
        parts, skipped = [], 0
        for table in stream_table(data, self._reading(settings), self.columns, self.layout):
            truth, known = self.truth(table, told)
            parts.append((self._readings(table, told)[known], truth[known]))
            skipped += int((~known).sum())
        if not sum(len(truth) for _, truth in parts):
            raise DataError(
                f"No row has a value for {listed(self.names())}, so there is nothing to score."
            )
        if skipped:
            log.warning("Left out %s rows with no %s.", f"{skipped:,}", listed(self.names()))
        readings, truths = zip(*parts, strict=True)
        return np.concatenate(readings), np.concatenate(truths)

    def rows(self, readings: Array) -> Array | Deferred:
        if len(readings) < 64:
            return self.encoding.inputs(readings)
        return self.deferred(readings)

    def deferred(self, readings: Array) -> Deferred:
        make = partial(self.encoding.inputs, readings)
        return Deferred(make, np.arange(len(readings)), (len(self.encoding.owners),))

    def _reading(self, settings: Settings) -> Reading:
        return reading_of(settings, self.missing) if settings.given() else self._plain_reading

    @cached_property
    def _plain_reading(self) -> Reading:
        return reading_of(Settings(), self.missing)

    @cached_property
    def _inputs_only(self) -> dict[str, str]:
        """Whatever stands in the target column of new rows is no reason to refuse them."""
        return {
            name: "target:unused" if kind.startswith("target") else kind
            for name, kind in self.columns.items()
        }

    @cached_property
    def _bounds(self) -> Array:
        spans = np.reshape([number.span for number in self.encoding.numbers], (-1, 2))
        return np.transpose(spans + STRANGE * np.array([-1, 1]))

    def _found(self, table: Table, names: Sequence[str]) -> dict[str, Column]:
        columns = {column.name: column for column in table.columns}
        if absent := [name for name in names if name not in columns]:
            what = "columns" if len(absent) > 1 else "column"
            raise DataError(
                f"{table.source} lacks what the model needs: the {what} {listed(absent)}."
            )
        return columns

    def _readings(self, table: Table, told: set[str]) -> Array:
        """Also points out, once for each column, values that the model cannot be trusted on."""
        encoding, columns = self.encoding, self._found(table, self.encoding.columns)
        readings, count = encoding.readings(columns, len(table)), len(encoding.numbers)
        low, high = self._bounds
        odd = np.hstack(
            [(readings[:, :count] < low) | (readings[:, :count] > high), readings[:, count:] < 0]
        )
        for place in np.flatnonzero(odd.any(axis=0)):
            source = (
                encoding.numbers[place] if place < count else encoding.categories[place - count]
            )
            column = columns[source.column]
            values = column.values[odd[:, place]]
            if column.name in told or (column.kind == "text" and values.max() < 0):
                continue
            told.add(column.name)
            if column.kind == "text":
                words = listed((column.words[n] for n in np.unique(values) if n >= 0), 5)
                log.warning(
                    "%s: the model has not learned %s, and takes it as no category.",
                    column.name,
                    words,
                )
            else:
                hint = " If it stands for missing, add --missing." * (column.kind == "number")
                log.warning(
                    "%s: %s is far outside what the model was trained on.%s",
                    column.name,
                    values[0],
                    hint,
                )
        return readings

    def truth(self, table: Table, told: set[str] | None = None) -> tuple[Array, Array]:
        """Each row's right answer, and whether it has one."""
        found = self._found(table, self.names())
        first = found[self.wanted[0].column]
        if self.labels is None or len(self.wanted) > 1:
            values = np.column_stack(
                [sentinels.blanked(found[t.column], t.codes) for t in self.wanted]
            )
            truth = (
                values
                if self.labels is None
                else np.array(self.labels, object)[values.argmax(axis=1)]
            )
            return truth, ~np.isnan(values).any(axis=1)
        keys, labels, codes = classes_of(first)
        numbered = {key: place for place, key in enumerate(self.keys)}
        places = (
            map(finder(self.keys), keys)
            if first.kind == "text"
            else (numbered.get(k, -1) for k in keys)
        )
        ours = [
            self.labels[n] if n >= 0 else label for n, label in zip(places, labels, strict=True)
        ]
        anew = [(a, b) for a, b in zip(labels, ours, strict=True) if fold(str(a)) != fold(str(b))]
        if anew and first.kind == "text" and told is not None and first.name not in told:
            told.add(first.name)
            for pair in anew[:5]:
                log.warning("The model has never seen the label %r, and takes it as %r.", *pair)
        return np.array([*ours, None], object)[codes], codes >= 0

    def names(self) -> tuple[str, ...]:
        return tuple(target.column for target in self.wanted)

    @cached_property
    def _scaling(self) -> Array:
        return np.array([(target.centre, target.scale) for target in self.wanted]).T

    def targets(self, truth: Any) -> Array:
        return (
            super().targets(truth) if self.labels else (truth - self._scaling[0]) / self._scaling[1]
        )

    def decode(self, outputs: Array) -> Array:
        if self.labels:
            return super().decode(outputs)
        values: Array = self._scaling[0] + self._scaling[1] * outputs
        return values[:, 0] if len(self.wanted) == 1 else values

    def groups(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for place, owner in enumerate(self.encoding.owners):
            groups.setdefault(owner, []).append(place)
        return groups

    def fits(self, network: Network) -> bool:
        ends = (len(self.encoding.owners), len(self.labels or self.wanted))
        return network.ends == ends and {*self.encoding.columns} <= {*self.columns}

    def dump(self) -> dict[str, Any]:
        return asdict(self) | {"columns": list(self.columns.items())}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        return cls(
            Encoding.restore(saved["encoding"]),
            tuple(
                Target(**target | {"codes": tuple(target["codes"])}) for target in saved["wanted"]
            ),
            dict(saved["columns"]),
            saved["layout"],
            tuple(saved["missing"]),
            saved["labels"] and tuple(saved["labels"]),
            tuple(saved["keys"]),
        )


def classes_of(column: Column) -> tuple[list[Any], list[Any], Array]:
    """A column's distinct values as keys and as labels, and each row's place among them, or -1."""
    if column.kind == "text":
        return list(column.words), _plain(column.words), column.values
    numbers = np.unique(column.values[~np.isnan(column.values)])
    spelling = column.spelling
    written = [spelling.get(number, f"{number:.15g}") for number in numbers.tolist()]
    codes = np.where(np.isnan(column.values), -1, np.searchsorted(numbers, column.values))
    return numbers.tolist(), _plain(written), codes


def _plain(words: Sequence[str]) -> list[Any]:
    """Labels that Python would print just so become its own whole numbers or truth values."""
    if set(words) <= {"True", "False"}:
        return [word == "True" for word in words]
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in words)
    return [int(word) if whole else word for word in words]

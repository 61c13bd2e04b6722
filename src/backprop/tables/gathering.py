"""From a file's parts to typed columns, keeping cells as text only where they need a closer look."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.tables.cells import Part, Strings, among, distinct, merged, plain_dates, plain_numbers
from backprop.tables.choices import Reading
from backprop.tables.columns import Cells, Typist, dated
from backprop.tables.delimited import Grid
from backprop.tables.matching import Wanted, as_chosen, as_trained, inputs_of
from backprop.tables.table import MAX_SPELLINGS, Column, Table, unique_names

_SPELLINGS = 4 * MAX_SPELLINGS  # one value may be written in several ways


class Plain(NamedTuple):
    values: Array
    spellings: Strings = None


def _typist(grid: Grid, reading: Reading, trained: dict[str, Any]) -> tuple[Typist, str | None]:
    """The typist of a file, and the decimal mark that needs no closer look in it."""
    mark = reading.decimal or (grid.marks if len(grid.marks) == 1 else None)
    typist = Typist(grid.source, reading, trained, separator=grid.separator, decimal=mark)
    doubtful = grid.marks or grid.separator == ";" or typist.trained_mark() == ","
    return typist, mark or (None if doubtful else ".")


def _written(parts: list[Strings], mark: str | None) -> dict[float, str]:
    spellings = merged(parts) if parts else None
    values = plain_numbers(spellings, mark) if parts else None
    if spellings is None or values is None:
        return {}
    pairs = zip(values.tolist(), spellings.to_pylist(), strict=True)
    return {value: word.strip() for value, word in reversed(list(pairs))}


def _is_blank(cells: Strings) -> bool:
    return bool(among(cells, [""]).all())


def _kept(names: list[str] | None, blank: list[bool]) -> list[int]:
    """The columns that are not empty margins. With no header, those between others keep places."""
    if names is not None:
        return [at for at, name in enumerate(names) if name or not blank[at]]
    filled = [at for at, empty in enumerate(blank) if not empty]
    return list(range(filled[0], filled[-1] + 1))


def _no_rows(grid: Grid) -> DataError:
    advice = " If its only line is data, add --no-header." if grid.names else ""
    return DataError(f"{grid.source} has no rows of data.{advice}")


class _Pile:
    """One column, part by part: as values while every cell is a plain one, else as cells."""

    def __init__(self, room: int) -> None:
        self.room, self.rows = room, 0
        self.values = np.empty(0)
        self.plain = self.blank = True
        self.spelled: bool | None = None
        self.spellings: list[Strings] = []
        self.chunks: list[Any] = []

    def piece(self, cells: Strings, mark: str | None) -> Any:
        """What to keep of one part. Any thread may call this."""
        values = None
        if self.plain and self.values.dtype.kind == "f":
            values = plain_numbers(cells, mark, likely=self.rows > 0)
        if self.blank and not (values is not None and np.isnan(values[0]) and _is_blank(cells)):
            self.blank = False
        if values is None:
            moments = plain_dates(cells) if self.plain else None
            return cells.dictionary_encode() if moments is None else Plain(moments)
        if self.spelled is None:  # fractions that seldom repeat are measurements, never labels
            first = values[:200]
            self.spelled = len(set(first.tolist())) < 150 or not (first % 1 > 0).any()
        return Plain(values, cells.unique() if self.spelled else None)

    def add(self, piece: Any) -> None:
        if not isinstance(piece, Plain):
            self.chunks.append(piece)
            self.plain = False
        elif self.rows and piece.values.dtype != self.values.dtype:
            self.plain = False
        if not self.plain:
            self.values = np.empty(0)
            return
        start, self.rows = self.rows, self.rows + len(piece.values)
        if self.rows > len(self.values):  # room that is never written to takes no memory
            self.room = max(self.room, 2 * self.rows if start else self.rows)
            earlier, self.values = self.values, np.empty(self.room, piece.values.dtype)
            if start:
                self.values[:start] = earlier[:start]
        self.values[start : self.rows] = piece.values
        if self.spelled and piece.spellings is not None:
            self.spellings.append(piece.spellings)
            if len(self.spellings) > 16 or len(piece.spellings) > _SPELLINGS:
                self.spellings = [merged(self.spellings)]
                if len(self.spellings[0]) > _SPELLINGS:
                    self.spelled, self.spellings = False, []


def whole_table(grid: Grid, reading: Reading) -> Table:
    typist, mark = _typist(grid, reading, {})
    piles = [_Pile(grid.rows) for _ in range(grid.width)]

    def pieces(part: Part) -> tuple[list[Any], Array]:
        pairs = zip(piles, part.columns, strict=True)
        return [pile.piece(cells, mark) for pile, cells in pairs], part.lines

    runs = []
    for found, numbers in grid.parts(pieces):
        runs.append(numbers)
        for pile, piece in zip(piles, found, strict=True):
            pile.add(piece)
    if not runs:
        raise _no_rows(grid)
    lines = np.concatenate(runs)
    kept = _kept(grid.names, [pile.blank for pile in piles])
    names = unique_names(grid.names[at] if grid.names else "" for at in kept)
    wanted = [one._replace(at=kept[one.at]) for one in as_chosen(names, reading, grid.source)]
    # Columns that looked like numbers at first, or that the user wants as text, are read again.
    again = [
        at
        for at, _, kind in wanted
        if (kind or not piles[at].plain or (typist.missing and piles[at].values.dtype.kind == "M"))
        and len(piles[at].chunks) < len(runs)
    ]
    if again:
        encoded = list(
            grid.parts(lambda part: [part.columns[at].dictionary_encode() for at in again])
        )
        for at, chunks in zip(again, zip(*encoded, strict=True), strict=True):
            piles[at].plain, piles[at].chunks = False, list(chunks)
    grid.report()
    columns = []
    for at, name, kind in wanted:
        pile = piles[at]
        if not pile.plain:
            columns.append(typist.column(Cells(name, *distinct(pile.chunks), lines), kind))
        elif pile.values.dtype.kind == "M":
            columns.append(Column(name, "date", pile.values[: pile.rows]))
        else:
            values = typist.blanked(pile.values[: pile.rows])
            written = partial(_written, pile.spellings, mark)
            columns.append(dated(Column(name, "number", values, written=written)))
        piles[at] = _Pile(0)
    header = grid.names is not None
    return Table(grid.source, tuple(columns), header, lines, grid.outputs, typist.layout(header))


def _matched(grid: Grid, first: Part, expected: Mapping[str, str], named: bool) -> list[Wanted]:
    kept = list(range(grid.width))
    by_name = grid.names is not None and named
    if not by_name and grid.width not in (len(expected), len(inputs_of(expected))):
        kept = _kept(grid.names, [_is_blank(cells) for cells in first.columns])
    if grid.names is not None:
        kept = [at for at in kept if grid.names[at] or not _is_blank(first.columns[at])]
    names = unique_names(grid.names[at] if grid.names else "" for at in kept)
    wanted = as_trained(names, grid.names is not None, expected, named, grid.source)
    return [one._replace(at=kept[one.at]) for one in wanted]


def table_parts(
    grid: Grid, reading: Reading, expected: Mapping[str, str], layout: dict[str, Any]
) -> Iterator[Table]:
    typist, mark = _typist(grid, reading, layout)
    wanted = None
    for part in grid.parts(lambda part: part):
        if wanted is None:
            wanted = _matched(grid, part, expected, layout.get("header", True))
        columns = []
        for at, name, kind in wanted:
            cells = part.columns[at]
            if kind == "number" and (values := plain_numbers(cells, mark)) is not None:
                written = partial(_written, [cells], mark)
                columns.append(Column(name, "number", typist.blanked(values), written=written))
            elif kind == "date" and not typist.missing and (days := plain_dates(cells)) is not None:
                columns.append(Column(name, "date", days))
            else:
                encoded = distinct([cells.dictionary_encode()])
                columns.append(typist.column(Cells(name, *encoded, part.lines), kind))
        header = grid.names is not None
        yield Table(grid.source, tuple(columns), header, part.lines, grid.outputs, layout)
    if wanted is None:
        raise _no_rows(grid)
    grid.report()

"""From a file's parts to typed columns, keeping cells as text only where they need a closer look."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.tables.cells import Part, Strings, among, distinct, merged, plain_numbers
from backprop.tables.choices import Reading
from backprop.tables.columns import Cells, Typist
from backprop.tables.delimited import Grid
from backprop.tables.matching import Wanted, as_chosen, as_trained, inputs_of
from backprop.tables.table import MAX_SPELLINGS, Column, Table, unique_names


class Plain(NamedTuple):
    values: Array
    spellings: Strings | None


def _typist(grid: Grid, reading: Reading, trained: dict[str, Any]) -> tuple[Typist, str | None]:
    """The typist of a file, and the decimal mark that needs no closer look in it."""
    mark = reading.decimal or (grid.marks if len(grid.marks) == 1 else None)
    typist = Typist(grid.source, reading, trained, separator=grid.separator, decimal=mark)
    doubtful = grid.marks or grid.separator == ";" or typist.trained_mark() == ","
    return typist, mark or (None if doubtful else ".")


def _written(spellings: Strings | None, mark: str | None) -> dict[float, str]:
    values = None if spellings is None else plain_numbers(spellings, mark)
    if spellings is None or values is None:
        return {}
    pairs = zip(values.tolist(), spellings.to_pylist(), strict=True)
    return {value: word.strip() for value, word in reversed(list(pairs))}


def _plain(cells: Strings, mark: str | None, spelled: bool) -> Plain | None:
    values = plain_numbers(cells, mark)
    if values is None:
        return None
    return Plain(values, cells.unique() if spelled else None)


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
    """One column, part by part: as numbers while every cell is a plain one, else as cells."""

    def __init__(self) -> None:
        self.numbers: bytearray | None = bytearray()  # grows in place, unlike an array
        self.spellings: Strings = None
        self.spelled = self.blank = True
        self.chunks: list[Any] = []

    def add(self, piece: Any) -> None:
        if not isinstance(piece, Plain):
            self.numbers = None
            self.chunks.append(piece)
        elif self.numbers is not None:
            self.numbers += piece.values.data
            if self.spelled:
                known, new = self.spellings, piece.spellings
                self.spellings = new if known is None else merged([known, new])
                if len(self.spellings) > 4 * MAX_SPELLINGS:
                    self.spelled, self.spellings = False, None


def whole_table(grid: Grid, reading: Reading) -> Table:
    typist, mark = _typist(grid, reading, {})
    piles = [_Pile() for _ in range(grid.width)]

    def pieces(part: Part) -> tuple[list[Any], Array]:
        found = []
        for pile, cells in zip(piles, part.columns, strict=True):
            plain = None if pile.numbers is None else _plain(cells, mark, pile.spelled)
            found.append(plain or cells.dictionary_encode())
            if pile.blank and not (plain and np.isnan(plain.values[0]) and _is_blank(cells)):
                pile.blank = False
        return found, part.lines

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
        if (kind or piles[at].numbers is None) and len(piles[at].chunks) < len(runs)
    ]
    if again:
        encoded = list(
            grid.parts(lambda part: [part.columns[at].dictionary_encode() for at in again])
        )
        for at, chunks in zip(again, zip(*encoded, strict=True), strict=True):
            piles[at].numbers, piles[at].chunks = None, list(chunks)
    grid.report()
    columns = []
    for at, name, kind in wanted:
        pile = piles[at]
        if pile.numbers is None:
            columns.append(typist.column(Cells(name, *distinct(pile.chunks), lines), kind))
        else:
            values = typist.blanked(np.frombuffer(pile.numbers))
            columns.append(
                Column(name, "number", values, (), partial(_written, pile.spellings, mark))
            )
        piles[at] = _Pile()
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
            plain = _plain(cells, mark, False) if kind == "number" else None
            if plain:
                column = Column(name, "number", typist.blanked(plain.values))
                columns.append(replace(column, written=partial(_written, cells, mark)))
            else:
                encoded = distinct([cells.dictionary_encode()])
                columns.append(typist.column(Cells(name, *encoded, part.lines), kind))
        header = grid.names is not None
        yield Table(grid.source, tuple(columns), header, part.lines, grid.outputs, layout)
    if wanted is None:
        raise _no_rows(grid)
    grid.report()

"""One sheet of a workbook, as the comma-separated text that the rest of the reader takes."""

import csv
import io
import re
import zipfile
import zlib
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from backprop.errors import DataError, TooBigError
from backprop.files import log
from backprop.tables.blocks import BLOCK
from backprop.tables.frames import spell
from backprop.tables.table import fold, listed, shown

MAX_UNPACKED = 2**29
MAX_CELLS = 50_000_000

# Both find only what has contents: formatting alone ends its tag with a slash.
_COLUMN = re.compile(rb'<c r="([A-Z]{1,7})[^>]*+(?<!/)>')
_ROW = re.compile(rb'<row r="([0-9]{1,12})[^>]*+(?<!/)>')


def sheet_text(path: Path, sheet: str | int | None, decimal: str) -> list[bytes]:
    try:
        _check_size(path)
        with (
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            rows = _chosen(book, sheet, path)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
    ) as error:
        raise DataError(
            f"Cannot read {path} as a workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    text = io.StringIO()

    def written(cell: object) -> str:
        if isinstance(cell, float):
            return spell(cell).replace(".", decimal)
        return spell(cell).replace("\n", " ").replace("\r", " ")  # so that a line is a row

    csv.writer(text, lineterminator="\n").writerows(map(written, row) for row in rows)
    data = text.getvalue().encode(errors="replace")
    return [data[start : start + BLOCK] for start in range(0, len(data), BLOCK)]


def _check_size(path: Path) -> None:
    too_big = TooBigError(
        f"{path} unpacks to more than {MAX_UNPACKED // 2**20} MB, the limit for a workbook. "
        "Save it as CSV."
    )
    if path.stat().st_size > MAX_UNPACKED:
        raise too_big
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise too_big
            for name in archive.namelist():
                if "worksheets/" in name and name.endswith(".xml"):
                    _check_extent(archive.read(name), path)


def _check_extent(xml: bytes, path: Path) -> None:
    """A sheet is held as a full rectangle, which one cell in a far corner would make enormous."""
    letters = max(set(_COLUMN.findall(xml)), key=lambda found: (len(found), found), default=b"A")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
    height = max(map(int, _ROW.findall(xml)), default=1)
    if width * height > MAX_CELLS:
        raise TooBigError(
            f"{path} has a sheet that reaches column {letters.decode()} and row {height}: more than "
            f"{MAX_CELLS:,} cells, the limit. Delete any stray cells, or save it as CSV."
        )


def _chosen(book: CalamineWorkbook, sheet: str | int | None, path: Path) -> list[list[object]]:
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if sheet is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [load(name) for name in visible]
        if not sheets:
            return []
        found = max(sheets, key=lambda one: one.height * one.width)
        if sum(one.height > 0 for one in sheets) > 1:
            log.warning(
                "%s has the sheets %s. The largest, %s, was read (--sheet picks another).",
                path,
                listed(visible),
                shown(found.name),
            )
    else:
        keys = {str(number): name for number, name in enumerate(names, 1)}
        keys |= {fold(name): name for name in names}
        if fold(str(sheet)) not in keys:
            raise DataError(f"{path} has no sheet {shown(str(sheet))}. It has {listed(names)}.")
        found = load(keys[fold(str(sheet))])
    above: list[list[object]] = [[]] * (found.start[0] if found.start else 0)
    return above + [list(row) for row in found.to_python()]

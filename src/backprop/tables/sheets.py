"""One sheet of a workbook, as the comma-separated text that the rest of the reader takes."""

import csv
import io
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from backprop.errors import DataError, TooBigError
from backprop.files import log
from backprop.tables.blocks import BLOCK
from backprop.tables.frames import spell
from backprop.tables.table import fold, listed, shown

MAX_UNPACKED = 2**29


def sheet_text(path: Path, sheet: str | int | None) -> list[bytes]:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            rows = _chosen(book, sheet, path)
    except (CalamineError, zipfile.BadZipFile, OSError, NotImplementedError) as error:
        raise DataError(
            f"Cannot read {path} as a workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    text = io.StringIO()
    # With no line break in a cell, a line's number is its row's.
    csv.writer(text, lineterminator="\n").writerows(
        [spell(cell).replace("\n", " ").replace("\r", " ") for cell in row] for row in rows
    )
    data = text.getvalue().encode(errors="replace")
    return [data[start : start + BLOCK] for start in range(0, len(data), BLOCK)]


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED:
        raise TooBigError(
            f"{path} unpacks to more than {MAX_UNPACKED // 2**20} MB, the limit for a workbook. "
            "Save it as CSV."
        )


def _chosen(book: CalamineWorkbook, sheet: str | int | None, path: Path) -> list[list[object]]:
    names = book.sheet_names
    if sheet is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name) for name in visible]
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
        found = book.get_sheet_by_name(keys[fold(str(sheet))])
    above: list[list[object]] = [[]] * (found.start[0] if found.start else 0)
    return above + [list(row) for row in found.to_python()]

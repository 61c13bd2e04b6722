"""A sweep's CSV file: each run is added as it finishes, so that the sweep can pick up from there."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from backprop.errors import DataError
from backprop.files import PathLike, check_writable, replacing


class Journal:
    """Rows are told apart by their `key` column."""

    def __init__(
        self, path: PathLike, columns: Sequence[str], keys: Collection[str], force: bool
    ) -> None:
        self.path, self.columns = Path(path), columns
        self.rows: list[dict[str, str]] = []
        check_writable(path, force=True)
        if self.path.exists() and not force:
            rows = self._read()
            if rows is None or any(row["key"] not in keys for row in rows):
                raise DataError(
                    f"{path} already exists, and holds something other than runs of this sweep. "
                    "Choose another name, or add --force to replace it."
                )
            self.rows = rows

    def _read(self) -> list[dict[str, str]] | None:
        header = ",".join(self.columns) + "\n"
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(len(header)) != header:
                return None
            whole = (line for line in file if line.endswith("\n"))  # the last may be cut short
            try:
                return list(csv.DictReader(whole, self.columns))
            except csv.Error:
                return None

    def _text(self, rows: Iterable[Mapping[str, Any]], header: bool = False) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns, lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows(rows)
        return text.getvalue().encode()

    def rewrite(self, rows: Iterable[Mapping[str, Any]]) -> None:
        with replacing(self.path) as file:
            file.write(self._text([], header=True))
            file.writelines(self._text([row]) for row in rows)

    def add(self, row: Mapping[str, Any]) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(self._text([row]))
        except OSError as error:
            raise DataError(
                f"Cannot write {self.path}: {error.strerror}. Its finished runs are kept."
            ) from None

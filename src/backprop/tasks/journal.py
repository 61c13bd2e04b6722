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
            text = self.path.read_text("utf-8", "replace")
            reader = csv.DictReader(
                io.StringIO(text[: text.rfind("\n") + 1])
            )  # less a line cut short
            if text.startswith(",".join(columns) + "\n"):
                self.rows = list(reader)
            if reader.line_num == 0 or any(row["key"] not in keys for row in self.rows):
                raise DataError(
                    f"{path} already exists, and is not from this sweep. "
                    "Choose another name, or add --force to replace it."
                )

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

"""What both formats need to know of a table: its input columns, and which values mean missing."""

from dataclasses import dataclass

from backprop.tables.categories import MISSING
from backprop.tables.codec import TableCodec
from backprop.tables.columns import missing_marks
from backprop.tables.encoding import Number


@dataclass(frozen=True)
class Columns:
    codec: TableCodec

    def names(self, *kinds: str) -> list[str]:
        """The input columns of these kinds, in the training table's order."""
        used = set(self.codec.encoding.columns)
        return [name for name, kind in self.codec.columns.items() if name in used and kind in kinds]

    @property
    def _marks(self) -> tuple[str, ...]:
        """What the user called missing. The reader blanks these before the encoding sees them."""
        return (*self.codec.missing, *self.codec.layout.get("missing", ()))

    def codes(self, number: Number) -> list[float]:
        """The values, besides NaN, that stand for missing."""
        plain = self.codec.columns[number.column] == "number"
        return sorted({*number.codes, *(missing_marks(self._marks)[1].tolist() if plain else ())})

    def blanks(self) -> list[str]:
        """The words that stand for a missing category, unless they are categories themselves."""
        return [*sorted(MISSING), "NaN", *self._marks]

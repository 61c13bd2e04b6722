"""What a user may say about a table, where the reader would otherwise work it out."""

import codecs
from dataclasses import dataclass

from backprop.errors import SettingError

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_ALLOWED = {
    "format": ("csv", "xlsx", "fann"),
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
}


@dataclass(frozen=True)
class Reading:
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None  # " " stands for any run of spaces and tabs
    decimal: str | None = None
    header: bool | None = None
    dates: str | None = None
    sheet: str | int | None = None
    missing: tuple[str, ...] = ()  # more words or numbers that mean "no value"
    categorical: tuple[str, ...] = ()  # columns to read as text
    ignore: tuple[str, ...] = ()  # columns to keep as text and say nothing about

    def __post_init__(self) -> None:
        for name, allowed in _ALLOWED.items():
            if getattr(self, name) not in (None, *allowed):
                choices = " or ".join(map(repr, allowed))
                raise SettingError(f"--{name} must be {choices}, not {getattr(self, name)!r}.")
        for name in ("missing", "categorical", "ignore"):
            given = getattr(self, name)
            given = (given,) if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, () if given is None else tuple(map(str, given)))
        if self.separator is not None:
            mark = _SEPARATORS.get(self.separator.lower(), self.separator)
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
                raise SettingError(
                    f"--separator must be one character such as ';', tab or space, not {mark!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.encoding is not None:
            try:
                codecs.getincrementaldecoder(self.encoding)
                "".encode(self.encoding)  # refuses codecs that are not for text
            except (LookupError, UnicodeError):
                raise SettingError(
                    f"--encoding {self.encoding} is unknown. Try utf-8, utf-16, cp1250 or cp1252."
                ) from None

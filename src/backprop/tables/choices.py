"""What a user may say about a table, where the reader would otherwise work it out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """The options of these names, as `Settings` has checked them."""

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

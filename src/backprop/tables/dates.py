"""Dates and clock times. Each shape of cell is matched once, and its digits are read as arrays."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from backprop.core.arrays import Array

_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
)
_MONTHS = {
    name[:length]: number
    for language in _NAMES
    for number, name in enumerate(language.split(), 1)
    for length in (3, 4, None)
    if name[:length] != "jui"
}

_YEAR, _ANY_YEAR = r"(?P<year>9999)", r"(?P<year>9999|99)"
_DAY, _NAME = r"(?P<day>99?)(?:st|nd|rd|th)?", r"(?P<name>[^\W\d_]{3,12})"
_GAP = r"[-/., ]{1,2}"
_CLOCK = (
    r"(?P<hour>99?)(?=[:.]9| ?[ap]\.?m)(?:[:.](?P<minute>99)(?:[:.](?P<second>99)(?:[.,]9+)?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<side>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = rf"(?:(?:t|,? +| at ){_CLOCK}{_ZONE})?"
_SPELLINGS = (
    rf"{_YEAR}(?P<gap>[-/.])(?P<month>99?)(?P=gap){_DAY}\.?{_TIME}",
    rf"{_YEAR}年(?P<month>99?)月(?:{_DAY}日)?{_TIME}",
    rf"{_WEEKDAY}(?P<former>99?)(?P<gap>[-/.]) ?(?P<latter>99?)(?P=gap) ?{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}{_TIME}",
    rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY}{_TIME})?",
    rf"{_NAME}{_GAP}{_ANY_YEAR}",
    rf"{_YEAR}[-/m](?P<month>99?)",
    rf"(?P<month>99?)[-/]{_YEAR}",
    rf"{_YEAR}[- ]?q(?P<quarter>9)",
    rf"q(?P<quarter>9)[-/ ]{_YEAR}",
)


@lru_cache(maxsize=4096)
def date_form(shape: str) -> re.Match[str] | None:
    lower = shape.lower()
    if "99" in shape and len(lower) == len(shape):
        for spelling in _SPELLINGS:
            match = re.fullmatch(spelling, lower)
            if match and match.groupdict().get("name", "may") in _MONTHS:
                return match
    return None


@lru_cache(maxsize=4096)
def clock_form(shape: str) -> re.Match[str] | None:
    if "9" not in shape or not (":" in shape or shape.count(".") == 2 or shape[-1] in "mM"):
        return None
    return re.fullmatch(_CLOCK, shape.lower())


def _letters(words: Sequence[str], members: list[int]) -> Array:
    return np.array([words[i] for i in members]).view(np.int32).reshape(len(members), -1)


def _fields(match: re.Match[str], letters: Array) -> dict[str, Array]:
    """The numbers in cells of one shape, (cells, characters), by the name of their place in it."""
    return {
        name: (letters[:, slice(*match.span(name))] - ord("0")) @ 10 ** np.arange(len(text))[::-1]
        for name, text in match.groupdict().items()
        if text and text[0] == "9"
    }


def _seconds(match: re.Match[str], fields: dict[str, Array]) -> tuple[Array, Array]:
    """Seconds since midnight, and which of them are times that a clock can show."""
    hour, minute, second = (
        fields.get(name, np.zeros(1, int)) for name in ("hour", "minute", "second")
    )
    valid = (minute < 60) & (second <= 60)
    if half := match.groupdict().get("half"):
        valid = valid & (hour <= 12)
        hour = hour % 12 + 12 * (half == "p")
    return 3600 * hour + 60 * minute + second, valid


def parse_clocks(words: Sequence[str], groups: dict[str, list[int]]) -> Array:
    """Hours since midnight; NaN for words that are not times."""
    hours = np.full(len(words), np.nan)
    for shape, members in groups.items():
        if match := clock_form(shape):
            seconds, valid = _seconds(match, _fields(match, _letters(words, members)))
            if "." in shape[:3]:  # 31.01.24 is a date, while 31:01:24 is a long time
                valid = valid & (seconds <= 86400)
            hours[members] = np.where(valid, seconds / 3600, np.nan)
    return hours


def has_order(shapes: Iterable[str]) -> bool:
    """Whether any shape could be either day-first or month-first."""
    return any((match := date_form(shape)) and "former" in match.re.groupindex for shape in shapes)


def parse_dates(words: Sequence[str], groups: dict[str, list[int]], order: str) -> Array:
    """NaT for words that are not dates."""
    found = np.full(len(words), "NaT", "M8[s]")
    for shape, members in groups.items():
        if match := date_form(shape):
            found[members] = moments(match, _letters(words, members), order)
    return found


def from_numbers(values: Array) -> Array:
    """The dates that spreadsheets write as 45322 (from 1954 to 2064) and programs as 20240131."""
    serial = (values >= 20_000) & (values < 60_000)
    seconds = np.round((np.where(serial, values, 0) - 25_569) * 86_400).astype(np.int64)
    packed = (values > 1800_00_00) & (values < 2200_00_00) & (values == np.floor(values))
    digits = np.where(packed, values, 0).astype(np.int64)
    days = _days(digits // 10_000, digits // 100 % 100, digits % 100)
    return np.where(serial, seconds.astype("M8[s]"), days)


def _days(year: Array, month: Array, day: Array) -> Array:
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(valid, days, np.datetime64("NaT", "s"))


def moments(match: re.Match[str], letters: Array, order: str = "day-first") -> Array:
    """The dates in cells of one shape, in UTC if they give a zone."""
    fields = _fields(match, letters)
    year = fields["year"]
    if len(match["year"]) == 2:
        year = year + np.where(year < 69, 2000, 1900)
    day = fields.get("day", np.ones_like(year))
    if "former" in fields:
        day, month = fields["former"], fields["latter"]
        if order == "month-first":
            day, month = month, day
    elif "quarter" in fields:
        month = 3 * fields["quarter"] - 2
    else:
        month = fields["month"] if "month" in fields else np.full_like(year, _MONTHS[match["name"]])
    seconds, valid = _seconds(match, fields)
    valid = valid & (seconds <= 86400)
    if "zone_hour" in fields:
        ahead = 3600 * fields["zone_hour"] + 60 * fields.get("zone_minute", 0)
        seconds = seconds - (ahead if match["side"] == "+" else -ahead)
    return np.where(
        valid, _days(year, month, day) + seconds.astype("m8[s]"), np.datetime64("NaT", "s")
    )

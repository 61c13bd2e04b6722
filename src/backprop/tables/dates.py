"""Dates and clock times. Each shape of cell is matched once, and its digits are read as arrays."""

import re
from collections.abc import Sequence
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
    rf"{_YEAR}(?P<month>99)(?P<day>99)",  # a number, unless the column is known to hold dates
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


def _fields(match: re.Match[str], words: Sequence[str]) -> dict[str, Array]:
    """The numbers in words of one shape, by the name of their place in it."""
    digits = np.array(words).view(np.int32).reshape(len(words), -1) - ord("0")
    return {
        name: digits[:, slice(*match.span(name))] @ 10 ** np.arange(len(text))[::-1]
        for name, text in match.groupdict().items()
        if text and text[0] == "9"
    }


def _seconds(match: re.Match[str], fields: dict[str, Array]) -> tuple[Array, Array]:
    """Seconds since midnight, and which of them are times that a clock can show."""
    hour, minute, second = (fields.get(name, np.zeros(1, int)) for name in _CLOCK_FIELDS)
    valid = (minute < 60) & (second <= 60)
    if half := match.groupdict().get("half"):
        valid = valid & (hour <= 12)
        hour = hour % 12 + 12 * (half == "p")
    return 3600 * hour + 60 * minute + second, valid


_CLOCK_FIELDS = ("hour", "minute", "second")


def parse_clocks(words: Sequence[str], groups: dict[str, list[int]]) -> Array:
    """Hours since midnight; NaN for words that are not times."""
    hours = np.full(len(words), np.nan)
    for shape, members in groups.items():
        if match := clock_form(shape):
            seconds, valid = _seconds(match, _fields(match, [words[i] for i in members]))
            if "." in shape[:3]:  # 31.01.24 is a date, while 31:01:24 is a long time
                valid = valid & (seconds <= 86400)
            hours[members] = np.where(valid, seconds / 3600, np.nan)
    return hours


def has_order(groups: dict[str, list[int]]) -> bool:
    """Whether any shape could be either day-first or month-first."""
    return any((match := date_form(shape)) and "former" in match.re.groupindex for shape in groups)


def parse_dates(words: Sequence[str], groups: dict[str, list[int]], order: str) -> Array:
    """Moments, in UTC where a zone is given; NaT for words that are not dates."""
    moments = np.full(len(words), "NaT", "M8[s]")
    for shape, members in groups.items():
        if match := date_form(shape):
            moments[members] = _moments(match, _fields(match, [words[i] for i in members]), order)
    return moments


def _moments(match: re.Match[str], fields: dict[str, Array], order: str) -> Array:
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
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    seconds, valid = _seconds(match, fields)
    valid = valid & (seconds <= 86400) & (month >= 1) & (month <= 12) & (year >= 1000)
    valid &= days.astype("M8[M]") == months
    if "zone_hour" in fields:
        ahead = 3600 * fields["zone_hour"] + 60 * fields.get("zone_minute", 0)
        seconds = seconds - (ahead if match["side"] == "+" else -ahead)
    return np.where(valid, days + seconds.astype("m8[s]"), np.datetime64("NaT", "s"))

"""Numbers as people write them: 1,234.5 or 1 234,5, $12, 7%, (3.50), −4e-3.

Cells are judged by shape, with every digit as 9, so a million amounts need only a few matches.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from backprop.core.arrays import Array

LONGEST = 100  # characters in a number or a date

_NINES = str.maketrans("012345678", "999999999")
_PLAIN = str.maketrans("−–‒’", "---'")
_MONEY = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩₺₴₪¢]|zł|Kč|kr\.?|Ft|USD|EUR|GBP|PLN|CHF|JPY|CAD|AUD|INR|CZK|SEK)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?:{_MONEY} ?(?P<inner>[-(]?))?"
    r"(?P<digits>[.,]?9[9.,' ]*?)(?<![, '])(?P<power>[eE][-+]?9+)?(?P<after>-)?"
    rf"(?: ?(?:%|{_MONEY}))?(?P<close>\))?"
)
_DIGITS = {
    mark: re.compile(rf"(?:9*|9{{1,3}}([{other}' ])(?:9{{2,3}}\1)*999)(?:[{mark}]9*)?")
    for mark, other in (".,", ",.")
}
_OPEN = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")  # 1,234: either mark could be the decimal one
_MEASURE = re.compile(r"(.*9) ?((?:°|[^\W\d_])[^\d ]{0,9})")
_ROUND = re.compile(r"[.,]\d\d0\D*$")


def normal(words: Sequence[str]) -> list[str]:
    """Cells with plain digits, spaces and signs. One too long to be a value becomes a word."""
    return [
        "long" if len(word) > LONGEST else word if word.isascii() else _ascii_like(word)
        for word in words
    ]


def _ascii_like(word: str) -> str:
    # NFKC would turn 10² into 102 and 1½ into 11⁄2.
    if any(unicodedata.category(character) == "No" for character in word):
        return word
    return unicodedata.normalize("NFKC", word).translate(_PLAIN)


def shape_of(word: str) -> str:
    return word.translate(_NINES)


def by_shape(words: Sequence[str]) -> dict[str, list[int]]:
    shapes = shape_of("\0".join(words)).split("\0") if words else []
    groups: dict[str, list[int]] = {}
    for index, shape in enumerate(shapes):
        groups.setdefault(shape, []).append(index)
    return groups


@lru_cache(maxsize=4096)
def form(shape: str) -> tuple[str, slice, float]:
    """The decimal marks under which a shape is a number, where its digits are, and its sign."""
    match = _NUMBER.fullmatch(shape)
    if not match or bool(match["open"] or match["inner"] == "(") != bool(match["close"]):
        return "", slice(0), 0.0
    marks = "".join(mark for mark in ".," if _DIGITS[mark].fullmatch(match["digits"]))
    digits = slice(match.start("digits"), max(match.end("digits"), match.end("power")))
    negative = match["close"] or "-" in (match["sign"], match["inner"], match["after"])
    return marks, digits, -1.0 if negative else 1.0


def unit_of(shapes: Iterable[str]) -> str:
    """The unit that follows the number in every one of these shapes, as in 12 kg; else ""."""
    units = set()
    for shape in shapes:
        match = _MEASURE.fullmatch(shape)
        if not match or not form(match[1])[0] or form(shape)[0]:
            return ""
        units.add(match[2])
    return units.pop() if len(units) == 1 else ""


def is_open(word: str) -> bool:
    """Whether this is a different number under each decimal mark."""
    return _OPEN.fullmatch(word) is not None


def votes(words: Sequence[str], groups: dict[str, list[int]]) -> dict[str, int]:
    """How many words are numbers under one decimal mark only, for each mark."""
    count = {".": 0, ",": 0}
    for shape, members in groups.items():
        marks = form(shape)[0]
        if len(marks) == 1:
            count[marks] += len(members)
        elif marks and is_open(shape):  # 0,123 is no group of thousands
            count["," if "," in shape else "."] += sum(not is_open(words[i]) for i in members)
    return count


def implied_mark(words: Sequence[str]) -> str | None:
    """The decimal mark of a column of 1,234 and the like, if the way it is written shows it."""
    marked = [word for word in words if is_open(word)]
    used, other = ",." if "," in marked[0] else ".,"
    bare = [word for word in words if word.isdigit()]
    if any(word.lstrip("-(").startswith(("$", "£")) for word in marked):
        return "."
    if any(len(word) > 3 for word in bare):
        return used
    # A writer that pads 12,5 to 12,500 would not leave 987 bare.
    if any(int(word) for word in bare if word.isascii()) and any(map(_ROUND.search, marked)):
        return other
    return None


def parse(words: Sequence[str], groups: dict[str, list[int]], mark: str) -> Array:
    """The words' values under a decimal mark; NaN for those that are not finite numbers."""
    values = np.full(len(words), np.nan)
    plain = str.maketrans(mark, ".", "' " + ("," if mark == "." else "."))
    for shape, members in groups.items():
        marks, digits, sign = form(shape)
        if mark in marks:
            joined = "\0".join([words[index][digits] for index in members]).translate(plain)
            values[members] = sign * np.array(list(map(float, joined.split("\0"))))
    values[np.isinf(values)] = np.nan
    return values

"""Text cells as categories: which mean "no value", and which are one word in two spellings."""

import re
from collections.abc import Mapping
from typing import Any

from backprop.tables.table import fold, shown

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "-", "--", "–", "—", "."}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "(null)"}
)


def habits(words: list[str], counts: list[int]) -> dict[str, Any]:
    """The ways in which a column departs from the usual, judged from all of it."""
    found: dict[str, Any] = {}
    short: dict[str, int] = {}
    for word, count in zip(words, counts, strict=True):
        if len(word) <= 4:
            short[word] = short.get(word, 0) + count
    if real := _real_marks(words, short):
        found["categories"] = real
    # Three letters or more, each common in both cases, are an alphabet and not slips of the pen.
    pairs = [
        (count, short.get(w.upper(), 0))
        for w, count in short.items()
        if len(w) == 1 and w.islower()
    ]
    if sum(4 * min(pair) >= max(pair) for pair in pairs) >= 3:
        found["cased"] = True
    return found


def _real_marks(words: list[str], short: Mapping[str, int]) -> list[str]:
    """The marks that are categories here: NA among EU and AS, Na among K and Ca, - beside +."""
    real = ["-", "--"] if "+" in short else []
    for mark, pattern in (("NA", "[A-Z][A-Z]"), ("Na", "[A-Z][a-z]?")):
        if mark in short:
            others = {word for word in words if word.lower() not in MISSING}
            alike = sum(bool(re.fullmatch(pattern, word)) for word in others)
            if alike >= 2 and 2 * alike > len(others):
                real.append(mark)
    return real


def grouped(
    words: list[str], counts: list[int], missing: frozenset[str], habits: Mapping[str, Any]
) -> tuple[list[int], tuple[str, ...], list[str]]:
    """Each word's code or -1, each code's commonest spelling, and the spellings that were joined."""
    real = habits.get("categories", ())
    keys: list[str | None] = []
    for word in words:
        key = fold(word)
        absent = key in missing or (word.lower() in MISSING and word not in real)
        keys.append(None if absent else word if len(word) == 1 and "cased" in habits else key)
    known = set(keys)
    places: dict[str, int] = {}
    codes = []
    for found in keys:
        if found and found[-1] == "." and found[:-1] in known:
            found = found[:-1]
        codes.append(-1 if found is None else places.setdefault(found, len(places)))
    kept = tuple(word for word, code in zip(words, codes, strict=True) if code >= 0)
    if len(kept) == len(places):
        return codes, kept, []
    spellings: list[dict[str, int]] = [{} for _ in places]
    for word, code, count in zip(words, codes, counts, strict=True):
        if code >= 0:
            spellings[code][word] = spellings[code].get(word, 0) + count
    merged = [
        " and ".join(map(shown, list(ways)[:3])) + " are one" for ways in spellings if len(ways) > 1
    ]
    return codes, tuple(max(ways, key=ways.__getitem__) for ways in spellings), merged

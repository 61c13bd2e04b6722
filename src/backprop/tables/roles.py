"""What each column of a table is for: a target, an input, the rows' weights, or nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from backprop.errors import DataError, SettingError, TooBigError
from backprop.settings import Settings
from backprop.tables.encoding import MOST_CATEGORIES
from backprop.tables.splitting import twins
from backprop.tables.table import Column, Table, listed, positions

FEW = 20  # whole numbers with no more distinct values than this are classes
MOST_CLASSES = 5000
_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index)|^(id[\W_].*|lp\.?|nr\.?|no\.?|#|row|unnamed.*))$|[a-z]I[Dd]$"
)
_CODE = re.compile(
    r"(?i:(^|[\W_])(id|zip|plz|(zip|post|postal)?(?<!\bof.)(?<!_of.)code))$|[a-z](I[Dd]|Code)$"
)
_CLASS = re.compile(r"(?i)(^|[\W_])(class|category|label)$")


@dataclass(frozen=True, eq=False)
class Roles:
    targets: list[Column]
    inputs: list[Column]
    weight: Column | None
    aside: dict[str, str]  # the reason for each column that is left out unasked


def named(table: Table, references: Iterable[str] | None) -> list[Column]:
    names = [column.name for column in table.columns]
    return [table.columns[at] for at in positions(references or (), names, table.source)]


def with_codes_as_text(table: Table, settings: Settings) -> Table:
    """A zip code or a store's id is written in digits, but its size says nothing."""
    spared = [*_targets(table, settings), *named(table, filter(None, [settings.weight]))]
    columns = (
        _as_text(c) if _CODE.search(c.name) and c not in spared and _repeats_codes(c) else c
        for c in table.columns
    )
    return replace(table, columns=tuple(columns))


def _repeats_codes(column: Column) -> bool:
    numbers = np.array([*column.spelling])
    most = min(MOST_CATEGORIES, len(column.values) / 5)
    return 2 < len(numbers) <= most and not (numbers % 1).any()


def _as_text(column: Column) -> Column:
    places = np.searchsorted([*column.spelling], column.values)
    codes = np.where(np.isnan(column.values), -1, places).astype(np.int32)
    return Column(column.name, "text", codes, tuple(column.spelling.values()))


def assign(table: Table, settings: Settings) -> Roles:
    targets = _targets(table, settings)
    weight = table.find(settings.weight) if settings.weight else None
    taken = {column.name for column in (*targets, weight) if column}
    used, ignored = named(table, settings.use), {c.name for c in named(table, settings.ignore)}
    if clash := taken & ({c.name for c in used} | ignored):
        raise SettingError(
            f"{listed(clash)} is the target or the weight, so --use and --ignore cannot name it."
        )
    wanted = {c.name for c in (*used, *named(table, settings.categorical))}
    offered = [c for c in used or table.columns if c.name not in taken and c.name not in ignored]
    reasons = {c.name: _useless(c, table, c.name in wanted, len(offered) == 1) for c in offered}
    aside = {name: reason for name, reason in reasons.items() if reason}
    if len(aside) == len(offered):
        why = listed(f"{name} ({reason})" for name, reason in aside.items())
        raise DataError(
            f"{table.source} has no column to learn from. {f'Set aside: {why}.' * bool(aside)}".strip()
        )
    return Roles(targets, [c for c in offered if c.name not in aside], weight, aside)


def _targets(table: Table, settings: Settings) -> list[Column]:
    if settings.target:
        return named(table, settings.target)
    if table.header and len(table.columns) > 2 and not table.outputs:
        raise SettingError(
            f"Say which column of {table.source} to predict, with --target. "
            f"It has: {listed((column.name for column in table.columns), 60)}."
        )
    return list(table.columns[-(table.outputs or 1) :])


def _useless(column: Column, table: Table, wanted: bool, alone: bool) -> str | None:
    values = column.values
    known = values[values >= 0] if column.kind == "text" else values[values == values]
    if not len(known):
        return "empty"
    if len(known) == len(values) and known.min() == known.max():
        return "constant"
    if wanted or column.kind == "date":
        return None
    if column.kind == "text":
        distinct = len(column.words)
        unique = distinct > max(len(known) / 2, FEW) or distinct == len(known) >= 10
        return "ids or free text" if unique else None
    if alone or len(known) < 10 or (known[:1000] % 1).any():
        return None
    if _ID.search(column.name):  # an export may repeat whole rows, and a few ids
        distinct = len(np.unique(known))
        share = distinct / len(known)
        if share <= 0.95 and distinct > FEW:
            share *= len(table) / len(twins(table.columns)[0])
        return "ids" if share > 0.95 else None
    # A count from elsewhere may be years or degrees.
    counting = (known.min() in (0, 1) or known.min() >= 10_000) and np.ptp(known) == len(known) - 1
    return "ids" if counting and len(np.unique(known)) == len(known) else None


def _names_classes(target: Column) -> bool:
    """Some tools call any target "label", so such a column must also number its classes in turn."""
    if not _repeats_codes(target):
        return False
    in_turn = min(target.spelling) in (0, 1) and max(target.spelling) <= len(target.spelling)
    return bool(_CODE.search(target.name) or (in_turn and _CLASS.search(target.name)))


def is_classification(table: Table, targets: list[Column], task: str | None) -> tuple[bool, str]:
    """Whether the targets are classes, and why."""
    first = targets[0]
    for column in targets:
        if column.kind == "date":
            raise DataError(
                f"The target {column.name} holds dates. Choose numbers or classes with --target."
            )
        if column.kind == "text" and (task == "regress" or len(targets) > 1):
            need = "Several targets must all be" if len(targets) > 1 else "--task regress needs"
            raise DataError(
                f"{need} numbers, but {column.name} holds text such as {column.words[0]!r}."
            )
    if len(targets) > 1:
        values = np.column_stack([column.values for column in targets])
        one_hot = bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())
        if task == "classify" and not one_hot:
            raise DataError(
                "Several targets are classes only if each row has one 1 among 0s. Use --task regress."
            )
        return (
            (True, "each row has one 1")
            if one_hot and task != "regress"
            else (False, "several numbers")
        )
    if task == "regress":
        return False, "as asked"
    distinct = (
        first.words if first.kind == "text" else np.unique(first.values[~np.isnan(first.values)])
    )
    if first.kind == "number" and not task and len(distinct) > FEW and _names_classes(first):
        return True, "codes, by its name; --task regress overrules"
    if first.kind == "number" and not task:
        few = len(distinct) <= 2 or len(distinct) <= min(FEW, len(table) / 3)
        if not few or np.mod(distinct, 1).any():
            return False, "numbers; --task classify overrules"
    if len(distinct) > MOST_CLASSES:
        raise TooBigError(
            f"The target {first.name} has {len(distinct):,} classes; the limit is {MOST_CLASSES:,}."
        )
    if first.kind == "text" and not task and len(distinct) > max(0.9 * len(table), 50):
        raise DataError(
            f"Nearly every row has its own {first.name}, so there is nothing to learn. "
            "Choose another --target, or insist with --task classify."
        )
    return (
        True,
        "as asked"
        if task
        else "text"
        if first.kind == "text"
        else "few whole numbers; --task regress overrules",
    )

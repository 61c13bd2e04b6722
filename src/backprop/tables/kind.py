"""Tables as a kind of data: from a table and the user's options to a problem."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, SettingError
from backprop.files import log
from backprop.problem import Examples, Problem
from backprop.settings import Settings
from backprop.tables import defaults, encoding, roles, sentinels, splitting
from backprop.tables.codec import TableCodec, Target, classes_of, reading_of
from backprop.tables.reading import read_table
from backprop.tables.roles import Roles
from backprop.tables.table import Table, listed

SPLITTABLE = 40  # distinct rows; a smaller table is learned whole


@dataclass(frozen=True, eq=False)
class Layout:
    """A table's rows and roles, before anything is learned from it."""

    table: Table
    roles: Roles
    codec: TableCodec  # with no encoding yet, and its targets unscaled
    codes: dict[str, tuple[float, ...]]
    truth: Array
    places: Array  # see `splitting`
    pinned: Array
    dated: bool
    whole: bool
    settings: Settings


@dataclass(frozen=True, eq=False)
class TableProblem(Problem):
    codec: TableCodec
    readings: Array = field(kw_only=True)
    truth: Array = field(kw_only=True)
    weights: Array | None = field(kw_only=True)
    splits: "Splits" = field(kw_only=True)
    whole: bool = field(kw_only=True)
    layout: Layout | None = field(default=None, kw_only=True)  # kept only for cross-validation

    def defaults(self, chosen: Settings) -> Settings:
        rows, numbers = len(self.training), len(self.codec.encoding.numbers)
        return defaults.for_table(chosen, rows, numbers, self.codec.labels, self.whole)

    def tailored(self, settings: Settings) -> Self:
        if not self.codec.labels and settings.output_activation not in {None, "linear"}:
            raise SettingError(
                f"{settings.output_activation} outputs are for classes: they cannot reach every number. "
                "Leave out --output-activation."
            )
        ramped = self.codec.encoding.with_ramps(
            self.readings, self.splits.member(0)[0], settings.bins or 0
        )
        return self.coded(replace(self.codec, encoding=ramped))

    def coded(self, codec: TableCodec) -> Self:
        """The same rows, through a codec that makes other inputs from the same readings."""
        twin = replace(self, codec=codec)
        training, validation = twin.member(0)
        return replace(
            twin, training=training, validation=validation, test=twin._part(self.splits.test)
        )

    def _part(self, rows: Array) -> Examples | None:
        everything = Examples(self.codec.deferred(self.readings), self.truth, self.weights)
        return everything[rows] if len(rows) else None

    def member(self, number: int) -> tuple[Examples, Examples | None]:
        training, validation = map(self._part, self.splits.member(number))
        assert training is not None
        return training, validation

    def shares_validation(self) -> bool:
        return not self.splits.rotate

    def folds(self) -> Sequence[Problem]:
        if self.layout is None:
            return ()
        count = self.layout.settings.folds or 0
        numbers = (self.layout.places * count).astype(int)
        if len(np.unique(numbers)) < count:
            raise DataError(
                f"{self.layout.table.source} has too few distinct rows for {count} folds."
            )
        return [problem_of(self.layout, numbers == number) for number in range(count)]


@dataclass(frozen=True, eq=False)
class Splits:
    test: Array
    pool: Array  # the other rows
    places: Array  # theirs, stretched to run from 0 to 1; NaN for a row that is always trained on
    share: float
    rotate: bool  # each network of an ensemble validates on other rows, so together they learn all

    def member(self, number: int) -> tuple[Array, Array]:
        held = (self.places - number * self.share * self.rotate) % 1 < self.share
        return self.pool[~held], self.pool[held]


def prepare(data: Any, settings: Settings) -> Problem:
    if settings.folds and settings.test:
        raise SettingError("--folds scores every row, so --test would be ignored.")
    _check_one_table(data, settings)
    files = [
        os.path.realpath(f) for f in (data, settings.validation) if isinstance(f, str | os.PathLike)
    ]
    if len(set(files)) < len(files):
        raise SettingError(
            "--validation names the training file. Give other rows, or a share such as 0.1."
        )
    layout = lay_out(read_table(data, reading_of(settings)), settings)
    rows = len(layout.table)
    share = 0.0 if settings.folds or layout.whole else defaults.test_share(rows)
    share = share if settings.test is None else settings.test
    problem = problem_of(layout, (layout.places < share) & ~layout.pinned)
    if settings.test and not problem.test:
        raise DataError(
            f"--test {settings.test:g} holds out no row of {layout.table.source}. Give a larger share."
        )
    _tell(layout, problem)
    return replace(problem, layout=layout) if settings.folds else problem


def _check_one_table(data: Any, settings: Settings) -> None:
    """scikit-learn's habit is to give the inputs and the answers apart."""
    shape: tuple[int, ...] = getattr(data, "shape", ())
    pair = isinstance(data, tuple) and len(data) == 2 and getattr(data[0], "ndim", 0) == 2
    if pair or (len(shape) == 2 and len(settings.target or ()) == shape[0] > shape[1]):
        raise SettingError(
            "Give one table with the answers in it, and their column's name as the target. "
            "For X and y apart, use the estimators in backprop.sklearn."
        )


def lay_out(table: Table, settings: Settings) -> Layout:
    table = roles.with_codes_as_text(table, settings)
    codes = {} if "nothing" in (settings.missing or ()) else sentinels.find(table.columns)
    cast = roles.assign(table, settings)
    classify, why = roles.is_classification(table, cast.targets, settings.task)
    kinds = {c.name: "unused" for c in table.columns} | {c.name: c.kind for c in cast.inputs}
    kinds |= {c.name: f"target:{c.kind}" for c in (*cast.targets, cast.weight) if c}
    wanted = tuple(
        Target(c.name, codes=() if classify else codes.get(c.name, ())) for c in cast.targets
    )
    codec = TableCodec(encoding.Encoding(()), wanted, kinds, table.layout, settings.missing or ())
    if classify and len(wanted) > 1:
        codec = replace(codec, labels=codec.names())
    elif classify:
        keys, labels, _ = classes_of(cast.targets[0])
        pairs = sorted(zip(keys, labels, strict=True))
        codec = replace(
            codec, keys=tuple(k for k, _ in pairs), labels=tuple(label for _, label in pairs)
        )
    truth, known = codec.truth(table)
    target, count = listed(codec.names()), int(known.sum())
    if count < 2 or (truth[known] == truth[known][0]).all():
        raise DataError(
            f"The target {target} has one value or class at most, so there is nothing to learn."
        )
    what = f"{len(codec.labels)} classes" if codec.labels else "regression"
    log.info("%s rows. Target %s: %s (%s).", f"{count:,}", target, what, why)
    _tell_codes([*cast.inputs, *([] if classify else cast.targets)], codes)
    if count < len(table):
        log.warning("Left out %s rows with no %s.", f"{len(table) - count:,}", target)
        table, truth = table.take(np.flatnonzero(known)), truth[known]
        cast = replace(roles.assign(table, settings), targets=cast.targets)
    if not classify and "nothing" not in (settings.missing or ()):
        _refuse_outliers(table, codec.names(), truth)

    first, sets = splitting.twins(cast.inputs)
    classes = codec.classes(truth) if classify else None
    dates = splitting.date_order(table.columns)
    if dates:
        places = splitting.by_date(dates, first, sets)
    else:
        places = splitting.stratified(truth[:, 0] if classes is None else classes, first, sets)
    pinned, whole = splitting.pinned(classes, places, sets), len(first) < SPLITTABLE
    return Layout(table, cast, codec, codes, truth, places, pinned, bool(dates), whole, settings)


def problem_of(layout: Layout, tested: Array) -> TableProblem:
    """The encoding is learned from the rows that are neither tested nor validated on."""
    table, settings, truth = layout.table, layout.settings, layout.truth
    pool, given = np.flatnonzero(~tested), settings.validation
    usual = 0.0 if given or layout.whole else defaults.validation_share(len(pool))
    share = given if isinstance(given, float) else usual
    places = layout.places[pool]
    places = np.where(
        layout.pinned[pool], np.nan, np.searchsorted(np.sort(places), places) / len(pool)
    )
    splits = Splits(np.flatnonzero(tested), pool, places, share, not layout.dated)
    rows = splits.member(0)[0]
    if len(rows) < 2:
        raise DataError(
            f"{table.source} has too few rows to hold so many out. Lower --test or --validation."
        )
    codec = replace(layout.codec, encoding=encoding.learn(layout.roles.inputs, rows, layout.codes))
    if not codec.labels:
        moments = zip(
            codec.wanted, np.median(truth[rows], axis=0), truth[rows].std(axis=0), strict=True
        )
        codec = replace(
            codec,
            wanted=tuple(replace(t, centre=float(c), scale=float(s or 1)) for t, c, s in moments),
        )
    readings = codec.encoding.readings({c.name: c for c in layout.roles.inputs}, len(table))
    weights = _weights(layout)
    if isinstance(given, str):
        extra, answers = codec.read(given, settings)
        if codec.labels and len(unseen := answers[codec.classes(answers) < 0]):
            raise DataError(
                f"{given} has labels that are not trained on: {listed(dict.fromkeys(map(str, unseen)))}."
            )
        pool = np.concatenate([pool, len(table) + np.arange(len(extra))])
        places = np.where(pool < len(table), np.nan, 0)
        splits = Splits(splits.test, pool, places, 1, False)
        readings, truth = np.concatenate([readings, extra]), np.concatenate([truth, answers])
        weights = None if weights is None else np.pad(weights, (0, len(extra)), constant_values=1)
    blank = Examples(readings[:0])
    return TableProblem(
        codec,
        blank,
        readings=readings,
        truth=truth,
        weights=weights,
        splits=splits,
        whole=layout.whole,
    ).coded(codec)


def _weights(layout: Layout) -> Array | None:
    column = layout.roles.weight
    if column is None:
        return None
    bad = ~(column.values >= 0) if column.kind == "number" else np.ones(len(column.values), bool)
    if bad.any():
        raise DataError(
            f"{layout.table.source}, line {layout.table.lines[bad.argmax()]}: "
            f"the weight in {column.name} must be a number, 0 or more."
        )
    return column.values


def _tell_codes(columns: Sequence[Any], codes: dict[str, tuple[float, ...]]) -> None:
    for code in sorted({code for marks in codes.values() for code in marks}):
        if names := [c.name for c in columns if code in codes.get(c.name, ()) and code in c.values]:
            log.warning(
                "%g is far from the rest of %s, so it is read as missing (--missing nothing overrules).",
                *(code, listed(names, 8)),
            )


def _refuse_outliers(table: Table, names: Sequence[str], truth: Array) -> None:
    """Squared error lets one slip of the keyboard outweigh the whole table."""
    for name, values in zip(names, truth.T, strict=True):
        distances = np.abs(values - np.median(values))
        worst = distances.argmax()
        if (
            distances[worst] > 10 * np.linalg.norm(np.delete(distances, worst)) > 0
            and len(values) >= SPLITTABLE
        ):
            value = f"{values[worst]:.15g}"
            raise DataError(
                f"{table.source}, line {table.lines[worst]}: the {name} of {value} outweighs all the "
                f"other rows together. Correct it, or add --missing {value} to leave it out or "
                "--missing nothing to keep it."
            )


def _tell(layout: Layout, problem: TableProblem) -> None:
    for kind, title in (("number", "Numbers"), ("text", "Categories"), ("date", "Dates")):
        if names := [column.name for column in layout.roles.inputs if column.kind == kind]:
            log.info("%s: %s.", title, listed(names, 12))
    if gaps := [number.column for number in problem.codec.encoding.numbers if number.flagged]:
        log.info("Missing values, given the median and flagged: %s.", listed(gaps, 12))
    if aside := [f"{name[:20]} ({why})" for name, why in layout.roles.aside.items()]:
        log.info("Set aside: %s.", listed(aside, 12))
    parts = {"train": problem.training, "validate": problem.validation, "test": problem.test}
    if problem.validation or problem.test:
        sizes = ", ".join(f"{len(part):,} to {name}" for name, part in parts.items() if part)
        log.info(
            "Rows: %s%s.", sizes, " (in date order, so the latest are held out)" * layout.dated
        )
    elif layout.whole:
        log.info("Too few distinct rows to split, so the table is learned whole.")


CODEC = TableCodec

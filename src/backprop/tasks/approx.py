"""HSynapse's approximator: a smooth curve through x, y points."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backprop.core.arrays import Array
from backprop.core.rules import RULES
from backprop.errors import DataError, SettingError
from backprop.fitting import WATCHERS, Fitting
from backprop.model import Model
from backprop.problem import Examples, Problem
from backprop.settings import Settings
from backprop.tables import roles
from backprop.tables.codec import TableCodec, Target, reading_of
from backprop.tables.encoding import Encoding, Number
from backprop.tables.reading import read_table
from backprop.tables.table import fold, listed

MOST_POINTS = 100_000

ARTICLE = Settings(
    hidden=(10,),
    activation=("sigmoid",),
    output_activation="sigmoid",
    beta=(2.0,),
    init=1.0,
    rule="momentum",
    epochs=2000,
    shuffle=False,
    seed=0,
)
USUAL = Settings(
    hidden=(10,), activation=("tanh",), output_activation="linear", init=1.0, rule="lm", seed=0
)


@dataclass(frozen=True, eq=False)
class Curve:
    """Call it with x values to get the curve's y."""

    model: Model
    x: Array  # of the points
    y: Array

    def __call__(self, x: Any) -> Array:
        return self.model.codec.decode(self.model.respond(self.inputs(x))).reshape(np.shape(x))

    def inputs(self, x: Any) -> Array:
        """x values as the network is given them."""
        codec = self.model.codec
        assert isinstance(codec, TableCodec)
        (number,) = codec.encoding.numbers
        return (np.reshape(x, (-1, 1)) - number.centre) / number.scale

    @property
    def rmse(self) -> float:
        """At the points."""
        return float(np.sqrt(np.mean((self(self.x) - self.y) ** 2)))

    def line(self, count: int = 400) -> tuple[Array, Array]:
        x = np.linspace(self.x.min(), self.x.max(), count)
        return x, self(x)


class CurveProblem(Problem):
    codec: TableCodec
    scored = False

    def defaults(self, chosen: Settings) -> Settings:
        if chosen.preset:
            by_listing = chosen.rule in {None, "momentum"}
            return replace(ARTICLE, eta=0.9, alpha=0.0) if by_listing else ARTICLE
        if chosen.rule in {None, "lm"}:
            return replace(USUAL, epochs=500)
        epochs = max(min(3000, 3_000_000 // len(self.training)), 30)
        if chosen.rule and RULES[chosen.rule].full_batch:
            return replace(USUAL, epochs=3000)
        return replace(USUAL, epochs=epochs, schedule="cosine", eta=0.02)


def approx(points: Any, **options: Any) -> Curve:
    """Fit a curve to a file, a DataFrame or an (n, 2) array of x, y points. Options are `fit`'s."""
    watchers = {name: options.pop(name) for name in WATCHERS if name in options}
    fitting, x, y = prepare(points, Settings.of(**options))
    return Curve(fitting.run(**watchers), x, y)


def prepare(points: Any, settings: Settings) -> tuple[Fitting, Array, Array]:
    """The fitting, and the points' x and y."""
    if settings.preset not in {None, "hsynapse"}:
        raise SettingError("The only preset for a curve is hsynapse.")
    table = read_table(points, reading_of(settings))
    numbers = [column for column in table.columns if column.kind == "number"]
    by_name = {fold(column.name): column for column in numbers}
    (up,) = roles.named(table, settings.target)[-1:] or [
        by_name.get("y", (numbers or table.columns)[-1])
    ]
    others = [c for c in numbers if c is not up]
    others = (
        roles.named(table, settings.use) or [c for c in others if fold(c.name) == "x"] or others
    )
    if len(others) != 1 or others[0] is up or {up.kind, others[0].kind} != {"number"}:
        held = listed(f"{column.name} ({column.kind})" for column in table.columns)
        raise DataError(
            f"A curve takes two columns of numbers, and {table.source} has: {held}. "
            "Choose x with --use and y with --target."
        )
    (across,) = others
    known = ~np.isnan(across.values + up.values)
    if not known.all():
        raise DataError(
            f"{table.source}, line {table.lines[known.argmin()]}: a point needs both x and y."
        )
    x, y = across.values, up.values
    if not np.ptp(x) or len(x) > MOST_POINTS:
        raise DataError(
            f"A curve takes 2 to {MOST_POINTS:,} points, at more than one x. For more, use train."
        )
    number = Number(across.name, (x.min() + x.max()) / 2, np.ptp(x) / 2, (-1, 1))
    if settings.preset or settings.output_activation not in {None, "linear"}:
        # From 0.1 to 0.9, where a sigmoid can reach it.
        target = Target(
            up.name, y.min() - np.ptp(y) / 8 - 0.5 * (not np.ptp(y)), np.ptp(y) / 0.8 or 1
        )
    else:
        target = Target(up.name, y.mean(), y.std() or 1)
    kinds = {c.name: "unused" for c in table.columns} | {
        across.name: "number",
        up.name: "target:number",
    }
    codec = TableCodec(Encoding((number,), limit=0), (target,), kinds, table.layout)
    examples = Examples(((x - number.centre) / number.scale)[:, None], y[:, None])
    return Fitting(CurveProblem(codec, examples), settings), x, y

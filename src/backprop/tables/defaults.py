"""Settings for a table that need no tuning. They depend on its size and its task, and on nothing else."""

import math
from collections.abc import Sized
from dataclasses import replace

from backprop.core.rules import RULES
from backprop.settings import Settings

SEEN = 400_000  # rows that each network is shown, over all its epochs
FEWEST_UPDATES = 1200
MOST_RAMPS = 400  # over all columns


def test_share(rows: int) -> float:
    return min(0.1, max(1000 / rows, 0.01))


def validation_share(rows: int) -> float:
    return min(0.1, max(500 / rows, 0.005))


def for_table(
    chosen: Settings, rows: int, numbers: int, labels: Sized | None, whole: bool
) -> Settings:
    """A table too small to split is learned `whole`, and fitted closely."""
    settings = for_stream(chosen, labels)
    if chosen.rule not in {None, "adam"}:
        return replace(settings, epochs=min(settings.epochs or 100, max(50 * SEEN // rows, 20)))
    if whole:
        return replace(
            settings, hidden=(32,), eta=0.02, schedule="one-cycle", epochs=500, batch_size="full"
        )
    plain = chosen.hidden is not None or chosen.layers is not None
    most = min(max(FEWEST_UPDATES * 32 // rows, 60), 300)
    batch = min(max(2 ** round(math.log2(rows) / 2), 32), 256)
    classes = len(labels or ())
    lasso = 0.02 if classes < 4 else round(0.06 / classes, 4)  # many classes: rarer gradients
    settings = replace(
        settings,
        eta=0.005 if rows < 5000 else 0.007,
        schedule="one-cycle",
        epochs=min(max(round(SEEN * (1 + plain) / rows), 3), 300 if plain else most),
        batch_size=batch,
        weight_decay=0.03,
        lasso=lasso,
        retention=0.95,
    )
    if plain:
        return settings
    bins = min(rows // 20, 32 if rows < 5000 else 48, MOST_RAMPS // max(numbers, 1))
    return replace(
        settings,
        hidden=None,
        layers="drop0.05-96-96-96" if labels else "96-96-96",
        ensemble=6 if rows < 200_000 else 2,
        bins=bins if bins > 2 else 0,
    )


def for_stream(chosen: Settings, labels: Sized | None) -> Settings:
    """What suits each rule, knowing nothing of how many rows there are."""
    output = "softmax" if labels else "linear"
    usual = Settings(output_activation=output, shuffle=True, seed=0)
    if chosen.rule == "momentum":  # the classic network, one row an update
        classic = replace(usual, hidden=(16,), activation=("sigmoid",), epochs=1000)
        return (
            replace(classic, output_activation="sigmoid") if labels else replace(classic, eta=0.01)
        )
    if chosen.rule == "lm":
        small = replace(usual, hidden=(10,), activation=("tanh",), epochs=200)
        return replace(small, output_activation="sigmoid") if labels else small
    if chosen.rule and RULES[chosen.rule].full_batch:
        return replace(usual, hidden=(32,), activation=("tanh",), epochs=500, eta=0.01)
    return replace(
        usual, hidden=(128, 128), activation=("relu",), rule="adam", eta=0.002, batch_size=32
    )

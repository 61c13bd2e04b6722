"""Settings for a table that need no tuning. They depend on its size and its task, and on nothing else."""

import math
from collections.abc import Sized
from dataclasses import replace

from backprop.settings import Settings


def test_share(rows: int) -> float:
    return min(0.1, 2000 / rows)


def validation_share(rows: int) -> float:
    return min(0.1, 1000 / rows)


def for_table(
    chosen: Settings, rows: int, numbers: int, labels: Sized | None, validated: bool
) -> Settings:
    plain = chosen.hidden is not None or chosen.layers is not None
    return Settings(
        hidden=(128, 128),
        activation=("relu",),
        output_activation="softmax" if labels else "linear",
        rule="adam",
        schedule="one-cycle",
        shuffle=True,
        seed=0,
        epochs=40,
        batch_size=64,
        eta=0.005,
    )

"""`backprop predict`"""

import csv
import sys
from typing import Any

import click

from backprop.cli import options


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@options.window
@options.settings(*options.READING)
def predict(
    model_file: str, data: str, threshold: float | None, margin: float | None, **reading: Any
) -> None:
    """Answer for each pattern in DATA, as CSV.

    A pattern outside the --threshold and --margin window gets an empty prediction.

    \b
      backprop predict letters.npz typed.txt
    """
    from backprop.files import inert
    from backprop.metrics import Window
    from backprop.model import load

    model, window = load(model_file), Window(threshold, margin)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    labels = [inert(label) for label in model.labels or ()]
    for number, outputs in enumerate(model.stream(data, **reading)):
        if number == 0:
            writer.writerow(["prediction", *(f"p_{label}" for label in model.labels or ())])
        answers = [labels[winner] if winner >= 0 else "" for winner in window.winners(outputs)]
        writer.writerows(
            [answer, *row]
            for answer, row in zip(answers, outputs.astype(float).round(6).tolist(), strict=True)
        )
    sys.stdout.flush()

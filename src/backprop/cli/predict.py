"""`backprop predict`"""

import csv
import sys
from typing import Any

import click

from backprop.cli import options
from backprop.settings import READING


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@options.window
@options.settings(*READING)
def predict(
    model_file: str, data: str, threshold: float | None, margin: float | None, **reading: Any
) -> None:
    """Answer for each pattern in DATA, as CSV.

    A table's columns are matched by name. Classes come with their probabilities, and one outside
    the --threshold and --margin window gets an empty prediction.

    \b
      backprop predict model.npz new.csv > answers.csv
      backprop predict letters.npz typed.txt
    """
    import numpy as np

    from backprop.files import inert
    from backprop.metrics import Window
    from backprop.model import load

    options.csv_output()
    model, window = load(model_file), Window(threshold, margin)
    codec, writer = model.codec, csv.writer(sys.stdout, lineterminator="\n")
    options.needs("a model of classes", codec.labels, threshold=threshold, margin=margin)
    labels = np.array([*map(inert, codec.labels or ()), ""], object)
    heads = ["prediction", *(f"p_{label}" for label in codec.labels or ())]
    heads += [f"prediction_{name}" for name in codec.names()[1:]]
    unit_steps = np.outer([0, 1], np.ones(model.network.sizes[-1]))
    for number, part in enumerate(model.parts(data, **reading)):
        outputs = model.respond(part.x)
        if codec.labels:
            columns = [labels[window.winners(outputs)], *outputs.T.astype(float).round(6)]
        else:
            values, units = (codec.decode(y).reshape(len(y), -1).T for y in (outputs, unit_steps))
            digits = 7 - np.log10(np.ptp(units, axis=1)).astype(int)  # the rest is rounding noise
            columns = [column.round(n) for column, n in zip(values, digits, strict=True)]
        if part.names is not None:
            columns.append(np.array([*map(inert, part.names.tolist())]))
        if number == 0:
            writer.writerow(heads + ["file"] * (part.names is not None))
        writer.writerows(zip(*(column.tolist() for column in columns), strict=True))
    sys.stdout.flush()

"""Training speed beside FANN, scikit-learn, PyTorch and JAX."""

from dataclasses import replace

import trainers
from timing import apart, report
from trainers import Case

ARTICLE = {"rule": "momentum", "activation": "sigmoid"}
HEADLINE = {
    "35-10-26, one update": Case(35, "10", 26, 26, 1, 5000, **ARTICLE),
    "16-32-10, batch 32": Case(16, "32", 10, 16_000, 32, 10),
    "16-100-10, batch 200": Case(16, "100", 10, 16_000, 200, 10),
    "784-100-10, batch 200": Case(784, "100", 10, 60_000, 200, 3),
    "784-256-128-10, batch 128": Case(784, "256-128", 10, 60_000, 128, 2),
    "digit network, batch 128": Case((1, 29, 29), "conv6k5s2-conv50k5s2-100", 10, 60_000, 128, 1),
}
UNTUNED = {
    "2-3-2, one update": Case(2, "3", 2, 100, 1, 2000, **ARTICLE),
    "256-61-45, one update": Case(256, "61", 45, 500, 1, 40, **ARTICLE),
    "37-53-29-11-7 tanh, batch 17": Case(37, "53-29-11", 7, 10_000, 17, 5, activation="tanh"),
    "20-64-3, batch 1, Adam": Case(20, "64", 3, 5000, 1, 10),
    "30-64-64-5, full batch": Case(30, "64-64", 5, 20_000, 20_000, 20),
    "50-128-300, batch 64": Case(50, "128", 300, 20_000, 64, 3),
    "5000-64-2, batch 32": Case(5000, "64", 2, 4000, 32, 3),
    "512-1024-1024-10, batch 512": Case(512, "1024-1024", 10, 10_240, 512, 1),
    "colour 32x32, two 3x3 convolutions, pooling": Case(
        (3, 32, 32), "conv16k3p1-pool2-conv32k3p1-pool2-64", 10, 6400, 64, 1
    ),
}


def compare(name, case):
    """Each time is for an epoch, or for one update of the article's rule.

    A slow contender runs fewer epochs. Each peer is tried in the ways that may suit it best.
    """
    classic, dense = case.rule == "momentum", isinstance(case.inputs, int)

    def time(trainer, part=case, **options):
        seconds = apart(trainer, part, **options)
        return seconds and seconds / part.epochs / part.rows * (1 if classic else case.rows)

    brief = replace(case, epochs=min(case.epochs, max(4000 * case.batch // case.rows, 1)))
    peers = {"PyTorch": [time(trainers.torch, brief)], "JAX": [time(trainers.jax, scan=dense)]}
    if dense:
        peers["PyTorch"].append(time(trainers.torch, brief, threads=1))
        peers["scikit-learn"] = [time(trainers.sklearn, brief, threads=n) for n in (1, None)]
    else:
        peers["PyTorch"].append(time(trainers.torch, channels_last=True))
        peers["JAX"].append(time(trainers.jax, replace(case, rows=20 * case.batch)))
    if classic:
        peers["FANN"] = [time(trainers.fann, build=build) for build in ("float", "double")]
    report(name, time(trainers.backprop), peers)
    if dense and name in HEADLINE:
        report("the same, NumPy alone", time(trainers.backprop, brief, engine="numpy"), peers)


def headline(arguments, cases=HEADLINE):
    for name, case in cases.items():
        if arguments.only in name:
            compare(name, case)


def untuned(arguments):
    headline(arguments, UNTUNED)

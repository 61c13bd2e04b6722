"""Whole commands, start-up included, and the races to a target error."""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

import numpy as np
import trainers
from fann import Fann
from timing import BACKPROP, apart, best, command, report

import backprop as bp


def start_up(arguments):
    python = sys.executable, "-c"
    for words, peer in (
        ("--help", "import numpy, click"),
        ("train --hidden 10 --eta 0.2 --alpha 0.6", "import sklearn.neural_network"),
        ("morph B H", "import sklearn.neural_network"),
    ):
        ours, theirs = (
            best(command(*BACKPROP, *words.split()), least=10),
            best(command(*python, peer), least=10),
        )
        report(f"`backprop {words}`", ours, {f"`{peer}`": [theirs]})


def _fann_run(hidden, seed, build):
    return (
        Fann([35, hidden, 26], *bp.letters.patterns(), build=build, seed=seed)
        .incremental(0.2, 0.6)
        .train(5000, 0.01)[0]
    )


def _sklearn_run(hidden, epochs):
    trainers.sklearn(trainers.Case(35, str(hidden), 26, 26, 1, epochs, "momentum", "sigmoid"))()
    return epochs


def _per_update(function, tasks):
    """Two processes. They are forked with their libraries loaded, so the peer pays no start-up."""
    began = time.perf_counter()
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        epochs = sum(pool.map(function, *zip(*tasks, strict=True)))
    return (time.perf_counter() - began) / epochs / 26


def sweep(arguments):
    import sklearn.neural_network  # noqa: F401

    def ours(*words):
        began = time.perf_counter()
        runs = json.loads(
            command(*BACKPROP, "sweep", "--hidden", "4..13", "--jobs", 2, "--json", *words)().stdout
        )["runs"]
        return (time.perf_counter() - began) / sum(run["epochs"] for run in runs) / 26

    grid = [(hidden, seed) for seed in range(20) for hidden in range(4, 14)]
    fann = [
        _per_update(_fann_run, [(*task, build) for task in grid]) for build in ("float", "double")
    ]
    report(
        "sweep of 200 runs, an update", min(ours("--seeds", 20) for _ in range(3)), {"FANN": fann}
    )
    theirs = _per_update(_sklearn_run, [(hidden, 1000) for hidden in range(4, 14)])
    report(
        "sweep of 20 runs, NumPy alone",
        ours("--seeds", 2, "--engine", "numpy"),
        {"scikit-learn": [theirs]},
    )


def _race(contender, seed):
    x, t = bp.letters.patterns()
    if contender == "backprop":
        net = bp.Network([35, 10, 26], init=0.1, seed=seed)
        began = time.perf_counter()
        won = bp.train(
            net, x, t, rule="rprop", loss="cross-entropy", epochs=5000, target_error=0.01
        ).converged
    else:
        net = Fann([35, 10, 26], x, t, build=contender, init=0.1, seed=seed)
        began = time.perf_counter()
        won = net.train(5000, 0.01)[1] < 0.01
    return time.perf_counter() - began if won else np.inf


def rprop(arguments):
    times = {
        c: [min(_race(c, seed) for _ in range(3)) for seed in range(20)]
        for c in ("backprop", "float", "double")
    }
    ours = times.pop("backprop")
    report(
        f"RPROP to ERMS 0.01 ({np.isfinite(ours).sum()}/20 got there), median",
        median(ours),
        {"FANN": [*map(median, times.values())]},
    )


def _estimator(ours, rows):
    import warnings

    from sklearn.neural_network import MLPClassifier as Theirs

    from backprop.sklearn import MLPClassifier

    warnings.simplefilter("ignore")
    x, t = trainers.Case(23, "70", 6, rows, 200, 20).data()
    if ours:
        model = MLPClassifier(hidden=70, epochs=20, batch_size=200, validation=0)
    else:
        model = Theirs([70], max_iter=20, n_iter_no_change=99)
    return lambda: model.fit(x, t.argmax(axis=1))


def estimator(arguments):
    for rows in (500, 50_000):
        theirs = [apart(_estimator, False, rows, threads=n) for n in (1, None)]
        report(
            f"`MLPClassifier.fit`, {rows:,} rows, 20 epochs",
            apart(_estimator, True, rows),
            {"scikit-learn": theirs},
        )

"""A model from a table in one command: its error and its time, beside scikit-learn's."""

import io
import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BACKPROP, command

SCRIPT = Path(__file__).with_name("sklearn_script.py")
TABLES = {
    "penguins.csv": ("species", "classify"),
    "titanic.csv": ("Survived", "classify"),
    "winequality-red.csv": ("quality", "regress"),
    "auto-mpg.csv": ("mpg", "regress"),
    "concrete.csv": ("strength", "regress"),
    "california-housing.csv": ("median_house_value", "regress"),
    "letter-recognition.data": ("Letter", "classify"),
    "adult-train.csv": ("c14", "classify"),
}


def public(folder):
    for name, (target, task) in TABLES.items():
        names = [f"c{n}" for n in range(15)] if "adult" in name else None
        how = {"sep": ";" if "wine" in name else ",", "na_values": "?", "skipinitialspace": True}
        yield name, pd.read_csv(folder / "tables" / name, names=names, **how), target, task


def others(folder):
    """Tables that no default was tuned on."""
    from sklearn import datasets

    for name in ("breast_cancer", "digits", "wine", "diabetes"):
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        yield name, frame, "target", "regress" if name == "diabetes" else "classify"
    for name, inputs in (("thyroid", 21), ("robot", 48)):
        files = (folder / "fann" / f"{name}.{part}" for part in ("train", "test"))
        rows = np.concatenate(
            [np.array(f.read_text().split()[3:], float).reshape(-1, inputs + 3) for f in files]
        )
        y = rows[:, inputs:].argmax(axis=1) if name == "thyroid" else rows[:, inputs]
        frame = pd.DataFrame(rows[:, :inputs]).add_prefix("x").assign(y=y)
        yield name, frame, "y", "classify" if name == "thyroid" else "regress"


def contest(frame, target, task, seed, work):
    """Each contender's error on a random quarter, and the seconds that its command took."""
    order = np.random.default_rng(seed).permutation(len(frame))
    frame.iloc[order[: len(frame) // 4]].to_csv(test := work / "test.csv", index=False)
    frame.iloc[order[len(frame) // 4 :]].to_csv(train := work / "train.csv", index=False)
    x, model = pd.read_csv(test), work / "model"
    truth = x.pop(target).to_numpy()
    for peer in ("backprop", "mlp", "boosting"):
        began = time.perf_counter()
        if peer == "backprop":
            command(
                *BACKPROP,
                "train",
                train,
                "--target",
                target,
                "--task",
                task,
                "-o",
                model,
                "--force",
            )()
            seconds = time.perf_counter() - began
            answers = pd.read_csv(
                io.BytesIO(command(*BACKPROP, "predict", model, test)().stdout)
            ).prediction
        else:
            command(sys.executable, SCRIPT, peer, train, target, task, model)()
            seconds = time.perf_counter() - began
            answers = pickle.loads(model.read_bytes()).predict(x)
        if task == "classify":
            yield max((np.asarray(answers) != truth).sum(), 1) / len(truth), seconds
        else:
            yield np.sqrt(np.mean((answers - truth) ** 2)), seconds


def compare(tables):
    print("| table | our error | MLP's | boosting's | our seconds | MLP's |")
    results = []
    with tempfile.TemporaryDirectory() as work:
        for name, *table in tables:
            results.append(
                np.mean([list(contest(*table, seed, Path(work))) for seed in range(3)], axis=0)
            )
            cells = [f"{v:.4g}" for v in results[-1][:, 0]] + [
                f"{v:.2f}" for v in results[-1][:2, 1]
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    errors, seconds = np.transpose(results)
    mlp, boosting = np.exp(np.log(errors[0] / errors[1:]).mean(axis=1))
    print(f"Error: {mlp:.3f} of the MLP's, {boosting:.3f} of boosting's.")
    print(f"Time: {seconds[0].sum() / seconds[1].sum():.2f} of the MLP's.")


def tables(arguments):
    compare(public(arguments.data))


def other_tables(arguments):
    compare(others(arguments.data))

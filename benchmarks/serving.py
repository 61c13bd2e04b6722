"""Predicting, loading and reading, beside onnxruntime and pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BACKPROP, apart, report

import backprop as bp
from backprop.core import spec


def _model(name, folder):
    if name == "table":
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 12))).add_prefix("x")
        model = bp.fit(frame.assign(y=frame.x0 > frame.x1), target="y", epochs=1)
    else:
        inputs, layers = {
            "letters": (35, "10-26"),
            "dense": (784, "256-128-10"),
            "digits": ((1, 29, 29), "conv6k5s2-conv50k5s2-100-10"),
        }[name]
        model = bp.Model(bp.Network([inputs, *spec.parse(layers)], dtype="float32"))
    model.save(folder / "m.npz", resumable=False)
    bp.export(model, folder / "m.onnx")
    return 12 if name == "table" else model.network.sizes[0]


def _predict(ours, folder, width, rows, threads=0):
    x = np.random.default_rng(1).random((rows or 1, width), np.float32)
    if ours:
        model = bp.load(folder / "m.npz")
        return (lambda: model.predict(x)) if rows else lambda: bp.load(folder / "m.npz")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "m.onnx", options)
    inputs = session.get_inputs()
    parts = [x] if len(inputs) == 1 else x.T
    feed = {
        one.name: part.reshape(-1, *one.shape[1:]).astype(
            float if "double" in one.type else np.float32
        )
        for one, part in zip(inputs, parts, strict=True)
    }
    return (
        (lambda: session.run(None, feed))
        if rows
        else lambda: onnxruntime.InferenceSession(folder / "m.onnx", options)
    )


def predicting(arguments):
    for name in ("letters", "dense", "digits", "table"):
        with tempfile.TemporaryDirectory() as work:
            width = _model(name, Path(work))
            for rows, what in ((1, "predict 1 row"), (20_000, "predict 20,000 rows"), (0, "load")):
                case = Path(work), width, rows
                theirs = [apart(_predict, False, *case, n) for n in (1, 0)]
                report(
                    f"{what}, {name} model", apart(_predict, True, *case), {"onnxruntime": theirs}
                )


def _read(ours, path):
    from backprop.tables.reading import read_table

    return lambda: (read_table if ours else pd.read_csv)(path)


def _write(path, rows, columns, mixed=False):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")
    frame["y"] = (frame.x0 * frame.x1 + frame.x2).round(4)
    for name in frame.columns[3 : columns // 2] if mixed else ():
        frame[name] = random.choice(["north", "south", "east", "west"], rows)
    frame.to_csv(path, index=False)


def _peak(*words):
    """Seconds and megabytes of a command, measured by a small parent of its own."""
    script = (
        "import resource, subprocess, sys, time; began = time.time();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(time.time() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)"
    )
    return map(
        float, subprocess.check_output([sys.executable, "-c", script, *map(str, words)]).split()
    )


def reading(arguments):
    with tempfile.TemporaryDirectory() as work:
        path, model = Path(work, "t.csv"), Path(work, "m.npz")
        for shape in ((100_000, 20), (1_000_000, 20), (1_000_000, 20, True), (1000, 5000)):
            _write(path, *shape)
            name = f"{shape[0]:,} x {shape[1]:,}" + ", partly text" * (len(shape) > 2)
            report(
                f"read a CSV of {name}",
                apart(_read, True, path),
                {"pandas": [apart(_read, False, path)]},
            )
            for words in (
                ("train", path, "--target", "y", "-o", model, "--force"),
                ("predict", model, path),
            ):
                print(
                    "  `{}` on it: {:.1f} s, {:.0f} MB".format(words[0], *_peak(*BACKPROP, *words)),
                    flush=True,
                )

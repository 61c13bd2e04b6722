"""Models to export, and ways to run the files: in onnxruntime, and through a C compiler."""

import json
import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest

import backprop as bp
from backprop.exporting.columns import Columns
from backprop.images.codec import ImageCodec

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wshadow", "-Wdouble-promotion"]
QUICK = {"epochs": 3, "engine": "numpy"}
HOSTILE = [
    '*/ int broken; /*/ "',
    "back\\",
    "what??/",
    "new\n#error line",
    "żółć 猫 1",
    "$OUTPUTS $predict %s",
    "right\u202eleft",
]


def table(rows=240, seed=0):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    frame = pd.DataFrame(
        {
            "colour": random.choice(np.array(["Red", "dark blue", "ZIELEŃ", None]), rows),
            "offset": 1e9 + 0.01 * a,
            "when": np.datetime64("2021-01-01", "s") + random.integers(0, 10**8, rows),
            "gappy": np.where(random.random(rows) < 0.1, np.nan, b),
            "coded": np.where(random.random(rows) < 0.1, -200, 5 + c.round(2)),
            "marked": np.where(random.random(rows) < 0.1, 7.5, random.normal(7, 1, rows)),
            "shape": random.choice(["round", "flat"], rows),
        }
    )
    return frame.assign(y=1e9 + a + b, z=b * c, kind=np.array(["low", "high"])[1 * (a + b > 0)])


def new_rows():
    frame = table(40, 1)
    frame.loc[0, "colour"], frame.loc[1, "colour"], frame.loc[2, "shape"] = "pink", "RED", None
    frame.loc[3, "offset"], frame.loc[4, "when"], frame.loc[5, "gappy"] = np.nan, pd.NaT, 1e30
    return frame


def _fitted(**options):
    return bp.fit(table(), **QUICK | options), new_rows()


def _hostile():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name.replace("\n", " "): random.normal(size=90) for name in HOSTILE})
    frame["/* words"], frame["label"] = random.choice(HOSTILE, (2, 90))
    return bp.fit(frame, target="label", categorical="/* words", hidden=4, **QUICK), frame


def _curve():
    x = 1e9 + np.linspace(0, 6, 30)
    model = bp.approx(pd.DataFrame({"x": x, "y": np.sin(x)}), epochs=20).model
    return model, pd.DataFrame({"x": x + 0.1})


def _numbered():
    frame = table()[["gappy", "coded"]].assign(grade=np.arange(240) % 3 * 5)
    return bp.fit(frame, target="grade", hidden=6, **QUICK), new_rows()


def _cased():
    frame = pd.DataFrame({"letter": [*"aAbBcCd"] * 9, "yes": [True, False, True] * 21})
    return bp.fit(frame, hidden=4, **QUICK), pd.DataFrame({"letter": [*"aABbdDe"]})


def _unlike_networks():
    networks = [
        bp.Network([3, 5, bp.Dropout(0.5), 2], "tanh", [2, 0.5], init=1, bias=[False, True]),
        bp.Network([3, 2], "softmax", 3, init=1, dtype="float32"),
    ]
    return bp.Model(networks), np.random.default_rng(0).normal(size=(20, 3))


def pictures(layers, **fields):
    codec = ImageCodec(("a", "b", "c"), (7, 6), **fields)
    network = bp.Network([codec.picture(), *layers, 3], "tanh", init=0.3, dtype="float32")
    shape = (20, 6, 7, *[3] * (codec.channels > 1))
    return bp.Model([network], codec), np.random.default_rng(0).integers(0, 256, shape, np.uint8)


MAKERS = {
    "classes": lambda: _fitted(
        target="kind", ignore=("y", "z"), hidden="8x6", bins=4, ensemble=2, dropout=0.1, missing=7.5
    ),
    "targets": lambda: _fitted(target=("y", "z"), use=("offset", "coded"), hidden=5, bins=3),
    "floats": lambda: _fitted(target="z", use=("gappy", "coded"), hidden="9x9", bins=5),
    "words": lambda: _fitted(target="z", use=("shape", "colour"), rule="momentum", bias=False),
    "numbered": _numbered,
    "cased": _cased,
    "hostile": _hostile,
    "curve": _curve,
    "glyphs": lambda: (bp.fit(rule="rprop", epochs=20, engine="numpy"), bp.letters.patterns()[0]),
    "arrays": _unlike_networks,
    "grey": lambda: pictures([4], invert=True, padding=1, threshold=128, offset=-0.5),
    "colour": lambda: pictures([4], channels=3, invert=True, scale=2 / 255, offset=-1),
}


@cache
def case(name):
    """A model, and new data for it."""
    return MAKERS[name]()


def seconds(frame):
    dates = frame.select_dtypes("datetime")
    return frame.assign(**{n: (dates[n] - pd.Timestamp(0)).dt.total_seconds() for n in dates})


def assert_agrees(model, data, values, labels=None):
    """To within float32's rounding of the networks' own outputs, whatever the user's units."""
    if model.labels:
        np.testing.assert_allclose(values, model.outputs(data), atol=1e-5)
        assert list(labels) == model.predict(data).tolist()
    else:
        wanted = model.predict(data)
        scales = [target.scale for target in getattr(model.codec, "wanted", ())] or 1
        misses = (np.reshape(values, (len(wanted), -1)) - wanted.reshape(len(wanted), -1)) / scales
        assert np.abs(misses).max() < 1e-5


def through_onnx(path, data):
    """The outputs by name. A table is fed by the file's own metadata alone."""
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    feed = {}
    for one in session.get_inputs():
        if one.name == "numbers":
            feed[one.name] = seconds(data)[about["numbers"]].to_numpy(float)
        elif one.name == "categories":
            feed[one.name] = data[about["categories"]].fillna("").to_numpy(object)
        else:
            feed[one.name] = np.asarray(data, "f4" if one.type == "tensor(float)" else None)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def tool(name, *arguments, **more):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, **more)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def through_c(folder, cases, *flags, compiler="gcc"):
    """Run several headers in one program. Each name gives its self-test, outputs and labels."""
    lines = ["#include <stdio.h>", *(f'#include "{name}.h"' for name in [*cases, *cases])]
    lines.append("int main(void) {")
    for name, (model, data) in cases.items():
        if not (folder / f"{name}.h").exists():
            bp.export(model, folder / f"{name}.h")
        rows = [[_cell(name, *cell) for cell in enumerate(row)] for row in _rows(model, data)]
        label = f'for (const char *c = {name}_label(best); *c; c++) printf("%02x", *c & 255);'
        lines.append(f"""{{
            const {name}_input rows[][{name.upper()}_INPUTS] = {{
                {", ".join("{" + ", ".join(row) + "}" for row in rows)} }};
            printf("{name} %d\\n", {name}_self_test());
            for (int row = 0; row < {len(rows)}; row++) {{
                {name}_output output[{name.upper()}_OUTPUTS];
                int best = {name}_predict(rows[row], output);
                printf("{name} x");
                {label if model.labels else "(void)best;"}
                for (int n = 0; n < {name.upper()}_OUTPUTS; n++) printf(" %.17g", (double)output[n]);
                puts("");
            }} }}""")
    (folder / "main.c").write_text("\n".join([*lines, "}\n"]))
    tool(compiler, *STRICT, *flags, "main.c", "-o", "main", "-lm", cwd=folder)
    printed = [line.split() for line in tool(str(folder / "main")).decode().splitlines()]
    results = {}
    for name in cases:
        (passed,), *rows = (words[1:] for words in printed if words[0] == name)
        labels = [bytes.fromhex(row[0][1:]).decode() for row in rows]
        results[name] = passed == "1", np.array([row[1:] for row in rows], float), labels
    return results


def _rows(model, data):
    if isinstance(data, pd.DataFrame):
        return seconds(data)[Columns(model.codec).names("number", "date", "text")].to_numpy(object)
    return data.reshape(len(data), -1)


def _cell(name, place, value):
    if isinstance(value, str):
        text = "".join(f"\\{byte:03o}" for byte in value.encode())
        return f'{name}_category({place}, "{text}")'
    return f"({name}_input){'NAN' if pd.isna(value) else float(value)}"

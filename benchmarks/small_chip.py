"""The best regression model that fits 8 KB of flash, against scikit-learn's MLP.

python small_chip.py concrete.csv strength

A random quarter is held out, three times. The sweep sees only the other rows, and our score is
that of the C header, compiled by gcc. Flash is that of a program linked by arm-none-eabi-gcc.
"""

import logging
import subprocess
import sys
import tempfile
import warnings
from ctypes import CDLL
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn_script import pipeline

import backprop as bp

LIMIT = 8192
CHIP = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os --specs=nano.specs"
PROGRAM = """#include "m.h"
int start(const m_input *input, m_output *output) { m_predict(input, output); return m_self_test(); }
"""


def shell(line, folder):
    return subprocess.run(line.split(), cwd=folder, check=True, capture_output=True).stdout


def through_c(model, x):
    """The header's answers, and its reported and linked bytes of flash."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exported = bp.export(model, folder / "m.h")
        (folder / "m.c").write_text(PROGRAM)
        link = "-nostartfiles -Wl,--gc-sections,-e,start -lm"
        shell(f"arm-none-eabi-gcc {CHIP} m.c {link} -o m.elf", folder)
        flash = sum(map(int, shell("arm-none-eabi-size m.elf", folder).split()[6:8]))
        shell("gcc -O2 -shared -fPIC m.c -lm -o m.so", folder)
        start = CDLL(str(folder / "m.so")).start
        dtype = "f4" if exported.inputs["input"].startswith("float") else "f8"
        rows, answers = np.ascontiguousarray(x, dtype), np.zeros((len(x), 1), dtype)
        assert all(start(row.ctypes, y.ctypes) for row, y in zip(rows, answers, strict=True))
        return answers[:, 0], exported.footprint.flash, flash


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    table, target = pd.read_csv(sys.argv[1]), sys.argv[2]
    for split in range(3):
        test = table.sample(frac=0.25, random_state=split)
        train = table.drop(test.index)
        x, new = train.drop(columns=target), test.drop(columns=target)
        theirs = pipeline("mlp", x, False).fit(x, train[target]).predict(new)
        winner = bp.sweep(train, target=target, max_bytes=LIMIT, seeds=3, jobs=1).winner
        settings = replace(winner.chosen, seed=winner.typical().seed)
        ours, reported, linked = through_c(bp.fit(train, **settings.given()), new)
        errors = [np.sqrt(np.mean((y - test[target]) ** 2)) for y in (ours, theirs)]
        print(
            f"{' '.join(settings.arguments())}: RMSE {errors[0]:.2f}, scikit-learn {errors[1]:.2f}; "
            f"flash {linked:,} linked, {reported:,} reported"
        )

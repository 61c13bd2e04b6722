"""The compiled engine. It holds no mathematics of networks: it runs the same plan as NumPy does.

    lanes     arithmetic on SIMD vectors, written through Numba's llvmlite
    kernels   a loop body for each kind of operation, and for each formula
    program   a plan's operations as rows of (kernel, sizes, addresses)
    build     compiles the runner of those rows, and the training loop around it
    native    keeps that machine code on disk, and loads it
    borrowing lends kernels to the NumPy engine's large steps
    engine    lays out a run's plans in memory, and calls it

Sizes and addresses are data, so one compilation serves every network, activation and rule.
"""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np


def can_compile(dtype: np.dtype[Any]) -> bool:
    try:
        if not find_spec("numba") or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
            return False
        from backprop.core.compiled.native import entries

        entries(dtype)
    except ImportError:
        return False
    return True

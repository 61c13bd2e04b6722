"""The machine code: compiled once, kept on disk, and loaded without importing Numba, which
would take longer than most runs do."""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numpy as np
from llvmlite import binding

from backprop.core.compiled.kernels import KERNELS

HERE = Path(__file__).parent
_LOADING = threading.Lock()


class Entries(NamedTuple):
    """Both let other threads run meanwhile."""

    train: Callable[[int], None]  # takes the address of a table of arguments
    runner: Callable[[int, int], None]  # takes the address and length of a table of instructions
    owner: object


def entries(dtype: np.dtype[Any]) -> Entries:
    with _LOADING:
        return _load(dtype)


@cache
def _load(dtype: np.dtype[Any]) -> Entries:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    processor = {
        "cpu": binding.get_host_cpu_name(),
        "features": binding.get_host_cpu_features().flatten(),
    }
    reloc = "static" if target.name.startswith("x86") else "default"
    machine = target.create_target_machine(
        **processor, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
    )
    name = f"train-{dtype}-{_fingerprint(processor)}.bin"
    code = next(filter(None, (_read(folder / name) for folder in _folders())), None)
    if code is None:
        from backprop.core.compiled.build import object_code

        code = object_code(dtype, machine)
        any(_write(folder / name, code) for folder in _folders())
    owner = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    owner.add_object_file(binding.ObjectFileRef.from_data(code))
    owner.finalize_object()
    train = ctypes.CFUNCTYPE(None, ctypes.c_int64)(owner.get_function_address("train"))
    runner = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)(
        owner.get_function_address("runner")
    )
    return Entries(train, runner, owner)


def _fingerprint(processor: object) -> str:
    paths = [*sorted(HERE.glob("*.py")), HERE.parent / "epochs.py", HERE.parent / "formulas.py"]
    sources = [path.read_bytes() for path in paths]
    numba = getattr(find_spec("numba"), "origin", None)
    facts = (list(KERNELS), processor, llvmlite.__version__, numba)
    return hashlib.sha256(b"".join([*sources, repr(facts).encode()])).hexdigest()[:20]


def _folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
        return
    yield HERE / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("backprop")


def _read(path: Path) -> bytes | None:
    """A damaged file would crash the process, so each starts with its hash."""
    with suppress(OSError):
        data = path.read_bytes()
        if data[:32] == hashlib.sha256(data[32:]).digest():
            return data[32:]
    return None


def _write(path: Path, code: bytes) -> bool:
    """Two first runs at once write the same bytes, and a reader who comes between sees a wrong hash."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        return bool(path.write_bytes(hashlib.sha256(code).digest() + code))
    return False

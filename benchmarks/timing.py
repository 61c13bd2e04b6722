"""Timing each contender in a process of its own, so that no library's idle threads slow another."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

BACKPROP = sys.executable, "-m", "backprop"
THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def best(call, seconds=1.0, least=3):
    """The fastest of at least `least` calls, after one to warm up and compile."""
    call()
    times = []
    while len(times) < least or (sum(times) < seconds and len(times) < 5000):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 4 * seconds and len(times) > 1:
            break
    return min(times)


def _measure(prepare, arguments, options):
    return best(prepare(*arguments, **options))


def apart(prepare, *arguments, threads=None, **options):
    """Seconds for the call that `prepare(*arguments, **options)` returns; None if it is not installed."""
    os.environ.update(dict.fromkeys(THREADS if threads else (), str(threads)))
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(_measure, prepare, arguments, options).result()
    except ImportError:
        return None
    finally:
        for name in THREADS if threads else ():
            del os.environ[name]


def command(*words, **options):
    return lambda: subprocess.run(list(map(str, words)), capture_output=True, check=True, **options)


def spelled(seconds):
    scale, unit = next(
        (s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= s or u == "µs"
    )
    return f"{seconds / scale:.3g} {unit}"


def report(name, ours, peers):
    """One line: our time, then each peer's best time and how many times ours that is."""
    found = {peer: min(filter(None, times)) for peer, times in peers.items() if any(times)}
    ratios = (
        f"{peer} {spelled(t)} ({t / ours:.2f}x)"
        for peer, t in sorted(found.items(), key=lambda p: p[1])
    )
    print(
        f"| {name} | {spelled(ours)} | {', '.join(ratios) or 'no peer is installed'} |", flush=True
    )

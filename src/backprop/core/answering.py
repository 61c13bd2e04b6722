"""Passing patterns through a network without learning, a batch at a time."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from backprop.core import threads
from backprop.core.arrays import Array, require_memory
from backprop.core.deferred import Rows
from backprop.core.operations import bind
from backprop.core.passes import Passes

if TYPE_CHECKING:
    from backprop.core.network import Network

SIGNALS = 2**18  # in flight at once: about what a cache holds
THREAD_SIGNALS = 2**20  # that make one more thread worth starting


class Wiring:
    """Buffers for one batch size, and the calls that fill them."""

    def __init__(self, network: "Network", batch: int, compiled: bool) -> None:
        signals = sum(network.sizes)
        require_memory(
            2 * batch * signals * network.dtype.itemsize,
            f"A network of {signals:,} signals",
            "Use fewer neurons or smaller pictures.",
        )
        self.copies: list[tuple[Array, Array]] = []  # of the weights, if it reads its own
        if compiled:
            from backprop.core.compiled.engine import wire

            self.passes, self.calls = wire(network, batch)
            self.copies = [
                (s.w, w) for s, w in zip(self.passes.signals, network.matrices, strict=True)
            ]
        else:
            self.passes = Passes(network.layers, network.shapes, network.matrices, batch)
            self.calls = bind(self.passes.forward())

    @np.errstate(all="ignore")
    def answer(
        self, rows: Rows, starts: Sequence[int], layers: Sequence[int], results: list[Array]
    ) -> None:
        passes = self.passes
        for copy, weights in self.copies:
            copy[...] = weights
        for start in starts:
            passes.x[...] = rows[start : start + passes.batch].T
            for call in self.calls:
                call()
            for result, layer in zip(results, layers, strict=True):
                result[start : start + passes.batch] = passes.signals[layer].y.T


def signals(network: "Network", rows: Rows, layers: Sequence[int], compiled: bool) -> list[Array]:
    count, sizes, width = len(rows), network.sizes[1:], sum(network.sizes)
    results = [np.empty((count, sizes[layer]), network.dtype) for layer in layers]
    if not count:
        return results
    batch = math.ceil(count / math.ceil(count / max(SIGNALS // width, 240 if compiled else 64)))
    # Taking the buffers out while they are in use keeps predicting safe from several threads.
    wirings = network.idle.pop((batch, compiled), None) or [Wiring(network, batch, compiled)]
    starts = (*range(0, count - batch, batch), count - batch)
    useful = min(count * width // THREAD_SIGNALS, len(starts) // 2, 8)
    if useful < 2:
        wirings[0].answer(rows, starts, layers, results)
    else:
        size = min(useful, threads.allowed())
        wirings += (Wiring(network, batch, compiled) for _ in range(size - len(wirings)))
        shares = np.array_split(starts, size)
        with threads.one_blas_thread():
            jobs = [
                partial(w.answer, rows, s.tolist(), layers, results)
                for w, s in zip(wirings, shares, strict=False)
            ]
            threads.Crew(size).do(jobs)
    network.idle = {(batch, compiled): wirings}
    return results

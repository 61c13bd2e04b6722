"""Using several cores for one network."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

_lock = threading.Lock()
_limits: list[Any] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def allowed() -> int:
    """As many as BLAS may use: one inside a sweep, or what OPENBLAS_NUM_THREADS says."""
    return min(cores(), *(library.num_threads for library in _blas().lib_controllers), 2**10)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted when the last thread that wants it leaves."""
    with _lock:
        _limits.append(None if _limits else _blas().limit(limits=1))
        _let_go()
    try:
        yield
    finally:
        with _lock:
            if first := _limits.pop():
                first.restore_original_limits()
                _let_go()


def _let_go() -> None:
    """Newer threadpoolctl obeys only the thread that set a limit first, until that one lets go."""
    for library in _blas().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


class Crew:
    """Threads that stand by, so that handing them a job takes microseconds."""

    def __init__(self, size: int) -> None:
        self._inboxes: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(size - 1)]
        for inbox in self._inboxes:
            threading.Thread(target=_serve, args=(inbox,), daemon=True).start()

    def do(
        self, jobs: Sequence[Callable[[], object]], abandon: Callable[[], object] = lambda: None
    ) -> None:
        """Share the jobs out, do one share here, and wait for the rest.

        If that is cut short, `abandon` must release any jobs that are waiting for each other.
        """
        size, done = len(self._inboxes) + 1, SimpleQueue[BaseException | None]()
        try:
            for number, inbox in enumerate(self._inboxes, 1):
                inbox.put((jobs[number::size], done))
            for job in jobs[::size]:
                job()
            for _ in self._inboxes:
                if error := done.get():
                    raise error
        except BaseException:  # after Ctrl-C, nobody may still be writing to the weights
            abandon()
            for inbox in self._inboxes:
                inbox.put(((), done := SimpleQueue()))
                done.get()
            raise

    def __del__(self) -> None:
        for inbox in self._inboxes:
            inbox.put(None)


def _serve(inbox: SimpleQueue[Any]) -> None:
    np.seterr(all="ignore")
    for jobs, done in iter(inbox.get, None):
        try:
            for job in jobs:
                job()
        except Exception as error:
            done.put(error)
        else:
            done.put(None)
        jobs = job = None  # or they would keep this crew's owner alive

"""Independent jobs side by side: on threads, on processes or on a dask cluster."""

import logging
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from backprop.core import checks
from backprop.core.threads import cores, one_blas_thread
from backprop.errors import BackpropError, DataError, MissingExtraError, SettingError
from backprop.files import log

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10

_worker = threading.local()


class Pool(NamedTuple):
    submit: Callable[[Any], Any]
    wait: Callable[..., Any]
    size: int


@dataclass(frozen=True)
class Workers:
    """Where jobs run: on `jobs` cores of this machine (all by default), or on a cluster."""

    jobs: int | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            checks.whole("jobs", self.jobs, most=1024)
            if self.cluster:
                raise SettingError("A cluster has its own workers, so jobs would be ignored.")

    @contextmanager
    def sharing(
        self, function: Callable[[Shared, Task], Result], shared: Shared, threads: bool = False
    ) -> Iterator[Callable[[Iterable[Task]], Iterator[Result]]]:
        """Gives a function from tasks to their results, in the order in which they finish.

        `shared` is sent to each worker once. Threads start at once, but pay only where the jobs
        spend their time outside Python.
        """
        size = self.jobs or cores()
        if size == 1 and not self.cluster:
            yield lambda tasks: (function(shared, task) for task in tasks)
            return
        start = _threads if threads else _processes
        with (
            _cluster(function, shared, self.cluster)
            if self.cluster
            else start(function, shared, size) as pool
        ):
            yield lambda tasks: _results(pool, iter(tasks))


def cancelled(_: object = None) -> bool:
    """As a training callback: stops a job on a thread once nobody waits for its result."""
    return hasattr(_worker, "stop") and bool(_worker.stop.is_set())


def _results(pool: Pool, tasks: Iterator[Any]) -> Iterator[Any]:
    """Only a few tasks are handed out at a time, so memory does not grow with their number."""
    pending: set[Any] = set()
    while pending := pending | {
        pool.submit(task) for task in islice(tasks, 3 * pool.size - len(pending))
    }:
        done, pending = pool.wait(pending, return_when="FIRST_COMPLETED")
        yield from (future.result() for future in done)


@contextmanager
def _threads(function: Callable[..., Any], shared: Any, size: int) -> Iterator[Pool]:
    stop = threading.Event()
    pool = futures.ThreadPoolExecutor(size, initializer=lambda: setattr(_worker, "stop", stop))
    with one_blas_thread():
        try:
            yield Pool(lambda task: pool.submit(function, shared, task), futures.wait, size)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(function: Callable[..., Any], shared: Any, size: int) -> Iterator[Pool]:
    # Unlike the standard pool, loky's works from a script that has no `__main__` guard.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    alone = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
    pool = ProcessPoolExecutor(size, initializer=_adopt, initargs=(shared, os.getpid()), env=alone)
    try:
        yield Pool(lambda task: pool.submit(_on_adopted, function, task), futures.wait, size)
    except BrokenProcessPool:
        raise BackpropError(
            "A worker process was killed, perhaps for memory. Try fewer --jobs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _adopt(shared: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    _worker.shared = shared
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """A worker must not outlive a parent that was killed."""
    import psutil

    try:
        psutil.Process(parent).wait()
    finally:
        os._exit(1)


def _on_adopted(function: Callable[..., Any], task: Any) -> Any:
    return function(_worker.shared, task)


@contextmanager
def _cluster(function: Callable[..., Any], shared: Any, address: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("--cluster", "distributed") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"No dask scheduler answers at {address}: {error}") from None
    # `wait` looks for the current client. A lost scheduler is reported below, without dask's traceback.
    with _muted("distributed.client"), client, client.as_current():
        # As a task, not scattered: if the worker that holds it dies, the scheduler makes it again.
        data = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        if not (threads := sum(client.nthreads().values())):
            log.warning("The cluster at %s has no workers yet. Waiting for one.", address)
        size = max(threads, 8)
        try:
            yield Pool(
                lambda task: client.submit(function, data, task, pure=False), distributed.wait, size
            )
        except (
            distributed.KilledWorker,
            futures.CancelledError,
            distributed.client.FutureCancelledError,
            distributed.client.ClosedClientError,
            distributed.comm.CommClosedError,
        ) as error:
            reason = str(error).partition("\n")[0]
            raise BackpropError(f"The cluster at {address} lost the work: {reason}") from None


@contextmanager
def _muted(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before

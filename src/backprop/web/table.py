"""The Table panel: each request is worked on by a process of its own, whose lines go to the page.

That keeps long training out of the way of quick answers, keeps one tab's notes from another's,
and lets the work be ended at any moment: when the page hangs up.
"""

import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from backprop.errors import DataError, SettingError
from backprop.web.messages import Message, encode, settings_of

OFFERED = (
    *("target", "task", "ignore", "hidden", "epochs"),
    *("separator", "decimal", "header", "dates", "encoding", "missing", "categorical", "sheet"),
)
MOST_BYTES = 50 * 2**20
MOST_NEURONS, MOST_LAYERS = 512, 3
MOST_EPOCHS = 10_000
MOST_AT_ONCE = 4  # a browser opens six connections to a server, and the other panels need some
PULSE_SECONDS = 0.2  # only a write finds out that the page has gone
WAIT_SECONDS = 10  # for a place: work that was abandoned keeps its own for a few pulses

TOO_BIG = f"The page takes files of up to {MOST_BYTES // 2**20} MB. `backprop train` takes larger."
TOO_MANY = f"{MOST_AT_ONCE} tables are being worked on already. Wait for one, or stop it."
KILLED = "The work ended early, perhaps for lack of memory. Try a smaller file or network."

_places = threading.BoundedSemaphore(MOST_AT_ONCE)


def work(asked: Message, data: bytes) -> Iterator[str]:
    """Lines of JSON: about training if a target is set, and otherwise about the columns."""
    settings, name = settings_of(asked, OFFERED, MOST_NEURONS, MOST_LAYERS), asked.get("name")
    if (settings.epochs or 0) > MOST_EPOCHS:
        raise SettingError(
            f"This panel takes up to {MOST_EPOCHS:,} epochs. The command line takes any."
        )
    if not isinstance(name, str) or not name:
        raise DataError("The table has no name. Choose the file again.")
    return _in_turn({"name": name, "settings": asked.get("settings", {})}, data)


def _in_turn(job: Message, data: bytes) -> Iterator[str]:
    deadline = time.monotonic() + WAIT_SECONDS
    while not _places.acquire(timeout=PULSE_SECONDS):
        if time.monotonic() > deadline:
            yield encode({"error": TOO_MANY})
            return
        yield encode({})
    try:
        with tempfile.TemporaryDirectory(prefix="backprop-") as folder:
            path = Path(folder, "table.csv")  # the user's name for it is only ever shown
            path.write_bytes(data)
            yield from _worker_lines(job | {"path": str(path)})
    finally:
        _places.release()


def _worker_lines(job: Message) -> Iterator[str]:
    command = [sys.executable, "-P", "-m", "backprop.web.worker"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as worker:
        reader = threading.Thread(target=_relay, args=(worker.stdout, lines), daemon=True)
        reader.start()
        try:
            print(encode(job), end="", file=worker.stdin, flush=True)
            while line := _next(lines):
                yield line
            if worker.wait():
                yield encode({"error": KILLED})
        finally:
            worker.kill()
            reader.join()


def _relay(output: IO[str], lines: "queue.SimpleQueue[str | None]") -> None:
    for line in output:
        if line.endswith("\n"):  # a process that is killed may leave half of one
            lines.put(line)
    lines.put(None)


def _next(lines: "queue.SimpleQueue[str | None]") -> str | None:
    try:
        return lines.get(timeout=PULSE_SECONDS)
    except queue.Empty:
        return encode({})

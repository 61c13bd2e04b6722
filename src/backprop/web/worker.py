"""The process that works on one table: a job comes in on stdin, and messages leave on stdout."""

import json
import logging
import os
import signal
import sys
import threading
from typing import Any

NICENESS = 10


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    if hasattr(os, "nice"):
        os.nice(NICENESS)  # before NumPy is imported, so that its threads give way too
    job = json.loads(sys.stdin.readline())
    threading.Thread(target=_follow, daemon=True).start()

    from backprop.errors import BackpropError
    from backprop.files import log
    from backprop.settings import Settings
    from backprop.web import tabulating
    from backprop.web.messages import encode

    speaking = threading.Lock()

    def say(message: dict[str, Any]) -> None:
        with speaking:
            print(encode(message), end="", flush=True)

    def named(text: str) -> str:
        return text.replace(job["path"], job["name"])

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say({"note": named(record.getMessage()), "warning": record.levelno > logging.INFO})

    log.addHandler(Notes())
    log.setLevel(logging.INFO)
    try:
        settings = Settings.of(**job["settings"])
        if settings.target:
            say({"result": tabulating.train(job["path"], job["name"], settings, say)})
        else:
            say({"table": tabulating.survey(job["path"], settings)})
    except BackpropError as error:
        say({"error": named(str(error))})


def _follow() -> None:
    """The server holds the other end of stdin, so this ends when the server does."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()

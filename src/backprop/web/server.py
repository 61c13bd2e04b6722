"""Listening on loopback, with the process set up for quick answers."""

import errno
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from backprop.core.threads import one_blas_thread
from backprop.errors import BackpropError
from backprop.web import curve, digits, letters
from backprop.web.app import create_app

LOOPBACK = "127.0.0.1"
SWITCH_SECONDS = 0.0005  # an answer waits this long for a busy thread at each NumPy call


class Handler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log_request(self, *_: object, **__: object) -> None:
        """A line for each stroke would bury the page's address."""


@contextmanager
def listening(port: int) -> Iterator[BaseWSGIServer]:
    """A server that is ready for `serve_forever`. Port 0 takes any free one."""
    usual = sys.getswitchinterval()
    # More BLAS threads gain nothing on one pattern, and wait for a core while a table trains.
    with _bound(port) as listener, one_blas_thread():
        server = make_server(
            LOOPBACK,
            port,
            create_app(),
            threaded=True,
            request_handler=Handler,
            fd=listener.fileno(),
        )
        threading.Thread(target=_warm_up, daemon=True).start()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            yield server
        finally:
            sys.setswitchinterval(usual)
            server.server_close()


def _bound(port: int) -> socket.socket:
    """Left to bind for itself, Werkzeug would print its own advice and exit."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = (
            "is in use, perhaps by another `backprop serve`"
            if error.errno == errno.EADDRINUSE
            else f"cannot be opened ({os.strerror(error.errno or 0)})"
        )
        raise BackpropError(
            f"Port {port} {reason}. Choose another with --port, or any free one with --port 0."
        ) from None


def _warm_up() -> None:
    """Loads the engine, the digit model and the table reader before the first click needs them."""
    letters.trained({"epoch": 1})
    digits.read(b"\xff" * (digits.WIDTH * digits.HEIGHT))
    curve.fit({"points": [[0, 0], [1, 1]], "settings": {"hidden": 1}})

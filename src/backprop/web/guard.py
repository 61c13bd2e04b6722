"""Keeping other sites out. Any page that the user visits can send requests to loopback."""

import re

from flask import Response, abort, request

# Any port, so that an SSH tunnel works. A site that points its own name at loopback fails here.
_OURS = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refuse_strangers() -> None:
    host = request.headers.get("Host", "")
    if not _OURS.fullmatch(host):
        abort(403, "The workbench answers only at 127.0.0.1 or localhost.")
    # All work is behind POST, and a browser names the origin of every POST.
    if request.origin not in {None, f"http://{host}"}:
        abort(403, "The workbench answers only its own page.")


def confine(response: Response) -> Response:
    """The page may load nothing from outside, run no inline script, and sit in no frame."""
    response.headers.update(HEADERS)
    return response

"""The routes: which panel's function answers each request, and in what form."""

import mimetypes
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from backprop.errors import BackpropError, TooBigError
from backprop.web import curve, digits, guard, letters, messages, table
from backprop.web.messages import Message

MOST_BYTES = 2**18  # of any request but a table

ANSWERS: dict[str, Callable[[Message], Message]] = {
    "letters/run": letters.run,
    "letters/look": letters.look,
    "letters/model": letters.model,
    "curve/fit": curve.fit,
    "curve/replay": curve.replay,
    "curve/model": curve.model,
}


def create_app() -> Flask:
    # Windows may have .js registered as plain text, which a browser will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    app.before_request(guard.refuse_strangers)
    app.after_request(guard.confine)
    app.register_error_handler(BackpropError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.add_url_rule("/", "page", partial(app.send_static_file, "index.html"))
    views: dict[str, Callable[[], Response]] = {"setup": _setup, "digits": _digits, "table": _table}
    views |= {name: partial(_answer, function) for name, function in ANSWERS.items()}
    for name, view in views.items():
        app.add_url_rule(f"/api/{name}", name, view, methods=["POST"])
    return app


def _json(message: Message, status: int = 200) -> Response:
    return Response(messages.encode(message), status, mimetype="application/json")


def _setup() -> Response:
    return _json(
        {
            "letters": letters.setup(),
            "curve": {"most_points": curve.MOST_POINTS},
            "digits": digits.setup(),
            "table": {"most_bytes": table.MOST_BYTES, "too_big": table.TOO_BIG},
        }
    )


def _answer(function: Callable[[Message], Message]) -> Response:
    return _json(function(messages.decode(request.get_data())))


def _digits() -> Response:
    return _json(digits.read(request.get_data()))


def _table() -> Response:
    request.max_content_length = table.MOST_BYTES
    asked = messages.decode(request.args.get("asked", ""))
    try:
        lines = table.work(asked, request.get_data())
    except RequestEntityTooLarge:
        raise TooBigError(table.TOO_BIG) from None
    return Response(lines, mimetype="application/x-ndjson")


def _explain(error: Any) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.description}, error.code or 500)
    return _json({"error": str(error)}, 413 if isinstance(error, TooBigError) else 400)

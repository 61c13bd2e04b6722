"""Who is answered, what is refused, and how the server starts and stops."""

import json
import os
import socket
import subprocess
import sys
import urllib.parse
import urllib.request

import psutil
import pytest
from web.driving import PATIENCE, serving, until

LOOK = {"epoch": 0, "pixels": [0] * 35, "target": "A"}


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:8035", "http://127.0.0.1:8035", 200),
        ("localhost:9000", "http://localhost:9000", 200),
        ("localhost", None, 200),
        ("site.test:8035", "http://site.test:8035", 403),
        ("localhost.site.test", None, 403),
        ("127.0.0.1:8035", "http://site.test", 403),
        ("127.0.0.1:8035", "http://127.0.0.1:8036", 403),
        ("127.0.0.1:8035", "null", 403),
    ],
)
def test_only_its_own_page_is_answered(client, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert client.post("/api/letters/look", json=LOOK, headers=headers).status_code == status
    with client.get("/", headers=headers) as page:
        assert page.status_code == status
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "message", "words"),
    [
        ("letters/run", {"epoch": 5001}, "at most 5,000"),
        ("letters/run", {}, "epoch must be a whole number"),
        ("letters/run", {"epoch": 1, "settings": {"hidden": 21}}, "up to 20 neurons"),
        ("letters/run", {"epoch": 1, "settings": {"hidden": "none"}}, "one hidden layer"),
        ("letters/run", {"epoch": 1, "settings": {"eta": -1}}, "eta must be a positive"),
        ("letters/run", {"epoch": 1, "settings": {"eta": {}}}, "a number or text"),
        ("letters/run", {"epoch": 1, "settings": {"validation": "a.txt"}}, "only these settings"),
        ("letters/run", {"epoch": 1, "settings": []}, "only these settings"),
        ("letters/look", LOOK | {"pixels": [1] * 34}, "35"),
        ("letters/look", LOOK | {"pixels": [1e300] * 35}, "between 0 and 1"),
        ("letters/look", LOOK | {"pixels": None}, "pixels"),
        ("letters/look", LOOK | {"target": "?"}, "Unknown letter"),
        ("letters/run", LOOK | {"from": "A"}, "Unknown letter"),
        ("curve/fit", {"points": "points.csv"}, "points"),
        ("curve/fit", {}, "points"),
        ("curve/fit", {"points": [[1, 1]] * 201}, "2 to 200 points"),
        ("curve/fit", {"points": [[1, 1], [1, 2]]}, "more than one x"),
        ("curve/fit", {"points": [[1, 1], [2, 2]], "settings": {"hidden": 31}}, "up to 30"),
        ("digits", {}, "150x100"),
        ("table", {}, "JSON object"),
    ],
)
def test_a_bad_request_gets_a_message(ask, path, message, words):
    assert words in ask(path, 400, **message)["error"]


def test_requests_are_capped_and_work_is_never_a_get(client):
    assert client.post("/api/curve/fit", data=b" " * 300_000).status_code == 413
    assert client.post("/api/curve/fit", data=b"[1").status_code == 400
    assert client.get("/api/setup").status_code == 405


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server[1].pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_busy_port_gets_a_message(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in run("serve --port", port, code=1).err
    assert "at most 65,535" in run("serve --port 65536", code=2).err


def test_without_flask_the_message_names_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    assert "pip install flask" in run("serve", code=1).err


def test_stopping_in_mid_training_is_quiet_and_leaves_nothing(tmp_path, penguins):
    settings = {"target": "species", "hidden": "512x512x512", "epochs": 10_000}
    query = urllib.parse.urlencode({"asked": json.dumps({"name": "a.csv", "settings": settings})})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    options = {"env": os.environ | {"TMPDIR": str(tmp_path)}, "stderr": subprocess.PIPE}
    with (
        serving(**options) as (address, process),
        opener.open(f"{address}api/table?{query}", penguins.read_bytes(), PATIENCE) as lines,
    ):
        assert any(b'"training"' in line for line in lines)
        assert list(tmp_path.glob("backprop-*"))
        process.terminate()
        # The worker shares that stderr, so it ends only when both have.
        assert process.communicate(timeout=PATIENCE)[1] == ""
    assert process.returncode == 0
    until(lambda: not list(tmp_path.glob("backprop-*")))

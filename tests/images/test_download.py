"""The download, against a server on the loopback interface."""

import gzip
import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pages import idx_folder

from backprop.images import download

FIRST = "train-images-idx3-ubyte.gz"


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        server.asked.append(name)
        if name not in server.files:
            self.send_error(404)
            return
        body = server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if server.halfway else body)
        if server.halfway:
            server.halfway()

    def log_message(self, *words):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Mirror)
    server.files = {path.name: path.read_bytes() for path in idx_folder(tmp_path / "m").iterdir()}
    server.asked, server.halfway, server.cache = [], None, tmp_path / "cache/backprop/mnist"
    hashes = {
        n: hashlib.sha256(gzip.decompress(server.files[n])).hexdigest() for n in download.FILES
    }
    monkeypatch.setattr(download, "FILES", hashes)
    monkeypatch.setenv("BACKPROP_MNIST_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_it_downloads_once(mirror, run):
    assert "Downloading" in run("train mnist --epochs 1 -o m.npz").err
    assert {path.name: path.read_bytes() for path in mirror.cache.iterdir()} == mirror.files
    assert run("evaluate m.npz mnist --json").json["rows"] == 40
    assert len(mirror.asked) == 4


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda server: server.files.update({FIRST: gzip.compress(b"other")}), "hash"),
        (lambda server: server.files.update({FIRST: b"<html>Log in</html>"}), "gzip"),
        (lambda server: server.files.pop(FIRST), "Not Found"),
        (lambda server: setattr(server, "halfway", lambda: None), "ended"),
        (lambda server: (server.shutdown(), server.server_close()), "refused"),
    ],
)
def test_a_failure_keeps_nothing_and_says_where_to_put_the_files(mirror, run, fault, message):
    fault(mirror)
    error = run("train mnist", code=1).err
    assert message in error
    assert f"four IDX files in {mirror.cache}" in error
    assert not list(mirror.cache.glob("*"))


def test_files_put_there_by_hand_are_used_even_unpacked(mirror):
    mirror.cache.mkdir(parents=True)
    (mirror.cache / FIRST.removesuffix(".gz")).write_bytes(gzip.decompress(mirror.files[FIRST]))
    assert download.mnist() == mirror.cache
    assert sorted(mirror.asked) == sorted(mirror.files.keys() - {FIRST})


def test_a_kill_midway_leaves_nothing_half_written(mirror):
    reached, killed = threading.Event(), threading.Event()
    mirror.halfway = lambda: (reached.set(), killed.wait(60))
    code = "from backprop.images.download import mnist; mnist()"
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ) as process:
        assert reached.wait(60)
        process.kill()
    killed.set()
    assert not list(mirror.cache.glob("*"))
    mirror.halfway = None
    assert (download.mnist() / FIRST).read_bytes() == mirror.files[FIRST]

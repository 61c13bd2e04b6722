"""The Table panel's work, which a process of its own does."""

import base64
import json
import shutil
import tempfile
import threading

import psutil
import pytest

from backprop.web import table

LONG = {"target": "species", "hidden": "512x512x512", "epochs": 10_000}


@pytest.fixture
def send(client):
    def post(data, name="birds.csv", **settings):
        query = {"asked": json.dumps({"name": name, "settings": settings})}
        return client.post("/api/table", query_string=query, data=data)

    return post


def heard(response):
    return [message for line in response.text.splitlines() if (message := json.loads(line))]


def test_columns_are_read_as_the_command_line_reads_them(send):
    data = "Dane\n\ndzień;długość;kto\n2024-03-01;1,5;Łoś\n2024-03-02;;\n2024-03-03;2;Żubr\n"
    note, answer = heard(send(data.encode("cp1250"), "łoś.csv"))[-2:]
    assert answer["table"] == {
        "rows": 3,
        "columns": [
            {"name": "dzień", "kind": "date", "cells": ["2024-03-01", "2024-03-02", "2024-03-03"]},
            {"name": "długość", "kind": "number", "cells": ["1.5", "", "2"]},
            {"name": "kto", "kind": "text", "cells": ["Łoś", "", "Żubr"]},
        ],
    }
    assert "łoś.csv" in note["note"]


def test_a_number_is_scored_and_its_command_reproduces_it(send, penguins, reproduces, folder):
    shutil.copy(penguins, "-my birds.csv")
    settings = {
        "target": "body_mass_g",
        "ignore": ["year", "island"],
        "hidden": "8",
        "epochs": "20",
    }
    *before, last = heard(send(penguins.read_bytes(), "-my birds.csv", **settings))
    result, curves = last["result"], before[-1]
    misses = [a - b for a, b in zip(result["truth"], result["predicted"], strict=True)]
    assert (sum(m * m for m in misses) / len(misses)) ** 0.5 == pytest.approx(
        result["score"]["rmse"]
    )
    assert result["score"]["rmse"] < 0.7 * result["score"]["baseline"]
    assert result["kept"][0][1] == min(curves["validation"]["y"])
    assert {name for name, _ in result["importance"]}.isdisjoint(settings["ignore"])
    (folder / "given.npz").write_bytes(base64.b64decode(result["file"]))
    reproduces(result["command"], "given.npz")


def test_the_name_is_never_a_path(send, penguins, folder):
    other = folder / "other.csv"
    shutil.copy(penguins, other)
    (answer,) = heard(send(b"", str(other)))
    assert answer["error"].startswith(str(other))  # it is the empty upload that is refused
    assert other.read_bytes() == penguins.read_bytes()


def test_hanging_up_ends_the_work_and_leaves_nothing(send, penguins, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(table, "_places", threading.BoundedSemaphore(1))
    monkeypatch.setattr(table, "WAIT_SECONDS", 0)
    others = set(psutil.Process().children())
    response = send(penguins.read_bytes(), **LONG)
    (worker,) = set(psutil.Process().children()) - others
    assert list(tmp_path.iterdir())
    assert heard(send(b"a,b\n1,2\n")) == [{"error": table.TOO_MANY}]
    response.close()
    assert not worker.is_running()
    assert not list(tmp_path.iterdir())
    assert table._places.acquire(blocking=False)


def test_a_worker_that_is_killed_is_reported(send, penguins):
    others = set(psutil.Process().children())
    response = send(penguins.read_bytes(), **LONG)
    (worker,) = set(psutil.Process().children()) - others
    worker.kill()
    assert heard(response)[-1] == {"error": table.KILLED}


def test_limits_are_named(send, monkeypatch):
    monkeypatch.setattr(table, "MOST_BYTES", 100)
    response = send(b"1,2\n" * 26)
    assert (response.status_code, response.json["error"]) == (413, table.TOO_BIG)
    assert "up to 512 neurons" in send(b"", hidden="513").json["error"]
    assert "1 to 3 hidden layers" in send(b"", hidden="2x2x2x2").json["error"]
    assert "up to 10,000 epochs" in send(b"", epochs=10_001).json["error"]
    assert "only these settings" in send(b"", validation="other.csv").json["error"]

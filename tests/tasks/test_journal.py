"""A sweep's CSV file, and picking up from it."""

import csv

import pytest

import backprop as bp

OPTIONS = {"hidden": "4,5", "epochs": 20, "seeds": 3, "jobs": 1, "output": "runs.csv"}


def rows(folder):
    lines = (folder / "runs.csv").read_text("utf-8").splitlines()
    return [row | {"seconds": None} for row in csv.DictReader(lines)]


def trained(**changes):
    """How many runs a sweep had to make."""
    calls = []
    bp.sweep(**OPTIONS | changes, progress=lambda *call: calls.append(call))
    return len(calls)


def test_an_interrupted_sweep_makes_only_the_missing_runs(folder):
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bp.sweep(**OPTIONS, progress=interrupt)
    assert len(rows(folder)) == 4
    assert trained() == 2
    resumed = rows(folder)
    assert trained(force=True) == 6
    assert resumed == rows(folder)
    assert trained(seeds=4) == 2


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (lambda data: data, 0),
        (lambda data: data[:-30], 1),
        (
            lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n").replace(b"False", b"FALSE"),
            0,
        ),
    ],
    ids=["whole", "cut short", "saved by a spreadsheet"],
)
def test_what_is_in_the_file_is_not_run_again(folder, change, again):
    first = bp.sweep(**OPTIONS).runs
    (folder / "runs.csv").write_bytes(change((folder / "runs.csv").read_bytes()))
    assert trained() == again
    assert [run["erms"] for run in bp.sweep(**OPTIONS).runs] == [run["erms"] for run in first]


@pytest.mark.parametrize("changes", [{"epochs": 21}, {"chars": "A-M"}, {"seeds": 2}], ids=str)
def test_the_runs_of_another_sweep_are_neither_used_nor_lost(folder, changes):
    trained()
    before = (folder / "runs.csv").read_bytes()
    with pytest.raises(bp.DataError, match="--force"):
        trained(**changes)
    assert (folder / "runs.csv").read_bytes() == before


@pytest.mark.parametrize("content", [b"name,age\nAla,7\n", b"\x89PNG\xff\0"])
def test_a_foreign_file_is_left_alone(folder, content):
    (folder / "runs.csv").write_bytes(content)
    with pytest.raises(bp.DataError, match="already exists"):
        trained()
    assert (folder / "runs.csv").read_bytes() == content

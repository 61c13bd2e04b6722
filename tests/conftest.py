"""Fixtures that every test may use."""

import json
import shlex
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from backprop.cli import cli


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """`run("train --epochs 5", path, code=3)` runs the command in `folder`, 80 columns wide.

    The first argument is split like a shell's; the rest are one word each. The exit status must be
    `code`, unless that is None. An exception that would be a traceback fails the test.
    """

    def command(line, *words, code=0, stdin=None):
        arguments = [*shlex.split(line), *map(str, words)]
        result = CliRunner().invoke(
            cli, arguments, stdin, {"COLUMNS": "80"}, catch_exceptions=False, prog_name="backprop"
        )
        assert code in (None, result.exit_code), f"exit {result.exit_code}:\n{result.output}"
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return command


@pytest.fixture(params=["numpy", "compiled"])
def engine(request):
    """Runs a test once on each engine."""
    if request.param == "compiled":
        pytest.importorskip("numba")
    return request.param

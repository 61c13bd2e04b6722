"""The manual's examples run, and it names every command, option and export."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import backprop as bp
from backprop.cli import COMMANDS
from backprop.settings import OPTIONS, flag

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, run, folder):
    for place in (folder, folder / "examples"):
        shutil.copytree(ROOT / "examples", place, dirs_exist_ok=True)
    names = {}
    for kind, block in re.findall(
        r"^```(console|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if kind == "python":
            exec(block, names)
        for line, shown in re.findall(
            r"^\$ backprop (?!serve)(.*)\n((?:(?!\$ ).*\n)*)", block, re.M
        ):
            words = shlex.split(line, comments=True)
            words = words[: next((n for n, word in enumerate(words) if word in "|>"), None)]
            failing = "Error:" in shown or "Did not converge" in shown
            assert bool(run("", *words, code=None if failing else 0).code) == failing, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_is_complete():
    assert not [name for name in COMMANDS if f"| `{name}" not in REFERENCE]
    assert not [
        n
        for n in OPTIONS
        if f"`{flag(n)}`" not in REFERENCE and f"`{flag('no_' + n)}`" not in REFERENCE
    ]
    assert not [name for name in bp.__all__ if f"`{name}" not in REFERENCE]

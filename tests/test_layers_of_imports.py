"""Imports point down the list in docs/architecture.md only."""

import ast
from pathlib import Path

import backprop

ROOT = Path(backprop.__file__).parent
LEVELS = [
    {"errors"},
    {"core"},
    {"parsing", "settings", "jobs", "metrics", "files", "problem"},
    {"letters", "tables", "images", "series", "curves", "kinds"},
    {"model", "modelfile"},
    {"building", "heldout", "fitting", "exporting"},
    {"tasks"},
    {"plots"},
    {"cli", "web", "sklearn", "__main__", "__init__"},
]
LEVEL = {name: number for number, names in enumerate(LEVELS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    seen = 0
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for name in imported(path):
            package, _, rest = name.partition(".")
            if package == "backprop" and rest != "__version__":
                seen += 1
                assert LEVEL[rest.partition(".")[0]] <= LEVEL[own], f"{path} imports {name}"
    assert seen > 100


def test_only_the_compiled_engine_imports_numba():
    users = {
        p.parent.name for p in ROOT.rglob("*.py") for n in imported(p) if "numba" in n.split(".")
    }
    assert users == {"compiled"}

"""`backprop export`"""

import sys

import pytest

import backprop as bp


@pytest.fixture
def saved(folder):
    bp.Model([bp.Network([3, 4, 2])]).save("m.npz")


@pytest.mark.parametrize(
    ("line", "function"),
    [
        ("oven.h", "oven_predict"),
        ("'2 b-ż.H'", "model_2_b_predict"),
        ("a.h --prefix Net_", "Net_predict"),
    ],
)
def test_a_header_is_named_after_its_file_or_the_prefix(run, saved, folder, line, function):
    result = run(f"export m.npz {line} --json").json
    assert result["function"] == function
    assert f"int {function}(" in (folder / result["path"]).read_text()
    assert result["footprint"]["weights"] == 4 * (4 * 4 + 5 * 2)


def test_it_says_how_to_feed_the_file(run, saved):
    pytest.importorskip("onnx")
    assert "x: float64 [rows, 3]" in run("export m.npz m.onnx").out
    assert "flash" in run("export m.npz m.h").out


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("m.npz m.c", 2, "must end in .onnx or .h"),
        ("m.npz m.onnx --prefix a", 2, "would be ignored"),
        ("m.npz m.h --prefix 'a;b'", 2, "--prefix must be"),
        ("none.npz m.h", 1, "no file"),
        ("m.npz none/m.h", 1, "no folder"),
    ],
)
def test_refusals_write_nothing(run, saved, folder, line, code, cause):
    assert cause in run(f"export {line}", code=code).err
    assert [path.name for path in folder.iterdir()] == ["m.npz"]


def test_a_file_is_replaced_only_by_force(run, saved, folder):
    (folder / "m.h").write_text("mine")
    assert "--force" in run("export m.npz m.h", code=1).err
    assert (folder / "m.h").read_text() == "mine"
    run("export m.npz m.h --force")
    assert "m_predict" in (folder / "m.h").read_text()


def test_only_onnx_needs_the_onnx_library(run, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "backprop.exporting.graph", raising=False)
    monkeypatch.delattr("backprop.exporting.graph", raising=False)
    assert "pip install onnx" in run("export m.npz m.onnx", code=1).err
    run("export m.npz m.h")

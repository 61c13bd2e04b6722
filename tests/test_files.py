"""Reading text, and writing without loss."""

import os

import pytest

import backprop as bp
from backprop import files


@pytest.mark.parametrize("text", ["Ń\n#.#\n", "✈\n..#\n", "ѥ,1\n", "≿ ✴ ⍓", "plain", ""])
def test_utf8_is_read_as_utf8_however_odd_it_looks(tmp_path, caplog, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert files.read_text(tmp_path / "t", 100) == text
    assert not caplog.records


def test_another_encoding_is_announced_or_can_be_named(tmp_path, caplog):
    path = tmp_path / "t"
    path.write_bytes("Zażółć gęślą jaźń".encode("cp1250"))
    assert files.read_text(path, 100) == "Zażółć gęślą jaźń"
    assert "read as cp1250" in caplog.text
    assert files.read_text(path, 100, "cp1252").startswith("Za¿ó³æ")
    with pytest.raises(bp.DataError, match="not utf-8 text"):
        files.read_text(path, 100, "utf-8")


def test_what_cannot_be_read(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    for name, cause in [
        ("absent", "no file"),
        (".", "Cannot read"),
        ("big", "larger than 1 MB"),
        ("binary", "not text"),
    ]:
        with pytest.raises(bp.DataError, match=cause):
            files.read_text(tmp_path / name, 2**20)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left")])
def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path, fault):
    def write():
        with files.replacing(tmp_path / "f") as file:
            file.write(b"half")
            raise fault

    (tmp_path / "f").write_text("old")
    with pytest.raises((KeyboardInterrupt, bp.DataError)):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and modes")
def test_replacing_keeps_a_link_and_the_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with files.replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [("old", "--force"), (".", "a folder"), ("new/", "a folder"), ("absent/f", "no folder absent")],
)
def test_a_path_is_refused_before_the_work(folder, name, cause):
    (folder / "old").touch()
    with pytest.raises(bp.DataError, match=cause):
        files.check_writable(name, force=False)
    files.check_writable("fresh", force=False)
    assert [path.name for path in folder.iterdir()] == ["old"]


def test_a_formula_is_made_inert_and_a_number_is_not():
    cells = ["=1+1", "@x", "-5", "+", "A", -2]
    assert list(map(files.inert, cells)) == ["'=1+1", "'@x", "-5", "+", "A", -2]

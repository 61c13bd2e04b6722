"""The real command, in real processes, under poor conditions."""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import backprop as bp

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals and limits are POSIX's")
PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


def start(*words, before="", env=None, **options):
    script = f"import os, resource, signal\n{before}\nfrom backprop.cli import main; main()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, words)], env=os.environ | (env or {}), **options
    )


def finish(process, code):
    out, err = process.communicate(timeout=200)
    assert b"Traceback" not in err
    assert b"Exception" not in err
    assert process.returncode == code, err
    return out, err


@pytest.fixture
def saved(folder):
    bp.fit(epochs=2).save("m.npz")
    return Path("m.npz").read_bytes()


SAVE = "train", "--epochs", 3, "--target-error", 0, "--engine", "numpy", "-o", "m.npz", "--force"


def test_killed_in_a_save_keeps_the_old_model(saved):
    finish(start(*SAVE, before="os.fsync = lambda _: os.kill(os.getpid(), 9)"), -9)
    assert Path("m.npz").read_bytes() == saved


def test_asked_to_end_in_a_save_leaves_no_scraps(saved):
    finish(start(*SAVE, before="os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)"), 130)
    assert [path.read_bytes() for path in Path().iterdir()] == [saved]


def test_a_full_disk_keeps_the_old_model(saved):
    _, err = finish(
        start(*SAVE, before="resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"), 1
    )
    assert b"Cannot write m.npz" in err
    assert [path.read_bytes() for path in Path().iterdir()] == [saved]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_output_to_a_full_disk_is_a_failure(saved):
    with Path("/dev/full").open("w") as full:
        assert b"No space" in finish(start("predict", "m.npz", "letters", stdout=full), 1)[1]


def test_a_closed_pipe_ends_quietly(folder):
    bp.fit(PENGUINS, target="species", hidden=2, epochs=1).save("m.npz")
    head, *rows = PENGUINS.read_text().splitlines(keepends=True)
    Path("many.csv").write_text(head + "".join(rows) * 100)
    process = start("predict", "m.npz", "many.csv")
    assert process.stdout.readline().startswith(b"prediction")
    process.stdout.close()
    with process:
        assert process.stderr.read() == b""


def test_accents_and_spaces_under_an_ascii_locale(folder):
    Path("żółw 1.csv").write_text("x,gęś\n1.5,Łódź\n2.5,Kraków\n", "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    finish(
        start("train", "żółw 1.csv", "--target", "gęś", "-o", "mój model.npz", env=ascii_only), 0
    )
    out, _ = finish(start("predict", "mój model.npz", "żółw 1.csv", env=ascii_only), 0)
    assert out.decode().splitlines()[1].startswith("Łódź,")


def test_first_runs_at_once_and_with_nowhere_to_keep_the_code(folder):
    pytest.importorskip("numba")
    Path("a file").touch()
    places = ["cache", "cache", "a file/cache"]
    processes = [start("train", "--json", env={"NUMBA_CACHE_DIR": place}) for place in places]
    assert all(b'"engine": "compiled"' in finish(process, 0)[0] for process in processes)
    (code,) = Path("cache").iterdir()
    whole = code.read_bytes()
    code.write_bytes(whole[:-100] + bytes(100))
    finish(start("train", env={"NUMBA_CACHE_DIR": "cache"}), 0)
    mended = code.read_bytes()
    assert mended[:32] == hashlib.sha256(mended[32:]).digest()


def test_without_numba(folder):
    out, _ = finish(
        start("train", "--json", "--epochs", 5, before="import sys; sys.modules['numba'] = None"), 3
    )
    assert b'"engine": "numpy"' in out


def test_too_much_for_a_memory_cap_is_refused(folder):
    cap = "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))"
    _, err = finish(
        start("train", "--hidden", "20000x20000", before=cap, env={"OPENBLAS_NUM_THREADS": "1"}), 1
    )
    assert b"memory" in err


def test_ctrl_c_saves_an_ensemble_that_resumes(folder):
    hook = (
        "from backprop.cli import terminal; import contextlib\n"
        "terminal.progress = lambda _: contextlib.nullcontext(lambda n, *_: n > 3 and print(flush=True))"
    )
    process = start(
        "train", PENGUINS, "--target", "species", "--epochs", 10**6, "-o", "m.npz", before=hook
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert b"--resume" in finish(process, 130)[1]
    done = max(history.epochs for history in bp.load("m.npz").histories)
    resumed = bp.fit(PENGUINS, resume="m.npz", epochs=done + 1)
    assert [history.epochs for history in resumed.histories] == [done + 1] * 6


def test_a_closed_pipe_loses_no_file(folder):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(*SAVE, "--plot", "error.png", stdout=writing)
    os.close(writing)
    finish(process, 1)
    assert sorted(path.name for path in folder.iterdir()) == ["error.png", "m.npz"]

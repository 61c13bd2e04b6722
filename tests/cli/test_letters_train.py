"""`backprop train`, `inspect`, `predict` and `evaluate` on the letters."""

import csv
import signal
import subprocess
import sys

import numpy as np
import pytest

import backprop as bp
from backprop.tasks.morph import morph_table


def test_the_main_job(run, folder):
    result = run("train --hidden 10 --eta 0.2 --alpha 0.6 --json").json
    assert (result["layers"], result["converged"], result["recognised"]) == ([35, 10, 26], True, 26)
    shown = run("train")
    assert f"first recognised at epoch {result['recognised_at']}." in shown.out
    assert f"Converged at epoch {result['epochs']}:" in shown.out
    assert max(map(len, shown.out.splitlines())) <= 80
    assert "-o model.npz" in shown.err
    assert not list(folder.iterdir())
    before, at = (bp.fit(epochs=result["recognised_at"] - n).evaluate().accuracy for n in (1, 0))
    assert before < at == 1


def test_the_command_is_the_articles_network():
    net, (x, t) = bp.Network([35, 10, 26], init=0.0147, seed=3), bp.letters.patterns()
    bp.train(net, x, t, eta=0.2, alpha=0.6, epochs=20, shuffle=False)
    np.testing.assert_array_equal(bp.fit(epochs=20, seed=3).network.parameters, net.parameters)


@pytest.mark.parametrize(("hidden", "seeds"), [("10", 20), ("10x10", 10)])
def test_every_seed_learns_the_letters_and_reads_b_a_h(hidden, seeds):
    for seed in range(seeds):
        model = bp.fit(hidden=hidden, seed=seed)
        read = morph_table(model, "B", "H").recognised
        assert (model.history.converged, model.evaluate().accuracy) == (True, 1)
        assert (read[0], read[6], read[11]) == ("B", "A", "H")


def test_falling_short_says_so_and_still_saves(run):
    result = run("train --epochs 50 -o m.npz", code=3)
    assert "Did not converge in 50 epochs" in result.out
    assert "Try --epochs" in result.err
    assert bp.load("m.npz").history.epochs == 50


def test_every_attempt_is_reported(run):
    out = run("train --epochs 20 --restarts 2", code=3).out
    assert (out.count("Attempt "), out.count("(kept)")) == (3, 1)


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("--eta -1", 2, "eta must be a positive"),
        ("--eta 0,2", 2, "Write 0.2"),
        ("--alpha 1.1", 2, "0 to 1"),
        ("--hidden 0", 2, "number of neurons"),
        ("--hidden 64,32", 2, "64x32"),
        ("--rule adam --alpha 0.5", 2, "would ignore"),
        ("--activation step", 2, "cannot be trained"),
        ("--noise 30", 2, "30 of 35 pixels"),
        ("--detail layers", 2, "without --log"),
        ("--plot curve.txt", 2, ".png"),
        ("--hidden 9999999x9999999", 1, "GB of memory"),
        ("--activation linear --output-activation linear --eta 5", 1, "diverged"),
        ("--chars A", 1, "one label only"),
        ("--chars AŁ", 1, "no glyph for: Ł"),
        ("absent.txt", 1, "no file absent.txt"),
        ("--plot absent/curve.png", 1, "no folder absent"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, folder, line, code, cause):
    result = run(f"train -o m.npz {line}", code=code)
    assert cause in result.err
    assert (result.out, result.err.count("\n"), list(folder.iterdir())) == ("", 1, [])


def test_an_existing_file_is_kept_unless_forced(run, folder):
    (folder / "m.npz").write_text("precious")
    assert "--force" in run("train -o m.npz --epochs 999999999 --hidden 1", code=1).err
    assert (folder / "m.npz").read_text() == "precious"
    run("train -o m.npz --force --rule rprop")
    assert bp.load("m.npz").history.converged


@pytest.mark.parametrize("options", ["", "--rule adam --shuffle", "--noise --schedule constant"])
def test_resuming_gives_the_weights_of_one_run(run, options, engine):
    start = f"train {options} --target-error 0 --engine {engine}"
    run(f"{start} --epochs 40 -o whole.npz")
    run(f"{start} --epochs 17 -o parts.npz")
    run("train --resume --epochs 40 -o parts.npz")
    whole, parts = bp.load("whole.npz"), bp.load("parts.npz")
    np.testing.assert_array_equal(parts.network.parameters, whole.network.parameters)
    assert "cannot change" in run("train --resume parts.npz --hidden 3", code=2).err
    assert "other data" in run("train polish --resume parts.npz --epochs 50", code=1).err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_saves_a_model_that_resumes(run, engine):
    eager = (
        "import signal; from backprop.cli import main, terminal; terminal.QUIET_SECONDS = 0.1; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    )
    options = f"--target-error 0 --engine {engine}"
    line = f"train {options} --epochs 999999999 -o m.npz".split()
    with subprocess.Popen(
        [sys.executable, "-c", eager, *line],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stderr.readline().startswith("epoch ")
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    epochs = bp.load("m.npz").history.epochs
    assert process.returncode == 130
    assert f"Interrupted after epoch {epochs}" in out
    assert "To go on: backprop train -o m.npz --resume" in err
    run(f"train -o m.npz --resume --epochs {epochs + 5}")
    run(f"train {options} -o whole.npz --epochs {epochs + 5}")
    resumed, whole = (bp.load(name).network.parameters for name in ("m.npz", "whole.npz"))
    np.testing.assert_array_equal(resumed, whole)


def test_a_validation_file_must_have_known_labels(run, folder):
    (folder / "v.txt").write_text(bp.letters.read(chars="AZ").text())
    assert run("train --validation v.txt --rule rprop --json", code=None).json["best_epoch"] > 1
    assert "not trained on: 'A', 'Z'" in run("train --chars B-C --validation v.txt", code=1).err
    model = bp.fit(chars="A-C", validation="v.txt", epochs=1)
    only_a = model.network.predict(bp.letters.patterns()[0][0]) - [1, 0, 0]
    assert model.history.validation[0] == pytest.approx(np.sqrt(np.mean(only_a**2)))


def test_predict_and_evaluate_read_a_glyph_file(run, folder):
    run("train -o m.npz --rule adam")
    (folder / "g.txt").write_text(bp.letters.read(chars="KOX").text().replace("O", "Q"))
    rows = csv.DictReader(run("predict m.npz g.txt").out.splitlines())
    assert [row["prediction"] for row in rows] == ["K", "O", "X"]
    assert run("evaluate m.npz g.txt --json").json["accuracy"] == 2 / 3
    assert "--size 5x7" in run("evaluate m.npz polish", code=1).err


def test_inspect_shows_the_structure_and_the_engines_own_step(run):
    run("train -o m.npz --epochs 10 --eta 0.3", code=3)
    assert ["total", "71", "646"] in map(str.split, run("inspect m.npz").out.splitlines())
    x, t = bp.letters.patterns()
    expected = bp.trace(bp.load("m.npz").network, x[1], t[1], eta=0.3)
    assert expected.text("neurons", [1]) in run("inspect m.npz --trace b --layer 1").out


def test_the_log_holds_every_nth_update(run, folder):
    run("train --epochs 2 --log t.log --log-every 25 --detail layers", code=3)
    lines = (folder / "t.log").read_text().splitlines()
    assert [line.split()[1] for line in lines if line.startswith("Update")] == ["1:", "26:", "51:"]

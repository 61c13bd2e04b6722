"""`backprop train` on the letters."""


def test_the_main_job(run, folder):
    result = run("train --hidden 10 --eta 0.2 --alpha 0.6 --json").json
    assert (result["layers"], result["converged"], result["recognised"]) == ([35, 10, 26], True, 26)
    assert result["recognised_at"] < result["epochs"] < 5000
    assert not list(folder.iterdir())

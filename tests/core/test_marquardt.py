from pathlib import Path

import numpy as np
import pytest

import backprop as bp

RANDOM = np.random.default_rng(0)
POINTS = Path(__file__).parents[2] / "examples" / "points.csv"


def test_one_step_solves_the_damped_equations():
    net = bp.Network([3, 4, 2], ["tanh", "sigmoid"], beta=[0.7, 1.3], init=0.5)
    x = RANDOM.normal(size=(30, 3))
    t, w = net.predict(x) + RANDOM.normal(0, 0.01, (30, 2)), net.parameters.copy()

    def outputs(weights):
        twin = net.copy()
        twin.parameters = weights
        return twin.predict(x).ravel()

    j = np.transpose([(outputs(w + d) - outputs(w - d)) / 2e-6 for d in 1e-6 * np.eye(len(w))])
    step = np.linalg.solve(
        j.T @ j + 0.0101 * np.eye(len(w)), j.T @ (outputs(w) - t.ravel()) + 1e-4 * w
    )
    bp.train(net, x, t, rule="lm", epochs=1)
    np.testing.assert_allclose(net.parameters, w - step, atol=1e-7)


@pytest.mark.parametrize("periods", [1, 2])
def test_clean_points_are_met_and_noisy_ones_smoothed(periods):
    x, fine = (np.linspace(0, 2 * np.pi * periods, count) for count in (30, 300))
    clean, noisy = [], []
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(0, 0.1, 30)
        for errors, y, unit in (
            (clean, np.sin(x), 1),
            (noisy, np.sin(x) + noise, np.sqrt(np.mean(noise**2))),
        ):
            curve = bp.approx(np.c_[x, y], seed=seed)
            errors.append(np.sqrt(np.mean((curve(fine) - np.sin(fine)) ** 2)) / unit)
    assert sorted(clean)[8] < 3e-4
    assert sorted(noisy)[8] < 0.75


def test_a_few_clicked_points_are_passed_through():
    assert bp.approx([[0, 0], [1, 1], [2, 0], [3, 1], [4, 0]]).rmse < 1e-3


def test_x_and_y_are_found_by_name():
    assert bp.approx({"Y": [0, 2, 4], "note": [*"abc"], "X": [0, 1, 2]})(1.0) == pytest.approx(
        2, abs=1e-3
    )


def test_the_saved_curve_predicts_what_was_reported(run):
    reported = run("approx -o c.npz --plot c.png --json", POINTS).json["rmse"]
    assert run("evaluate c.npz --json", POINTS).json["rmse"] == pytest.approx(reported, 1e-4)
    assert 0.03 < reported < 0.07  # the points' noise is 0.06


def test_the_preset_is_the_articles(run):
    result = run("approx --preset hsynapse --json", POINTS).json
    assert (result["layers"], result["epochs"]) == ([1, 10, 1], 2000)
    assert (
        result["settings"].items()
        >= {"eta": 0.9, "beta": [2], "init": 1, "activation": ["sigmoid"]}.items()
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n2,\n3,4\n", "line 3"),
        ("a,b,c\n1,2,3\n4,5,6\n", "two columns"),
        ("x,y\n1,2\n1,3\n", "more than one x"),
    ],
)
def test_bad_points(run, text, cause):
    Path("p.csv").write_text(text)
    assert cause in run("approx p.csv", code=1).err


def test_a_large_network_is_refused():
    with pytest.raises(bp.SettingError, match="small networks"):
        bp.train(bp.Network([100, 100, 1]), np.eye(100), np.ones((100, 1)), rule="lm")

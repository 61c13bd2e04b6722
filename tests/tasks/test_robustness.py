"""Accuracy on distorted letters."""

import numpy as np
import pytest

import backprop as bp
from backprop.plots.glyphs import robustness_figure
from backprop.plots.training import error_curve
from backprop.tasks.robustness import robustness


@pytest.fixture(scope="module")
def sturdy():
    return bp.fit(noise=0.2)


def test_a_noise_trained_network_keeps_up_with_the_nearest_template(sturdy):
    result = robustness(sturdy, sturdy.examples(), most=5)
    assert (sturdy.network.sizes, result.draws) == ([35, 20, 26], 1000)
    assert [level.amount for level in result.flipped] == [0, 1, 2, 3, 4, 5]
    assert all(level.network > level.template - 0.015 for level in result.flipped)
    network, template = robustness_figure(result).axes[0].lines
    assert list(network.get_ydata()) == [level.network for level in result.flipped]
    assert list(template.get_ydata()) == [level.template for level in result.flipped]


def test_the_draws_agree_with_trying_every_single_flip(run):
    run("train -o m.npz")
    level = run("evaluate m.npz --noise 1 --json").json["noise"]["flipped"][1]
    x, _ = bp.letters.patterns()
    flipped, truth = np.abs(x[:, None] - np.eye(35)).reshape(-1, 35), np.arange(26).repeat(35)
    network = bp.load("m.npz").network.predict(flipped).argmax(axis=1)
    template = np.abs(flipped[:, None] - x).sum(axis=2).argmin(axis=1)
    assert level["network"] == pytest.approx((network == truth).mean(), abs=0.004)
    assert level["template"] == pytest.approx((template == truth).mean(), abs=0.002)


def test_a_noisy_error_is_drawn_with_its_running_mean(sturdy):
    raw, mean, *_ = error_curve(sturdy.history, "", None).axes[0].lines
    np.testing.assert_array_equal(raw.get_ydata(), sturdy.history.erms)
    assert mean.get_ydata()[-1] == pytest.approx(sturdy.history.erms[-100:].mean())

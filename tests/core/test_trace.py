"""The signal inspector and the structure view."""

import numpy as np
import pytest

import backprop as bp

X, T = bp.letters.patterns()


def test_a_trace_holds_the_values_of_the_listings():
    net = bp.Network([35, 10, 26], beta=1.5, init=0.5)
    before = net.parameters.copy()
    hidden, output = bp.trace(net, X[0], T[0], eta=0.3).layers
    i1 = net.weights[0] @ X[0] + net.biases[0]
    o1 = 1 / (1 + np.exp(-1.5 * i1))
    i2 = net.weights[1] @ o1 + net.biases[1]
    o2 = 1 / (1 + np.exp(-1.5 * i2))
    e2 = (T[0] - o2) * o2 * (1 - o2)
    e1 = net.weights[1].T @ e2 * o1 * (1 - o1)
    for layer, below, values in ((hidden, X[0], (i1, o1, e1)), (output, o1, (i2, o2, e2))):
        np.testing.assert_allclose(np.vstack([layer.sums, layer.outputs, layer.deltas]), values)
        np.testing.assert_allclose(
            layer.changes, 0.3 * np.outer(values[2], [*below, 1]), atol=1e-15
        )
    np.testing.assert_array_equal(net.parameters, before)


def test_the_text_of_a_step_worked_by_hand():
    net = bp.Network([1, 1], init=0)  # the output is 0.5, so E = (1 - 0.5) * 0.5 * 0.5
    lines = bp.trace(net, [2], [1], eta=0.4).text("weights").splitlines()
    assert [" ".join(line.split()) for line in lines[-3:]] == [
        "1 0.000000 0.500000 1 +1.2500e-01 +1.0000e-01",
        "input 1 = 2 weight +0.000000 change +1.0000e-01",
        "bias weight +0.000000 change +5.0000e-02",
    ]


def test_detail_and_the_layer_filter():
    step = bp.trace(bp.Network([35, 10, 26]), X[0], T[0])
    assert len(step.text("layers").splitlines()) == 3
    assert "Layer 1" not in step.text(layers=[2])
    assert step.text("weights", [2]).count("   change ") == 26 * 11
    with pytest.raises(bp.SettingError, match="at most 2"):
        step.text(layers=[3])


def test_watching_does_not_change_the_training():
    watched, plain, steps = bp.Network([35, 10, 26]), bp.Network([35, 10, 26]), []
    bp.train(watched, X, T, epochs=2, inspector=bp.Inspector(steps.append, every=20))
    bp.train(plain, X, T, epochs=2, engine="numpy")
    assert [step.update for step in steps] == [1, 21, 41]
    np.testing.assert_array_equal(watched.parameters, plain.parameters)


def test_dead_and_saturated_neurons_are_found():
    net = bp.Network([35, 4, 26])
    net.weights[0][1] = 0
    net.weights[0][2], net.biases[0][2] = 40 * (np.arange(35) == 0), -20
    hidden, output = bp.inspect(net, X)
    assert (hidden.dead, hidden.saturated) == ((2,), (3,))
    assert (hidden.parameters, output.parameters, hidden.largest_weight) == (144, 130, 40)
    assert bp.inspect(net)[0].dead is None

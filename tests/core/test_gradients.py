"""Every activation and loss against finite differences, and proof that the check can fail."""

import numpy as np
import pytest
from checking import check_gradient

import backprop as bp
from backprop.core.activations import ACTIVATIONS, Activation

SMOOTH = [name for name in ACTIVATIONS if name not in {"step", "softmax"}]


def case(hidden, output, **more):
    random = np.random.default_rng(5)
    net = bp.Network([4, 5, 4, 3], [hidden, hidden, output], [0.7, 1.6, 1.3], init=0.8, **more)
    return net, random.normal(size=(7, 4)), random.dirichlet(np.ones(3), 7)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("name", SMOOTH)
def test_each_activation_in_every_layer(name, bias):
    check_gradient(*case(name, name, bias=bias, seed=2))


@pytest.mark.parametrize(
    ("output", "loss"),
    [("softmax", "squared"), ("softmax", "cross-entropy"), ("sigmoid", "cross-entropy")],
)
def test_each_loss(output, loss):
    check_gradient(*case("tanh", output), loss)


def test_a_slope_that_is_slightly_wrong_is_caught(monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "tanh", Activation(np.tanh, lambda y: 1 - 0.999 * y * y))
    with pytest.raises(AssertionError, match="Not equal"):
        check_gradient(*case("tanh", "sigmoid"))


def test_the_gradient_of_another_loss_is_caught():
    def squared(net, x, t, loss):
        return bp.gradient(net, x, t, "squared")

    with pytest.raises(AssertionError, match="Not equal"):
        check_gradient(*case("tanh", "sigmoid"), "cross-entropy", squared)


def test_a_gradient_of_zeros_does_not_pass():
    net, x, t = case("relu", "linear")
    net.biases[0] = -100
    with pytest.raises(AssertionError, match="flat layer"):
        check_gradient(net, x, t)

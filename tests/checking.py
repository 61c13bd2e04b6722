"""A finite-difference check of `bp.gradient`, against losses written out here."""

import numpy as np

import backprop as bp

STEP = 1e-6


def loss_of(net, x, t, loss="squared"):
    """Summed over outputs and averaged over patterns."""
    y = net.predict(x)
    if loss == "squared":
        each = (y - t) ** 2 / 2
    elif net.output.activation == "softmax":
        each = -t * np.log(y)
    else:
        each = -t * np.log(y) - (1 - t) * np.log(1 - y)
    return each.sum() / len(y)


def numeric_gradient(net, x, t, loss="squared"):
    """Central differences, one weight at a time, laid out like `net.parameters`."""
    net = net.copy()
    slopes = np.empty(net.parameters.size)
    for n, weight in enumerate(net.parameters.tolist()):
        net.parameters[n] = weight + STEP
        above = loss_of(net, x, t, loss)
        net.parameters[n] = weight - STEP
        slopes[n] = (above - loss_of(net, x, t, loss)) / (2 * STEP)
        net.parameters[n] = weight
    return slopes


def check_gradient(net, x, t, loss="squared", gradient=bp.gradient):
    """Fails unless every slope of a float64 network agrees, and every layer has some."""
    expected = numeric_gradient(net, x, t, loss)
    for slopes in net.split(expected):
        assert not slopes.size or np.abs(slopes).max() > 1e-5, "a flat layer proves nothing"
    np.testing.assert_allclose(gradient(net, x, t, loss), expected, rtol=1e-5, atol=1e-8)

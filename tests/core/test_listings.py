"""Both engines against Chyliński's listings 2 to 6, written out as plain loops."""

import math
from functools import cache

import numpy as np
import pytest

import backprop as bp

ETA, ALPHA, EPOCHS = 0.2, 0.6, 50


def respond(w, pattern, beta):
    """Listing 2. Each layer's outputs end in the 1 that the biases above it weigh."""
    o = [[*pattern, 1.0]]
    for layer in w:
        outputs = []
        for neuron in layer:
            total = 0.0
            for k in range(len(neuron)):
                total += o[-1][k] * neuron[k]
            outputs.append(1 / (1 + math.exp(beta * -total)))
        o.append([*outputs, 1.0])
    return o


def adapt(w, previous, o, target):
    """Listings 4 and 5."""
    e = [[(wanted - y) * y * (1 - y) for wanted, y in zip(target, o[-1], strict=False)]]
    for i in range(len(w) - 1, 0, -1):
        errors = []
        for j, y in enumerate(o[i][:-1]):
            errors.append(sum(y * (1 - y) * e[0][k] * w[i][k][j] for k in range(len(w[i]))))
        e.insert(0, errors)
    for i in range(len(w)):
        for j in range(len(w[i])):
            now, before = w[i][j], previous[i][j]
            for k in range(len(now)):
                old = now[k]
                now[k] += ETA * e[i][j] * o[i][k] + ALPHA * (old - before[k])
                before[k] = old


def as_lists(net):
    return [np.column_stack(pair).tolist() for pair in zip(net.weights, net.biases, strict=True)]


@cache
def by_the_listings(sizes, beta, init, repeat=1, limit=0.0):
    w, previous = (as_lists(bp.Network(sizes, beta=beta, init=init)) for _ in range(2))
    x, t = (part.tolist() for part in bp.letters.patterns())
    erms, updates = [], 0
    for _ in range(EPOCHS):
        rms = 0.0
        for pattern, target in zip(x, t, strict=True):
            for again in range(repeat):
                o = respond(w, pattern, beta)
                squared = sum((wanted - y) ** 2 for wanted, y in zip(target, o[-1], strict=False))
                if again == 0:
                    rms += squared
                elif math.sqrt(squared / len(target)) < limit:
                    break
                adapt(w, previous, o, target)
                updates += 1
        erms.append(math.sqrt(rms / (len(x) * len(t[0]))))
    return w, erms, updates


def agree(net, expected, **settings):
    x, t = bp.letters.patterns()
    history = bp.train(net, x, t, eta=ETA, alpha=ALPHA, epochs=EPOCHS, shuffle=False, **settings)
    assert history.engine == settings["engine"]
    np.testing.assert_allclose(history.erms, expected[1], rtol=0, atol=1e-9)
    for ours, theirs in zip(as_lists(net), expected[0], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("init", [0.5, 0.0147])
@pytest.mark.parametrize("beta", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("sizes", [(35, 10, 26), (35, 9, 7, 26)], ids=str)
def test_fifty_epochs(sizes, beta, init, engine):
    net = bp.Network(sizes, beta=beta, init=init)
    agree(net, by_the_listings(sizes, beta, init), engine=engine)


def test_a_pattern_is_repeated_until_its_own_error_is_small(engine):
    expected = by_the_listings((35, 10, 26), 1.15, 0.5, repeat=3, limit=0.13)
    assert 26 * EPOCHS < expected[2] < 3 * 26 * EPOCHS  # some repeats were cut short
    net = bp.Network([35, 10, 26], beta=1.15, init=0.5)
    agree(net, expected, engine=engine, repeat=3, target_error=0.13)


def test_the_comparison_notices_a_change_in_the_sixth_digit():
    net = bp.Network([35, 10, 26], beta=1.000001, init=0.5)
    with pytest.raises(AssertionError, match="Not equal"):
        agree(net, by_the_listings((35, 10, 26), 1.0, 0.5), engine="numpy")

"""Rules, schedules, batches and activations on both engines, against textbook NumPy."""

import numpy as np
import pytest

import backprop as bp

RANDOM = np.random.default_rng(1)
X, T = RANDOM.normal(size=(23, 5)), RANDOM.dirichlet(np.ones(3), 23)
SIZES = [5, 13, 7, 3]  # none fills a whole number of the processor's vectors


def arc(u):
    return np.clip(u, -np.pi / 2, np.pi / 2)


CURVES = {
    "sigmoid": lambda u: 1 / (1 + np.exp(-u)),
    "bipolar-sigmoid": lambda u: np.tanh(u / 2),
    "tanh": np.tanh,
    "unipolar-tanh": lambda u: 1 / (1 + np.exp(-2 * u)),
    "sine": lambda u: (1 + np.sin(2 * np.pi + arc(u))) / 2,
    "cosine": lambda u: (1 + np.cos(1.5 * np.pi + arc(u))) / 2,
    "linear": lambda u: u,
    "relu": lambda u: np.where(u > 0, u, 0),
    "softmax": lambda u: np.exp(u) / np.exp(u).sum(axis=1, keepdims=True),
    "step": lambda u: np.where(u > 0, 1.0, 0.0),
}


def momentum(alpha):
    change = 0

    def step(slope, eta):
        nonlocal change
        change = -eta * slope + alpha * change
        return change

    return step


def adam():
    m = v = n = 0

    def step(slope, eta):
        nonlocal m, v, n
        m, v, n = 0.9 * m + 0.1 * slope, 0.999 * v + 0.001 * slope**2, n + 1
        return -eta * (m / (1 - 0.9**n)) / (np.sqrt(v / (1 - 0.999**n)) + 1e-8)

    return step


def rprop():
    sizes, before = {}, {}

    def step(slopes, eta):
        changes = []
        for n, slope in enumerate(slopes):
            size, product = sizes.get(n, eta), slope * before.get(n, 0)
            if product > 0:
                size = min(size * 1.2, 50)
            elif product < 0:
                size, slope = max(size * 0.5, 1e-6), 0
            sizes[n], before[n] = size, slope
            changes.append(-np.sign(slope) * size)
        return np.array(changes)

    return step


def by_hand(net, step, eta, epochs, batch, loss=None):
    """`eta` takes the epochs done, with their fraction, and the errors of the whole ones."""
    net, errors = net.copy(), []
    for epoch in range(epochs):
        squared = 0
        for start in range(0, len(X), batch):
            x, t = X[start : start + batch], T[start : start + batch]
            squared += ((net.predict(x) - t) ** 2).sum()
            slopes = bp.gradient(net, x, t, loss)
            net.parameters += step(slopes, eta(epoch + start / len(X), errors))
        errors.append(np.sqrt(squared / T.size))
    return net.parameters, errors


def agree(net, expected, tolerance=1e-9, **settings):
    history = bp.train(net, X, T, shuffle=False, epochs=len(expected[1]), **settings)
    np.testing.assert_allclose(history.erms, expected[1], rtol=0, atol=tolerance)
    np.testing.assert_allclose(net.parameters, expected[0], rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", CURVES)
def test_what_each_activation_computes(name):
    net = bp.Network([5, 3], name, beta=1.7, init=1)
    sums = X @ net.weights[0].T + net.biases[0]
    np.testing.assert_allclose(net.predict(X), CURVES[name](1.7 * sums), atol=1e-12)


@pytest.mark.parametrize("name", [name for name in CURVES if name not in {"softmax", "step"}])
def test_each_activation_trains_along_its_gradient(name, engine):
    net = bp.Network(SIZES, name, beta=[0.8, 1.3, 0.6], init=0.6, bias=[True, False, True])
    expected = by_hand(net, adam(), lambda *_: 0.01, 4, 4)
    agree(net, expected, rule="adam", batch_size=4, engine=engine)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-4)])
@pytest.mark.parametrize("batch", [1, 2, 5, 17, 23, 100])
@pytest.mark.parametrize("rule", ["momentum", "adam"])
def test_batches_of_any_size(rule, batch, dtype, tolerance, engine):
    net, exact = (bp.Network(SIZES, ["tanh", "sigmoid", "softmax"], dtype=d) for d in (dtype, "f8"))
    expected = by_hand(
        exact, adam() if rule == "adam" else momentum(0.6), lambda *_: 0.02, 4, batch
    )
    agree(net, expected, tolerance, rule=rule, eta=0.02, batch_size=batch, engine=engine)
    assert net.parameters.dtype == net.predict(X).dtype == dtype


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
@pytest.mark.parametrize("output", ["sigmoid", "softmax"])
def test_rprop(output, loss, engine):
    net = bp.Network(SIZES, ["tanh", "tanh", output])
    expected = by_hand(net, rprop(), lambda *_: 0.1, 25, len(X), loss)
    agree(net, expected, rule="rprop", loss=loss, engine=engine)


@pytest.mark.parametrize("batch", [4, 23])
@pytest.mark.parametrize(
    ("schedule", "factor"),
    [
        ("constant", lambda done: 1),
        ("decay", lambda done: 10**-done),
        ("cosine", lambda done: np.cos(np.pi / 2 * done) ** 2),
    ],
)
def test_a_schedule_glides_from_epoch_to_epoch(schedule, factor, batch, engine):
    def eta(epoch, _):
        return 0.5 * np.interp(epoch, range(11), [factor(n / 10) for n in range(11)])

    net = bp.Network(SIZES)
    expected = by_hand(net, momentum(0.3), eta, 10, batch)
    agree(net, expected, eta=0.5, alpha=0.3, schedule=schedule, batch_size=batch, engine=engine)


def test_adaptive_eta_grows_while_the_error_falls(engine):
    net = bp.Network(SIZES)
    expected = by_hand(net, momentum(0), lambda n, _: 0.1 * 1.05 ** max(n - 1, 0), 12, len(X))
    agree(net, expected, eta=0.1, alpha=0, schedule="adaptive", batch_size="full", engine=engine)


def test_adaptive_eta_reins_in_a_run_that_would_diverge():
    settings = {"eta": 2, "alpha": 0, "batch_size": "full", "epochs": 300}
    with pytest.raises(bp.DivergedError):
        bp.train(bp.Network([5, 3], "linear"), X, T, **settings)
    history = bp.train(bp.Network([5, 3], "linear"), X, T, schedule="adaptive", **settings)
    design = np.column_stack([X, np.ones(len(X))])
    least = np.sqrt(np.linalg.lstsq(design, T)[1].sum() / T.size)
    assert history.erms[-1] == pytest.approx(least, rel=0.05)


def test_step_outputs_learn_by_the_perceptron_rule(engine):
    x, t = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array([[0], [0], [0], [1.0]])
    net = bp.Network([2, 1], "step", init=0.5)
    w, b = net.weights[0][0].copy(), net.biases[0][0]
    for row, (target,) in list(zip(x, t, strict=True)) * 20:
        miss = target - (w @ row + b > 0)
        w, b = w + 0.1 * miss * row, b + 0.1 * miss
    bp.train(net, x, t, eta=0.1, alpha=0, epochs=20, shuffle=False, engine=engine)
    np.testing.assert_allclose([*net.weights[0][0], net.biases[0][0]], [*w, b])
    assert (net.predict(x) == t).all()


def test_shuffling_presents_each_pattern_once_an_epoch_in_a_new_order():
    steps = []
    bp.train(bp.Network(SIZES), X, T, epochs=2, inspector=bp.Inspector(steps.append))
    first, second = np.reshape([step.rows for step in steps], (2, -1)).tolist()
    assert sorted(first) == sorted(second) == list(range(len(X))) != first != second


def test_the_engines_shuffle_alike():
    pytest.importorskip("numba")
    one, other = bp.Network(SIZES), bp.Network(SIZES)
    bp.train(one, X, T, epochs=20, engine="numpy")
    bp.train(other, X, T, epochs=20, engine="compiled")
    np.testing.assert_allclose(one.parameters, other.parameters, rtol=0, atol=1e-9)

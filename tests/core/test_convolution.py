import itertools

import numpy as np
import pytest
from checking import check_gradient
from hypothesis import given, settings
from hypothesis import strategies as st

import backprop as bp
from backprop.core import convolution, spec

RANDOM = np.random.default_rng(0)


def by_loops(x, kernel, stride, padding, window_value):
    x = np.pad(x, [(0, 0), (padding, padding), (padding, padding)])
    down, across = (range(0, side - kernel + 1, stride) for side in x.shape[1:])
    values = [[window_value(x[:, i : i + kernel, j : j + kernel]) for j in across] for i in down]
    return np.moveaxis(values, -1, 0)


@pytest.fixture(params=[2**21, 700], ids=["whole", "bands"])
def _bands(request, monkeypatch):
    monkeypatch.setattr(convolution, "BAND_BYTES", request.param)


@pytest.mark.usefixtures("_bands")
@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [(3, 1, 0), (3, 2, 1), (2, 3, 0), (5, 2, 2), (1, 1, 0)]
)
def test_convolution_equals_plain_loops(kernel, stride, padding):
    net = bp.Network(
        [(2, 7, 8), bp.Conv(3, kernel, stride, padding, activation="tanh", beta=0.7), 2], init=1
    )
    x = RANDOM.normal(size=(4, 2, 7, 8))
    kernels = net.weights[0].reshape(3, 2, kernel, kernel)

    def sums(window):
        return (kernels * window).sum(axis=(1, 2, 3)) + net.biases[0]

    expected = [np.tanh(0.7 * by_loops(p, kernel, stride, padding, sums)).ravel() for p in x]
    np.testing.assert_allclose(net.signals(x.reshape(4, -1), [0])[0], expected, atol=1e-12)


@pytest.mark.parametrize(("kernel", "stride"), [(2, 2), (3, 2), (2, 3), (1, 1)])
def test_pooling_equals_plain_loops(kernel, stride):
    net, x = (
        bp.Network([(2, 7, 8), bp.MaxPool(kernel, stride), 2]),
        RANDOM.normal(size=(3, 2, 7, 8)),
    )
    expected = [by_loops(p, kernel, stride, 0, lambda w: w.max(axis=(1, 2))).ravel() for p in x]
    np.testing.assert_array_equal(net.signals(x.reshape(3, -1), [0])[0], expected)


@pytest.mark.usefixtures("_bands")
@pytest.mark.parametrize(
    "layers",
    [
        [bp.Conv(2, 3, 2, activation="tanh"), bp.Conv(3, 2, 2, 1, activation="tanh", beta=1.5)],
        [bp.Conv(2, 2, activation="tanh", bias=False), bp.Conv(2, 3, 3, 2), 3],
        [bp.Conv(2, 2, activation="tanh"), bp.MaxPool(2), bp.Conv(2, 3, 1, 1, activation="tanh")],
        [bp.Conv(2, 2, activation="tanh"), bp.MaxPool(3, 2)],
        [bp.MaxPool(2, 1), bp.Conv(2, 2, activation="tanh"), bp.MaxPool(2, 3)],
    ],
)
def test_gradients_where_the_stride_does_not_divide_the_size(layers):
    net = bp.Network([(2, 8, 10), *layers, 2], init=0.6)
    check_gradient(net, RANDOM.normal(size=(3, 2, 8, 10)), RANDOM.random((3, 2)))


@pytest.mark.parametrize("pool", [bp.MaxPool(2), bp.MaxPool(3, 2)])
def test_a_tied_maximum_passes_its_error_once(pool):
    """On a flat picture all cells tie, and stay tied as a weight moves, so the slope exists."""
    net = bp.Network([(7, 7), bp.Conv(2, 2, activation="tanh"), pool, 2], init=0.6)
    check_gradient(net, np.ones((2, 7, 7)) * [[[0.5]], [[-1.0]]], RANDOM.random((2, 2)))


def test_hsynapse_has_the_published_counts():
    net = bp.Network([(29, 29), *spec.parse("conv6k5s2-conv50k5s2-100"), 10])
    assert (net.neurons, net.parameters.size) == (3215, 133_816)


def test_a_model_file_keeps_every_kind_of_layer(tmp_path):
    net = bp.Network([(9, 9), *spec.parse("conv3k3s2p1-pool3s1-drop0.25-4"), 2])
    bp.Model(net).save(tmp_path / "m.npz")
    loaded, x = bp.load(tmp_path / "m.npz").network, RANDOM.random((2, 81))
    assert loaded.layers == net.layers
    np.testing.assert_array_equal(loaded.predict(x), net.predict(x))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10-conv3", "before dense"),
        ("conv3k9", "does not fit"),
        ("conv3k2k2", "not a layer"),
        ("pool2p1", "not a layer"),
        ("drop1", "dropout rate"),
        ("conv0", "neurons"),
        ("", "not a layer"),
    ],
)
def test_a_bad_spec_names_its_cause(text, message):
    with pytest.raises(bp.SettingError, match=message):
        bp.Network([(5, 5), *spec.parse(text), 2])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"-- ksp.0123", "conv", "pool", "drop", "10"]), max_size=9).map(
        "".join
    )
)
def test_any_spec_is_refused_or_survives_being_spelled(text):
    try:
        layers = spec.parse(text)
    except bp.SettingError:
        return
    assert spec.parse(spec.spell(layers)) == layers


def test_spelling_drops_only_the_defaults():
    words = ["conv32k3p1", "pool2", "pool3s2", "drop0.25", "100", "conv10k10s10"]
    for pair in itertools.permutations(words, 2):
        assert spec.spell(spec.parse(" ".join(pair).upper())) == "-".join(pair)

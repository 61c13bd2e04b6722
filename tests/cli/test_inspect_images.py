"""`inspect` on networks that see pictures."""

import numpy as np
import pytest
from pages import digits
from PIL import Image
from scipy.signal import correlate2d

import backprop as bp
from backprop.plots.weights import weights_figure

LAYERS = "conv3k3-pool2-drop0.1-conv2k3s2-8"


def panels(figure):
    """Each panel's pictures, under its title."""
    titled = (axes for axes in figure.axes if axes.get_title("left"))
    return {a.get_title("left"): [image.get_array() for image in a.images] for a in titled}


@pytest.fixture(scope="module")
def model():
    return bp.fit(digits(40, "07"), format="images", layers=LAYERS, epochs=1)


def test_the_maps_are_the_picture_under_the_kernels_that_are_drawn(model):
    picture = digits(1, "7")[0][0] / np.float32(255)
    drawn = panels(weights_figure(model, picture))
    maps = zip(drawn["Layer 1 kernels"], model.network.biases[0], strict=True)
    expected = np.maximum(
        [correlate2d(picture, kernel, "valid") + bias for kernel, bias in maps], 0
    )
    np.testing.assert_allclose(drawn["Layer 1 feature maps"], expected, atol=1e-5)
    pooled = expected.reshape(3, 13, 2, 13, 2).max(axis=(2, 4))
    np.testing.assert_allclose(drawn["Layer 2 feature maps, pooled"], pooled, atol=1e-5)
    third_channel = model.network.weights[1][1, 18:].reshape(3, 3)
    np.testing.assert_array_equal(drawn["Layer 4 kernels"][1][4:, :3], third_channel)


def test_a_network_with_no_picture_gets_its_matrices():
    network = bp.Network([4, 3, 2])
    drawn = panels(weights_figure(bp.Model([network]), np.ones(4)))
    assert list(drawn) == ["Layer 1 weights", "Layer 2 weights"]
    np.testing.assert_array_equal(drawn["Layer 1 weights"][0], network.weights[0].T)


def test_inspect_takes_a_picture_with_no_label(run, folder, model):
    model.save("m.npz")
    Image.fromarray(digits(1)[0][0]).save("zero.png")
    assert "3x26x26" in run("inspect m.npz zero.png --plot maps.svg").out
    assert "Layer 4 feature maps" in (folder / "maps.svg").read_text("utf-8")
    assert "Give DATA after the model to look for" in run("inspect m.npz").out
    assert run("inspect m.npz --trace 7 --json").json["trace"]["targets"] == [[0, 1]]


def test_a_colour_model_with_no_sample_asks_for_data(run):
    x = np.random.default_rng(0).random((4, 8, 8, 3))
    bp.fit((x, list("abab")), format="images", layers="conv2k3", epochs=1).save("m.npz")
    assert "to draw its feature maps" in run("inspect m.npz --plot kernels.png").err

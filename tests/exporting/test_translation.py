"""Every activation, and new ones made of every ufunc that the exporters know."""

import numpy as np
import pytest
from exported import assert_agrees, through_c, through_onnx

import backprop as bp
from backprop.core import activations, formulas
from backprop.core.activations import ACTIVATIONS, Activation
from backprop.core.formulas import COMPOSED
from backprop.exporting.translation import SPELLINGS

X = np.random.default_rng(0).normal(size=(12, 2))


def function_of(ufunc):
    if ufunc in {np.sqrt, np.log, np.log1p, np.reciprocal, np.power}:
        return lambda z: ufunc(z * z + 0.5, *[-1.5] * (ufunc.nin - 1))
    return lambda z: 1.0 * ufunc(z, *[-0.5] * (ufunc.nin - 1))


@pytest.fixture
def add(monkeypatch):
    """Adds an activation for one test. The compiled engine never hears of it."""
    monkeypatch.setattr(formulas, "FORMULAS", [])

    def added(name, function):
        monkeypatch.setitem(activations.ACTIVATIONS, name, Activation(function, lambda y: y))

    return added


@pytest.fixture
def models(add):
    for ufunc in [*SPELLINGS, *COMPOSED]:
        add(f"new-{ufunc.__name__}".replace("_", "-"), function_of(ufunc))
    return {
        f"m{number}": bp.Model([bp.Network([2, 3], name, 0.7, init=1)])
        for number, name in enumerate(ACTIVATIONS)
    }


def expected(model):
    """Straight from the activation's function, without the engine."""
    network = model.network
    z = 0.7 * (X @ network.weights[0].T + network.biases[0])
    y = ACTIVATIONS[network.output.activation].function(z)
    return y / y.sum(axis=1, keepdims=True) if network.output.activation == "softmax" else y


def test_in_c(models, tmp_path):
    found = through_c(tmp_path, {name: (model, X) for name, model in models.items()}, "-std=c99")
    for name, (passed, outputs, _) in found.items():
        assert passed
        np.testing.assert_allclose(outputs, expected(models[name]), atol=1e-5, err_msg=name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_in_onnx(models, dtype, tmp_path):
    for model in models.values():
        bp.export(model.network.astype(dtype), tmp_path / "m.onnx")
        outputs = through_onnx(tmp_path / "m.onnx", X)["prediction"]
        np.testing.assert_allclose(outputs, expected(model), atol=1e-5, err_msg=repr(model))
        assert_agrees(model, X, outputs)


@pytest.mark.parametrize("name", ["m.h", "m.onnx"])
def test_an_unknown_ufunc_is_named(add, name, tmp_path):
    add("odd", np.cbrt)
    with pytest.raises(bp.DataError, match=r"odd uses numpy\.cbrt"):
        bp.export(bp.Network([2, 1], "odd"), tmp_path / name)

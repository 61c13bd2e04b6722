"""ONNX files, run in onnxruntime."""

import numpy as np
import pytest
from exported import MAKERS, assert_agrees, case, pictures, through_onnx

import backprop as bp
from backprop.tables.codec import TableCodec

onnx = pytest.importorskip("onnx")


def check(model, data, path):
    bp.export(model, path)
    onnx.checker.check_model(path, full_check=True)
    results = through_onnx(path, data)
    assert results["prediction"].shape == model.predict(data).shape
    assert_agrees(model, data, results.get("outputs", results["prediction"]), results["prediction"])


@pytest.mark.parametrize("name", MAKERS)
def test_onnxruntime_gives_what_predict_gives(name, tmp_path):
    check(*case(name), tmp_path / "m.onnx")


def test_the_table_of_these_tests_has_every_kind_of_preparation():
    codec = case("classes")[0].codec
    assert isinstance(codec, TableCodec)
    for field in ("codes", "flagged", "knots", "wave"):
        assert any(getattr(number, field) for number in codec.encoding.numbers)
    assert ["" in category.words for category in codec.encoding.categories] == [True, False]


@pytest.mark.parametrize("channels", [1, 3])
def test_convolution_and_pooling(channels, tmp_path):
    layers = [
        bp.Conv(4, 3, 1, 2, activation="relu"),
        bp.MaxPool(3, 2),
        bp.Dropout(0.2),
        bp.Conv(3, 2, 2, activation="sine", beta=2, bias=False),
        5,
    ]
    check(*pictures(layers, channels=channels, padding=1), tmp_path / "m.onnx")


def test_a_bare_float64_network_keeps_its_precision(tmp_path):
    network, x = bp.Network([1, 3, 1], "tanh", init=1), 1e9 + np.linspace(-1, 1, 9)[:, None]
    network.biases[0] = -1e9 * network.weights[0][:, 0]
    check(bp.Model([network]), x, tmp_path / "m.onnx")


def test_a_float64_convolution_runs_in_float32(tmp_path):
    network = bp.Network([(4, 4), bp.Conv(2), 2])
    check(bp.Model([network]), np.eye(16), tmp_path / "m.onnx")


def test_the_usual_marks_are_a_missing_category(tmp_path):
    model, data = case("words")
    bp.export(model, tmp_path / "m.onnx")
    data = data[:4].assign(colour=["", "NA", "nan", "pink"], shape="flat")
    *missing, unseen = through_onnx(tmp_path / "m.onnx", data)["prediction"]
    assert missing == pytest.approx(model.predict(data)[:3], abs=1e-6)
    assert abs(unseen - missing[0]) > 1e-4


def test_the_versions_are_ones_that_old_runtimes_take(tmp_path):
    bp.export(case("classes")[0], tmp_path / "m.onnx")
    proto = onnx.load(tmp_path / "m.onnx")
    assert proto.ir_version == 8
    assert {(o.domain, o.version) for o in proto.opset_import} == {("", 17), ("ai.onnx.ml", 3)}

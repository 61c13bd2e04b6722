"""The model file: what goes in comes out, and anything else gets a clear error."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backprop as bp

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.npz"
    bp.fit(chars="A-C", hidden=2, epochs=3).save(path)
    return path


def rewritten(saved, path, change):
    with np.load(saved, allow_pickle=False) as archive:
        arrays = dict(archive)
    meta = json.loads(arrays["meta"].tobytes())
    change(meta, arrays)
    np.savez(path, **arrays | {"meta": np.frombuffer(json.dumps(meta).encode(), np.uint8)})
    return path


def first_weights(values):
    def change(meta, arrays):
        arrays[meta["networks"][0]["weights"][0]["$array"]] = values

    return change


@seeded
@given(
    st.lists(st.integers(1, 6), min_size=2, max_size=4),
    st.sampled_from(["sigmoid", "tanh", "relu", "sine"]),
    st.floats(0.1, 5),
    st.booleans(),
    st.sampled_from(["float32", "float64"]),
)
def test_any_network_comes_back_the_same(saved, sizes, activation, beta, bias, dtype):
    net = bp.Network(sizes, activation, beta, init=1, bias=bias, dtype=dtype)
    bp.Model([net]).save(saved.with_name("any.npz"))
    back = bp.load(saved.with_name("any.npz")).network
    x = np.random.default_rng(0).normal(size=(3, sizes[0]))
    assert back.layers == net.layers
    np.testing.assert_array_equal(back.predict(x), net.predict(x), strict=True)


def test_a_trained_model_keeps_its_labels_settings_and_history(saved):
    model, back = bp.fit(chars="A-C", hidden=2, epochs=3), bp.load(saved)
    assert (back.labels, back.settings) == (("A", "B", "C"), model.settings)
    np.testing.assert_array_equal(back.history.erms, model.history.erms)


@seeded
@given(st.floats(0, 0.999))
def test_a_file_cut_anywhere_is_refused(saved, share):
    data = saved.read_bytes()
    saved.with_name("cut.npz").write_bytes(data[: int(share * len(data))])
    with pytest.raises(bp.DataError, match=r"cut short|not a backprop model"):
        bp.load(saved.with_name("cut.npz"))


@seeded
@given(st.floats(0, 0.9999), st.integers(1, 255))
def test_a_changed_byte_never_gives_other_weights(saved, share, mask):
    data = bytearray(saved.read_bytes())
    data[int(share * len(data))] ^= mask
    saved.with_name("changed.npz").write_bytes(data)
    try:
        model = bp.load(saved.with_name("changed.npz"))
    except bp.DataError:
        return
    np.testing.assert_array_equal(model.network.parameters, bp.load(saved).network.parameters)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda meta, _: meta.update(version=99), "newer backprop .format 99"),
        (lambda meta, _: meta.update(format="other"), "not a backprop model"),
        (lambda meta, _: meta.pop("networks"), "damaged"),
        (lambda meta, _: meta["codec"]["names"].pop(), "do not match"),
        (first_weights(np.zeros((2, 2))), "wrong shape"),
        (first_weights(np.full((2, 36), np.nan)), "not finite"),
        (first_weights(np.full((2, 36), 1.0, object)), "allow_pickle=False"),
    ],
)
def test_wrong_contents(saved, tmp_path, change, cause):
    with pytest.raises(bp.DataError, match=cause):
        bp.load(rewritten(saved, tmp_path / "m.npz", change))


def test_foreign_files_at_the_command_line(run, folder):
    np.savez("arrays.npz", x=np.zeros(3))
    (folder / "text.npz").write_text("hello")
    for name in ("arrays.npz", "text.npz"):
        assert "not a backprop model" in run("evaluate", name, code=1).err


def test_a_failed_save_leaves_the_old_model(saved, tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    model, path = bp.load(saved), tmp_path / "m.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(bp.DataError, match="No space"):
        model.save(path)
    model.network.parameters[0] = np.nan
    with pytest.raises(bp.DataError, match="NaN"):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]

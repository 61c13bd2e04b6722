"""What the server answers for the letters, the curve and the digits."""

import base64
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw

import backprop as bp
from backprop.web import digits, letters
from backprop.web.messages import thinned

VIEW = {"pixels": [0] * 35, "target": "A", "from": "B", "to": "H"}
POINTS = [[1, 2.5], [3.25, 7], [6, 3], [9, 8.12]]


def saved(answer, path):
    path.write_bytes(base64.b64decode(answer["file"]))
    return path


def test_pausing_and_going_back_change_nothing(ask):
    settings = {"hidden": "9", "eta": "0.9", "seed": 3}
    for epoch in (0, 1, 2, 50, 400, 5000, 30, 31):
        answer = ask("letters/run", **VIEW, settings=settings, epoch=epoch)
        if epoch:
            straight = bp.fit(**settings, epochs=epoch)
            history = straight.history
            assert (answer["epoch"], answer["converged"]) == (history.epochs, history.converged)
            assert answer["milestone"] == history.milestone
            assert answer["errors"]["y"][-1] == history.erms[-1]
            assert answer["weights"][0] == straight.network.weights[0].round(4).tolist()


def test_runs_side_by_side_do_not_mix_and_few_are_kept(monkeypatch):
    monkeypatch.setattr(letters, "MOST_KEPT", 3)
    monkeypatch.setattr(letters, "_kept", type(letters._kept)())
    asked = [{"settings": {"seed": n % 2}, "epoch": 1 + n * 7 % 20} for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(letters.trained, asked))
    for one, model in zip(asked, models, strict=True):
        straight = bp.fit(**one["settings"], epochs=one["epoch"])
        np.testing.assert_array_equal(model.network.parameters, straight.network.parameters)
    assert len(letters._kept) == 3


@pytest.mark.parametrize(("hidden", "epoch"), [(12, 37), (12, 5000), (2, 5000)])
def test_the_letters_command_makes_the_downloaded_model(ask, reproduces, folder, hidden, epoch):
    network = {"settings": {"hidden": hidden, "eta": "0.85", "beta": "1.15"}, "epoch": epoch}
    ask("letters/run", **VIEW, **network | {"epoch": 11})
    command = ask("letters/run", **VIEW, **network)["command"]
    reproduces(command, saved(ask("letters/model", **network), folder / "given.npz"))


def test_a_neurons_values_are_the_listings(ask):
    settings, x = {"hidden": 6, "beta": 1.5}, np.arange(35) % 3 == 0
    answer = ask("letters/look", settings=settings, epoch=300, pixels=(x * 1).tolist(), target="C")
    network = bp.fit(**settings, epochs=300).network
    (w1, w2), (b1, b2) = network.weights, network.biases
    hidden = 1 / (1 + np.exp(-1.5 * (w1 @ x + b1)))
    outputs = 1 / (1 + np.exp(-1.5 * (w2 @ hidden + b2)))
    deltas = (np.eye(26)[2] - outputs) * outputs * (1 - outputs)
    expected = [
        (w1 @ x + b1, hidden, (w2.T @ deltas) * hidden * (1 - hidden), b1),
        (w2 @ hidden + b2, outputs, deltas, b2),
    ]
    for layer, values in zip(answer["layers"], expected, strict=True):
        given = [layer[name] for name in ("sums", "outputs", "deltas", "biases")]
        np.testing.assert_allclose(given, values, rtol=1e-9, atol=1e-14)
    assert answer["ranking"][0] == outputs.argmax()


def test_the_morph_is_the_articles(ask):
    answer = ask("letters/run", **VIEW, epoch=5000)["morph"]
    assert answer["frames"] == bp.letters.morph("B", "H").tolist()
    assert "".join(answer["nearest"]) == "BBBBAAAAAHHH"
    assert (
        min(answer["outputs"][letter][n] for letter, n in zip("BAH", (0, 6, 11), strict=True)) > 0.9
    )


@pytest.mark.parametrize(
    "settings", [{"rule": "lm"}, {"rule": "adam", "seed": 2}, {"preset": "hsynapse", "hidden": 6}]
)
def test_a_replay_ends_on_the_fit(ask, settings):
    fit = ask("curve/fit", points=POINTS, settings=settings)
    frames = ask("curve/replay", points=POINTS, settings=settings)["frames"]
    assert frames[-1] == {name: fit[name] for name in frames[-1]}
    assert frames[0]["rmse"] > 1 > frames[-1]["rmse"]
    assert (np.diff([frame["epoch"] for frame in frames]) > 0).all()


def test_the_curve_is_made_of_the_neurons_that_are_shown(ask):
    fit = ask("curve/fit", points=POINTS, settings={"hidden": 3})
    total = np.array(fit["weights"]) @ fit["neurons"]
    assert np.corrcoef(total, fit["line"][::5])[0, 1] > 0.9999


def test_digits_come_with_their_maps(client):
    pad = Image.new("L", (digits.WIDTH, digits.HEIGHT), 255)
    blank = client.post("/api/digits", data=pad.tobytes()).json
    assert blank == {"text": "", "digits": []}
    ImageDraw.Draw(pad).line([(52, 20), (96, 22), (68, 82)], 0, 5)
    (digit,) = client.post("/api/digits", data=pad.tobytes()).json["digits"]
    assert digit["label"] == "7" != digit["runner_up"]
    (read,) = bp.read(pad).digits
    seen = np.frombuffer(base64.b64decode(digit["picture"]["values"]), np.uint8)
    np.testing.assert_allclose(seen.reshape(28, 28) / 255, read.picture, atol=1e-6)
    assert digit["maps"]
    for layer in digit["maps"]:
        values = base64.b64decode(layer["values"])
        assert (len(values), max(values)) == (np.prod(layer["shape"]), 255)


@pytest.mark.parametrize("count", [0, 1, 60, 5000])
def test_a_thinned_curve_keeps_its_ends(count):
    curve = thinned(np.arange(1, count + 1) / 2)
    assert curve["y"].tolist() == (curve["x"] / 2).tolist()
    assert min(count, 100) <= len(curve["x"]) <= 300
    assert not count or (curve["x"][0], curve["x"][-1]) == (1, count)

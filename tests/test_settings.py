"""Options, as typed and as given from Python."""

import shlex

import pytest

import backprop as bp
from backprop.settings import Settings


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("hidden", "64X32", (64, 32)),
        ("hidden", 10, (10,)),
        ("hidden", "none", ()),
        ("activation", "ReLU:unipolar_tanh", ("relu", "unipolar-tanh")),
        ("beta", "1:2.5", (1, 2.5)),
        ("epochs", "1e3", 1000),
        ("alpha", "1", 1),
        ("batch_size", "FULL", "full"),
        ("validation", "0.2", 0.2),
        ("validation", "held.txt", "held.txt"),
        ("size", "9×14", (9, 14)),
    ],
)
def test_values(name, typed, meant):
    assert Settings.of(**{name: typed}).given() == {name: meant}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"eta": "0,2"}, r"Write 0\.2"),
        ({"epochs": "5,000"}, "Write 5000"),
        ({"hidden": "64,32"}, "Write 64x32"),
        ({"eta": "nan"}, "positive"),
        ({"eta": "fast"}, "must be a number"),
        ({"epochs": 2.5}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"rule": "sgd"}, "Choose from: momentum"),
        ({"shuffle": "no"}, "True or False"),
        ({"encoding": "klingon"}, "Try utf-8"),
        ({"size": "9"}, "9x14"),
        ({"epoch": 5}, "Did you mean epochs"),
    ],
)
def test_refusals(values, cause):
    with pytest.raises(bp.SettingError, match=cause):
        Settings.of(**values)


def test_the_equivalent_command_trains_the_same_network(run):
    options = {"hidden": [6, 5], "beta": [1, 2, 0.5], "eta": 1 / 3, "bias": False, "chars": "A-C E"}
    options |= {"epochs": 4, "shuffle": True, "size": (6, 8), "target_error": 0}
    run("train -o m.npz", *shlex.split(Settings.of(**options).command())[1:])
    assert (bp.load("m.npz").network.parameters == bp.fit(**options).network.parameters).all()

"""Lists and ranges of settings."""

import pytest

import backprop as bp
from backprop.tasks.grid import cross


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("hidden", "4..6,10, 8x4,4", [(4,), (5,), (6,), (10,), (8, 4)]),
        ("hidden", range(2, 4), [(2,), (3,)]),
        ("hidden", [(8, 4), "none"], [(8, 4), ()]),
        ("eta", "0.1..0.3", [0.1, 0.2, 0.3]),
        ("eta", "0.1..0.8/0.3,1e-3", [0.1, 0.4, 0.7, 0.001]),
        ("beta", "1,1:2", [(1,), (1, 2)]),
        ("chars", "A,B", ["A,B"]),
    ],
)
def test_values(name, typed, meant):
    assert [getattr(settings, name) for settings in cross({name: typed}, 1)] == meant


def test_alpha_is_crossed_with_the_momentum_rule_only():
    grid = cross({"rule": "momentum,adam", "alpha": "0,0.5"}, 1)
    assert [(s.rule, s.alpha) for s in grid] == [("momentum", 0), ("momentum", 0.5), ("adam", None)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hidden": "13..4"}, "low to high"),
        ({"hidden": "4-13"}, r"write 4\.\.13"),
        ({"hidden": []}, "empty"),
        ({"hidden": "1..999999999999"}, "at most 100,000"),
        ({"hidden": "1..101", "epochs": range(1, 101)}, "101,000 runs"),
        ({"eta": "0.2,-1"}, "positive"),
        ({"hiden": 4}, "Did you mean hidden"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(bp.SettingError, match=cause):
        cross(options, 10)

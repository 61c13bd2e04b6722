"""How a run ends, resumes, keeps its best weights and refuses bad input."""

import sys

import numpy as np
import pytest

import backprop as bp

X, T = bp.letters.patterns()


def erms(net, x=X, t=T):
    return np.sqrt(np.mean((net.predict(x) - t) ** 2))


def letters_net(**more):
    return bp.Network([35, 10, 26], **more)


def test_training_stops_at_the_first_epoch_under_the_target(engine):
    net = letters_net()
    history = bp.train(net, X, T, eta=0.9, target_error=0.05, engine=engine)
    assert (history.converged, history.epochs) == (True, len(history.erms))
    assert history.erms[-1] < 0.05 <= history.erms[:-1].min()
    assert erms(net) < 0.05


def test_converged_is_false_short_of_a_target_and_none_without_one():
    assert bp.train(letters_net(), X, T, epochs=3, target_error=0.01).converged is False
    assert bp.train(letters_net(), X, T, epochs=3).converged is None


@pytest.mark.parametrize("seed", range(20))
def test_converged_holds_for_the_weights_that_rprop_returns(seed):
    net = letters_net(init=0.1, seed=seed)
    history = bp.train(net, X, T, rule="rprop", loss="cross-entropy", target_error=0.01)
    assert history.converged
    assert erms(net) < 0.01


def test_the_weights_that_validate_best_are_kept(engine):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 4))
    t = x[:, :1] + random.normal(size=(60, 1))
    net, held = bp.Network([4, 30, 1], ["tanh", "linear"]), (x[20:], t[20:])
    history = bp.train(net, x[:20], t[:20], rule="adam", epochs=80, validation=held, engine=engine)
    assert history.best_epoch == history.validation.argmin() + 1 < history.epochs
    assert erms(net, *held) == pytest.approx(history.validation.min())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"shuffle": False, "repeat": 2},
        {"rule": "adam", "batch_size": 7, "schedule": "cosine"},
        {"rule": "rprop"},
        {"schedule": "adaptive"},
        {"validation": (1 - X[:5], T[:5])},
        {"distort": lambda x, random: x + random.normal(0, 0.1, x.shape)},
    ],
    ids=lambda settings: " ".join(settings),
)
def test_stopping_and_resuming_changes_nothing(settings, engine):
    whole, parts = letters_net(), letters_net()
    settings = settings | {"epochs": 30, "engine": engine}
    expected = bp.train(whole, X, T, **settings)
    first = bp.train(parts, X, T, callback=lambda now: now.epoch == 13, **settings)
    assert (first.epochs, first.ending) == (13, "stopped")
    second = bp.train(parts, X, T, resume=first, **settings)
    np.testing.assert_array_equal(second.erms, expected.erms)
    np.testing.assert_array_equal(parts.parameters, whole.parameters)


def test_an_interrupt_leaves_the_weights_of_a_whole_epoch():
    def interrupt(step):
        if step.update == 2 * 26 + 9:
            raise KeyboardInterrupt

    net, expected = letters_net(), letters_net()
    with pytest.raises(bp.Interrupted) as caught:
        bp.train(net, X, T, callback=lambda _: None, inspector=bp.Inspector(interrupt))
    bp.train(expected, X, T, epochs=2, engine="numpy")
    assert caught.value.history.epochs == 2
    np.testing.assert_array_equal(net.parameters, expected.parameters)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_diverging_run_says_so_and_leaves_finite_weights(dtype, engine):
    net = letters_net(activation="linear", dtype=dtype)
    with pytest.raises(bp.DivergedError, match=r"diverged.*smaller eta") as caught:
        bp.train(net, X, T, eta=5, target_error=0.01, engine=engine)
    assert caught.value.history.converged is False
    assert np.isfinite(net.parameters).all()


def test_without_numba_the_numpy_engine_takes_over(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert bp.train(letters_net(), X, T, epochs=1).engine == "numpy"
    with pytest.raises(ImportError, match="pip install numba"):
        bp.train(letters_net(), X, T, engine="compiled")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"eta": -0.1}, "eta must be a positive"),
        ({"eta": float("nan")}, "eta must be a positive"),
        ({"alpha": 1.01}, "alpha must be .* 0 to 1"),
        ({"epochs": 0}, "epochs must be"),
        ({"batch_size": 2.5}, "batch size must be"),
        ({"rule": "adam", "alpha": 0.5}, "would ignore"),
        ({"rule": "rprop", "batch_size": 4}, "all patterns in one batch"),
        ({"restarts": 2}, "needs a target error"),
        ({"learning_rate": 1}, "Unknown setting 'learning_rate'"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(bp.SettingError, match=cause):
        bp.train(letters_net(), X, T, **settings)


def test_alpha_may_be_1():
    assert bp.train(letters_net(), X, T, alpha=1, epochs=2).epochs == 2


@pytest.mark.parametrize(
    ("x", "t", "cause"),
    [
        (np.where(np.arange(35) == 4, np.nan, X), T, r"x\[0, 4\] is NaN"),
        (X, np.where(T, np.inf, 0), r"t\[0, 0\] is infinite"),
        (X.T, T, r"x has shape \(35, 26\).*\(patterns, 35\)"),
        (X, T[:5], "26 rows and t has 5"),
        (X[:0], T[:0], "0 rows"),
        ([[1, 2], [3]], T, "rows of equal length"),
    ],
)
def test_bad_arrays_leave_the_network_alone(x, t, cause):
    net = letters_net()
    with pytest.raises(bp.DataError, match=cause):
        bp.train(net, x, t)
    np.testing.assert_array_equal(net.parameters, letters_net().parameters)


@pytest.mark.parametrize(
    ("layers", "more", "cause"),
    [
        ([35, 0, 26], {}, "number of neurons"),
        ([35], {}, "inputs and outputs"),
        ([35, 10, 26], {"beta": [1, 2, 3]}, "3 values for 2 layers"),
        ([35, 10, 26], {"activation": "softmax"}, "output layer only"),
        ([35, 10**7, 10**7], {}, "GB of memory"),
    ],
)
def test_bad_networks(layers, more, cause):
    with pytest.raises(bp.BackpropError, match=cause):
        bp.Network(layers, **more)


def test_a_hidden_step_layer_is_refused_with_the_reason():
    with pytest.raises(bp.SettingError, match="slope is 0"):
        bp.train(letters_net(activation="step"), X, T)

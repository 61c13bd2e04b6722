"""Restarts: failures are retried, stalls are cut short, and slow runs are left alone."""

import numpy as np
import pytest

import backprop as bp

X, T = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array([[0], [1], [1], [0.0]])
XOR = {"eta": 0.5, "alpha": 0.9, "target_error": 0.01, "epochs": 5000}


def xor(seed, **more):
    net = bp.Network([2, 2, 1], init=1, seed=seed)
    return net, bp.train(net, X, T, **XOR | more)


def test_xor_succeeds_from_every_seed_and_only_failures_are_restarted():
    failures = 0
    for seed in range(100):
        (_, alone), (net, watched) = xor(seed), xor(seed, restarts=10)
        assert watched.converged
        assert (net.predict(X).round() == T).all()
        assert (watched.attempt == 1) == alone.converged
        assert all(a.ending == "stalled" and a.epochs <= 2500 for a in watched.attempts[:-1])
        failures += not alone.converged
    assert 10 <= failures <= 30


@pytest.mark.parametrize(
    "settings", [{"hidden": 8}, {"hidden": "10x10"}, {"hidden": 13, "eta": 0.1}], ids=str
)
def test_the_letters_plateau_is_not_taken_for_a_stall(settings):
    history = bp.fit(restarts=3, **settings).history
    assert [attempt.ending for attempt in history.attempts] == ["converged"]


def test_when_all_fail_the_best_is_kept():
    net, history = xor(0, restarts=4, epochs=30)
    errors = [attempt.erms for attempt in history.attempts]
    assert (history.converged, len(set(errors))) == (False, 5)
    assert history.attempt == np.argmin(errors) + 1
    assert np.sqrt(np.mean((net.predict(X) - T) ** 2)) == pytest.approx(min(errors))


def test_divergence_is_reported_only_after_every_attempt():
    with pytest.raises(bp.DivergedError) as caught:
        bp.train(bp.Network([2, 2, 1], "linear"), X, T, **XOR | {"eta": 50, "restarts": 2})
    assert [attempt.ending for attempt in caught.value.history.attempts] == ["diverged"] * 3

"""Dropout, weight decay and the patterns' weights."""

import numpy as np
import pytest

import backprop as bp
from backprop.core import deferred

RANDOM = np.random.default_rng(1)
X, T = RANDOM.normal(size=(12, 5)), RANDOM.random((12, 3))


def test_dropout_silences_its_share_afresh_and_scales_the_rest():
    net, traces = bp.Network([200, bp.Dropout(0.3), 1]), []
    bp.train(net, np.ones((1, 200)), [[0.5]], epochs=300, inspector=bp.Inspector(traces.append))
    passed = np.concatenate([trace.layers[0].inputs for trace in traces])
    np.testing.assert_allclose(np.unique(passed), [0, 1 / 0.7])
    assert (passed == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert (passed[1:] + passed[:-1] == 0).mean() == pytest.approx(0.09, abs=0.02)


def test_errors_pass_back_through_the_same_mask():
    net = bp.Network([5, 40, bp.Dropout(0.5), 3], activation="linear")
    hidden, output = bp.trace(net, X[0], T[0]).layers
    gain = output.inputs / hidden.outputs
    np.testing.assert_allclose(hidden.deltas, output.deltas @ net.weights[1] * gain)


def test_predicting_drops_nothing():
    plain, dropping = bp.Network([5, 4, 3]), bp.Network([5, 4, bp.Dropout(0.5), 3])
    np.testing.assert_array_equal(dropping.predict(X), plain.predict(X))


@pytest.mark.parametrize("batch", [1, 5])
def test_the_engines_drop_the_same_neurons(batch):
    pytest.importorskip("numba")
    nets = [bp.Network([5, bp.Dropout(0.2), 9, bp.Dropout(0.4), 3]) for _ in range(2)]
    for net, engine in zip(nets, ["numpy", "compiled"], strict=True):
        bp.train(net, X, T, epochs=20, batch_size=batch, engine=engine)
    np.testing.assert_allclose(nets[0].parameters, nets[1].parameters, atol=1e-11)


@pytest.mark.parametrize("rule", ["momentum", "adam"])
def test_weight_decay_takes_its_share_of_each_weight(rule, engine):
    start = bp.Network([5, 4, 3], init=1)
    plain, decayed = start.copy(), start.copy()
    for net, decay in ((plain, 0), (decayed, 0.5)):
        bp.train(
            net,
            X,
            T,
            rule=rule,
            eta=0.1,
            weight_decay=decay,
            epochs=1,
            batch_size="full",
            engine=engine,
        )
    np.testing.assert_allclose(plain.parameters - decayed.parameters, 0.05 * start.parameters)


def test_a_weight_counts_like_that_many_copies(engine):
    counts = np.arange(12) % 4
    weighted, copied = bp.Network([5, 4, 3]), bp.Network([5, 4, 3])
    how = {"epochs": 10, "batch_size": "full", "engine": engine}
    first = bp.train(weighted, X, T, weights=counts, validation=(X, T, counts), **how)
    many = X.repeat(counts, 0), T.repeat(counts, 0)
    second = bp.train(copied, *many, validation=many, **how)
    np.testing.assert_allclose(weighted.parameters, copied.parameters, atol=1e-12)
    np.testing.assert_allclose([first.erms, first.validation], [second.erms, second.validation])


@pytest.mark.parametrize("weights", [[1] * 11, [-1] + [1] * 11, [0] * 12])
def test_bad_weights_are_refused(weights):
    with pytest.raises(bp.DataError, match="weights must be"):
        bp.train(bp.Network([5, 3]), X, T, weights=weights)


def test_patterns_made_on_demand_train_like_kept_ones(monkeypatch, engine):
    monkeypatch.setattr(deferred, "SMALL", 0)
    kept, made = bp.Network([5, 4, 3]), bp.Network([5, 4, 3])
    bp.train(kept, X, T, epochs=9, batch_size=5, engine=engine)
    bp.train(
        made,
        deferred.Deferred(X.__getitem__, np.arange(12), (5,)),
        T,
        epochs=9,
        batch_size=5,
        engine=engine,
    )
    np.testing.assert_array_equal(made.parameters, kept.parameters)

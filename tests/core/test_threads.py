"""A step shared among threads gives what one thread gives."""

import gc
import operator
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import backprop as bp
from backprop.core import split, threads
from backprop.core.steps import Plan

RANDOM = np.random.default_rng(2)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("rows", "batch"), [(601, 600), (203, 67), (130, 64)])
def test_compiled_threads_agree_to_the_bit_and_with_numpy(monkeypatch, rows, batch, dtype):
    pytest.importorskip("numba")
    monkeypatch.setattr("backprop.core.compiled.engine.THREAD_WORK", 1)
    x, t = RANDOM.normal(size=(rows, 301)), np.eye(5)[RANDOM.integers(5, size=rows)]
    results = []
    for engine, cores in [("compiled", 1), ("compiled", 2), ("compiled", 3), ("numpy", 1)]:
        monkeypatch.setattr(threads, "allowed", lambda cores=cores: cores)
        net = bp.Network(
            [301, 100, bp.Dropout(0.2), 19, 5], ["tanh", "tanh", "softmax"], dtype=dtype
        )
        history = bp.train(
            net, x, t, weights=np.arange(rows), eta=0.05, epochs=3, batch_size=batch, engine=engine
        )
        results.append(np.concatenate([net.parameters, history.erms]))
    np.testing.assert_array_equal(results[1], results[0])
    np.testing.assert_array_equal(results[2], results[0])
    np.testing.assert_allclose(results[3], results[0], atol=1e-12 if dtype == "float64" else 1e-5)


@pytest.mark.parametrize("engine", ["numpy", "auto"])
def test_a_split_batch_learns_what_a_whole_one_does(monkeypatch, engine):
    x, t, results = RANDOM.normal(size=(300, 6, 6)), RANDOM.random((300, 2)), []
    for worth, cores in [(0, 1), (0, 3), (np.inf, 1)]:
        monkeypatch.setattr(split, "WORTH", worth)
        monkeypatch.setattr(threads, "allowed", lambda cores=cores: cores)
        layers = (
            bp.Conv(5, 2, activation="relu"),
            bp.Conv(3, padding=1),
            bp.MaxPool(),
            bp.Dropout(0.2),
        )
        net = bp.Network([(6, 6), *layers, 7, 2])
        history = bp.train(net, x, t, rule="adam", epochs=3, batch_size=131, engine=engine)
        results.append(np.concatenate([net.parameters, history.erms]))
    np.testing.assert_array_equal(results[1], results[0])
    np.testing.assert_allclose(results[2], results[0], atol=1e-10)


def test_a_job_that_fails_on_another_thread_fails_here():
    with pytest.raises(ZeroDivisionError):
        threads.Crew(2).do([int, lambda: 1 / 0])


def test_a_run_with_dropout_resumes_exactly(engine):
    x, t = RANDOM.normal(size=(23, 4)), RANDOM.random((23, 2))
    whole, parts = (bp.Network([4, 9, bp.Dropout(0.4), 2]) for _ in range(2))
    how = {"batch_size": 5, "engine": engine}
    bp.train(whole, x, t, epochs=6, **how)
    bp.train(parts, x, t, epochs=6, resume=bp.train(parts, x, t, epochs=2, **how), **how)
    np.testing.assert_array_equal(parts.parameters, whole.parameters)


def test_the_adaptive_schedule_learns_the_letters():
    assert bp.fit(schedule="adaptive").history.converged


@pytest.mark.parametrize("first", [bp.Dropout(), bp.Conv(2)])
def test_many_rows_get_the_answers_of_a_few(monkeypatch, first):
    monkeypatch.setattr(threads, "allowed", lambda: 3)
    net, x = (
        bp.Network([(9, 9), first, 37, 5], ["tanh", "softmax"]),
        RANDOM.normal(size=(30_001, 81)),
    )
    for _ in range(2):  # the second time, with buffers that are already there
        net.parameters += RANDOM.normal(0, 0.1, net.parameters.size)
        few = np.concatenate([net.predict(part) for part in np.array_split(x, 100)])
        np.testing.assert_allclose(net.predict(x), few, atol=1e-12)


def test_a_compiled_job_keeps_its_memory_alive(monkeypatch):
    """After a second Ctrl-C, nobody waits for the other threads to leave the machine code."""
    pytest.importorskip("numba")
    monkeypatch.setattr("backprop.core.compiled.engine.THREAD_WORK", 1)
    monkeypatch.setattr(threads, "allowed", lambda: 2)
    running, buffers = [], []

    def left_behind(crew, jobs, abandon):
        running.append(jobs[1])
        raise KeyboardInterrupt

    def watched(*arguments):
        plan = Plan(*arguments)
        buffers.append(weakref.ref(plan.passes.miss.base))
        return plan

    monkeypatch.setattr(threads.Crew, "do", left_behind)
    monkeypatch.setattr("backprop.core.compiled.engine.Plan", watched)
    with pytest.raises(bp.Interrupted):
        bp.train(bp.Network([2, 1]), np.ones((64, 2)), np.ones((64, 1)), batch_size=64)
    gc.collect()
    assert [buffer() is not None for buffer in buffers] == [True]


def test_any_thread_can_set_and_lift_the_blas_limit():
    def counts():
        return {library["num_threads"] for library in threads._blas().info()}

    if (usual := counts()) <= {1}:
        pytest.skip("BLAS has one thread already")
    with ThreadPoolExecutor(1) as other:
        for enters, leaves in product([operator.call, other.submit], repeat=2):
            limit = threads.one_blas_thread()
            enters(limit.__enter__)
            during = other.submit(counts).result()
            leaves(limit.__exit__, None, None, None)
            assert (during, other.submit(counts).result()) == ({1}, usual)

"""Jobs on threads, on processes and on a real dask cluster on this machine."""

import os
import socket
import sys
from itertools import count, islice

import psutil
import pytest

import backprop as bp
from backprop.jobs import Workers


@pytest.mark.parametrize(("jobs", "threads"), [(1, False), (2, True), (2, False)])
def test_every_task_is_done_once(jobs, threads):
    with Workers(jobs).sharing(lambda ten, n: (ten * n, os.getpid()), 10, threads) as results:
        values, places = zip(*results(range(30)), strict=True)
    assert sorted(values) == list(range(0, 300, 10))
    assert (os.getpid() in places) == (jobs == 1 or threads)


def test_tasks_are_drawn_only_as_they_are_needed():
    tasks = count()
    with Workers(2).sharing(pow, 1, threads=True) as results:
        assert list(islice(results(tasks), 5)) == [1] * 5
    assert next(tasks) < 20


def test_an_error_in_a_job_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Workers(2).sharing(divmod, 1, threads=True) as results:
        list(results([1, 0]))


def test_a_worker_that_dies_is_explained():
    with (
        pytest.raises(bp.BackpropError, match="fewer --jobs"),
        Workers(2).sharing(lambda _, code: os._exit(code), None) as results,
    ):
        list(results([1]))


def test_jobs_with_a_cluster_is_refused():
    with pytest.raises(bp.SettingError, match="would be ignored"):
        Workers(2, "tcp://127.0.0.1:1")


def test_a_cluster_needs_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="pip install distributed"):
        bp.sweep(cluster="unused")


def test_a_scheduler_that_does_not_answer(run, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("backprop.jobs.CONNECT_SECONDS", 0.2)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        assert (
            f"No dask scheduler answers at {address}" in run("sweep --cluster", address, code=1).err
        )


def local_cluster(**more):
    return pytest.importorskip("distributed").LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        threads_per_worker=1,
        silence_logs=50,
        **more,
    )


OPTIONS = {"hidden": "4..7", "seeds": 15, "epochs": 30, "engine": "numpy"}


def test_a_sweep_on_a_cluster_survives_losing_the_worker_that_holds_the_data():
    with local_cluster(n_workers=2) as cluster:
        pids, killed = {w.worker_address: w.pid for w in cluster.workers.values()}, []

        def kill(done, total):
            if done == 3:
                tasks = dict(cluster.scheduler.tasks)
                (data,) = (task for key, task in tasks.items() if key.startswith("loads"))
                killed.append(pids[next(iter(data.who_has)).address])
                psutil.Process(killed[0]).kill()

        there = bp.sweep(cluster=cluster.scheduler_address, progress=kill, **OPTIONS)
    here = bp.sweep(jobs=1, **OPTIONS)
    assert len(killed) == 1
    assert [run["erms"] for run in there.runs] == [run["erms"] for run in here.runs]


def test_losing_the_scheduler_is_a_plain_error_and_keeps_the_finished_runs(folder):
    with (
        local_cluster(n_workers=1) as cluster,
        pytest.raises(bp.BackpropError, match="lost the work"),
    ):
        bp.sweep(
            cluster=cluster.scheduler_address,
            progress=lambda done, total: done == 3 and cluster.close(),
            output="runs.csv",
            **OPTIONS,
        )
    assert 1 + 3 <= len((folder / "runs.csv").read_text().splitlines()) < 1 + 60

"""Stopping, failing and ending, with several workers."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import psutil
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

from mkl_core.parallel import run_each, workers
from mkl_core.progress import checkpoint, reporting
from mkl_core.resources import one_thread
from tests.conftest import ROOT


def jobs():
    """Made inside a function, so that they travel to a worker by value."""

    def until_released(folder, name):
        (folder / f"began-{name}").touch()
        for _ in range(3_000):
            if (folder / "release").exists():
                break
            checkpoint()
            time.sleep(0.01)
        (folder / f"finished-{name}").touch()
        return name

    def failing():
        raise ZeroDivisionError("planted")

    return until_released, failing


@contextmanager
def dask_workers():
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, workers(1, cluster.scheduler_address):
        yield


@pytest.mark.simulation
@pytest.mark.parametrize("pool", [lambda: workers(2), dask_workers], ids=["processes", "dask"])
def test_one_stop_ends_the_fits_under_way_and_starts_no_more(pool, tmp_path):
    def stop_once_begun(done, label):
        if any(tmp_path.glob("began-*")):
            raise KeyboardInterrupt

    with pool():
        with pytest.raises(KeyboardInterrupt), reporting(stop_once_begun):
            run_each(jobs()[0], [(tmp_path, name) for name in range(6)], "")
        assert {path.name for path in tmp_path.iterdir()} <= {"began-0", "began-1"}
        assert run_each(pow, [(2, 3), (3, 2)], "") == [8, 9]


@pytest.mark.simulation
def test_one_visitors_error_leaves_anothers_study_running(tmp_path):
    (until_released, failing), results = jobs(), []

    def other_visitor():
        with workers(3):
            results.extend(run_each(until_released, [(tmp_path, "a"), (tmp_path, "b")], ""))

    (other := threading.Thread(target=other_visitor)).start()
    while other.is_alive() and not any(tmp_path.iterdir()):
        time.sleep(0.02)
    with workers(3), pytest.raises(ZeroDivisionError, match="planted"):
        run_each(failing, [(), ()], "")
    (tmp_path / "release").touch()
    other.join()
    assert results == ["a", "b"]


@pytest.mark.simulation
def test_workers_end_with_a_killed_command():
    program = (
        "import os, time; from mkl_core.parallel import run_each, workers\n"
        "with workers(2): print(*run_each(os.getpid, [(), ()], ''), flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, stdout=subprocess.PIPE) as command:
        pool = [psutil.Process(int(pid)) for pid in command.stdout.readline().split()]
        command.kill()
    assert pool
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(pool, timeout=5)[1])


def test_a_limit_on_threads_that_overlaps_another_does_not_last():
    with threadpool_limits(2, "blas"):
        before, foreign = threadpool_info(), threadpool_limits(1, "blas")
        with one_thread():
            foreign.restore_original_limits()
        assert threadpool_info() == before

"""Workers on a real Dask cluster give what this process gives."""

import json
import os
import socket
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from automl_core import AutoMLError
from automl_core.core.records import Workers
from automl_core.workers import tasks as parallel
from cli.tables import LINEAR, write_table
from workers import commands

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")

PLUGIN = """
import os, warnings
from contextlib import suppress
from sklearn.naive_bayes import GaussianNB
from automl_core.plugin import Model, hookimpl

class Own(GaussianNB):
    def fit(self, X, y):
        warnings.warn("Own is an example.")
        if os.getpid() != {spared}:
            with suppress(FileNotFoundError):
                os.rmdir({fuse!r})
                os.kill(os.getpid(), 9)
        return super().fit(X, y)

@hookimpl
def automl_models():
    return [Model(name="own", build=lambda params: Own())]
"""


class Cluster:
    """A scheduler and its workers, each a process of its own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port", "0")
        self.client = distributed.Client(
            scheduler_file=folder / "scheduler.json", timeout=300, set_as_default=False
        )
        self.address = self.client.scheduler.address

    def start(self, role, *flags):
        flags += ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        flags += ("--scheduler-file", "scheduler.json")
        places = {"log": self.folder / "log", "folder": self.folder}
        self.processes.append(commands.start(f"distributed.cli.dask_{role}", *flags, **places))
        return self.processes[-1]

    def workers(self):
        return [process for process in self.processes[1:] if process.is_alive()]

    def with_workers(self, count):
        """At least so many, with two threads each. One that a test killed may still be dying."""
        deadline = time.monotonic() + 300
        while len(self.client.run(os.getpid, on_error="ignore")) < count:
            assert time.monotonic() < deadline
            for _ in range(count - len(self.workers())):
                self.start("worker", "--no-nanny", "--nthreads", "2")
            time.sleep(0.1)
        return self

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.join()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(scheduler):
    return scheduler.with_workers(2)


def on_cluster(cluster, work, items=(1,), versions=()):
    return parallel.map_unordered(work, items, Workers(cluster=cluster.address), dict(versions))


def result(automl, *search):
    """All that a run gave, apart from its number and its times."""
    shown = json.loads(automl(*search, "--json").stdout)
    trials = json.loads(automl("trials", "last", "--json").stdout)
    return (
        shown | {"run": 0, "started_at": 0, "finished_at": 0},
        [trial | {"seconds": 0} for trial in trials],
    )


def refusal(automl, *flags):
    write_table()
    said = automl(*LINEAR, *flags, status=1).stderr
    assert not Path("automl.db").exists()
    return said


def test_an_unreachable_scheduler_is_named(automl, monkeypatch):
    monkeypatch.setattr("automl_core.workers.cluster.PATIENCE", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in refusal(automl, "--cluster", address)


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1", "scheduler.json"])
def test_a_malformed_address_is_named(automl, address):
    assert "Write tcp://HOST:PORT" in refusal(automl, "--cluster", address)


def test_a_missing_extra_is_named(automl, scheduler, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[cluster]" in refusal(automl, "--cluster", scheduler.address)


def test_a_worker_without_an_installed_plugin_is_named(automl, cluster, tmp_path, monkeypatch):
    Path("only_here.py").write_text(PLUGIN.format(fuse="absent", spared=0))
    info = Path("only_here-1.0.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Name: only-here\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[automl]\nown = only_here\n")
    monkeypatch.syspath_prepend(tmp_path)
    said = refusal(automl, "--model", "own", "--cluster", cluster.address)
    assert "it lacks own (only-here 1.0)" in said
    assert min(cluster.client.nthreads()) in said


def test_a_worker_with_another_version_takes_no_task(cluster):
    with pytest.raises(AutoMLError, match=f"its numpy is {np.__version__}, not 1.0"):
        parallel.check_workers(Workers(cluster=cluster.address), {"numpy": "1.0"})
    with pytest.raises(AutoMLError, match="joined later"):
        list(on_cluster(cluster, str, versions={"numpy": "1.0"}))


def test_data_travels_once_and_results_come_as_they_finish(cluster, tmp_path):
    data = np.random.default_rng(0).normal(size=(2000, 100))

    def task(data, item):
        (tmp_path / f"worker-{os.getpid()}").touch()
        while item == 19 and not (tmp_path / "seen").exists():
            time.sleep(0.05)
        time.sleep(0.05)
        return item

    def received():
        logs = cluster.client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
        return sum(transfer["total"] for log in logs.values() for transfer in log)

    before = received()
    results = on_cluster(cluster, partial(task, data), range(20))
    first = next(results)
    (tmp_path / "seen").touch()
    assert sorted([first, *results]) == list(range(20))
    assert len(list(tmp_path.glob("worker-*"))) == 2
    assert (received() - before) // data.nbytes == 1  # from the other worker


def test_the_result_is_the_local_one_with_a_plugin_file_and_a_killed_worker(
    automl, cluster, tmp_path
):
    write_table()
    Path("own.py").write_text(PLUGIN.format(fuse=str(tmp_path / "fuse"), spared=os.getpid()))
    search = (*LINEAR, "--model", "own", "--plugin", "own.py")
    local = result(automl, *search)
    assert "Own is an example." in [warning["message"] for warning in local[0]["warnings"]]
    Path("fuse").mkdir()
    assert result(automl, *search, "--cluster", cluster.address) == local
    assert len(cluster.workers()) == 1
    here, there = (automl("predict", run, "data.csv", "--plugin", "own.py") for run in (1, 2))
    assert here.stdout == there.stdout


def test_a_task_that_dask_gives_up_ends_the_run(scheduler):
    cluster = scheduler.with_workers(1)
    cluster.client.run_on_scheduler(
        lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0)
    )
    with pytest.raises(AutoMLError, match="killed several workers"):
        list(on_cluster(cluster, os._exit))


def test_a_scheduler_without_workers_is_named(automl, scheduler, monkeypatch):
    wait = distributed.Client.wait_for_workers
    monkeypatch.setattr(distributed.Client, "wait_for_workers", lambda c, n, **_: wait(c, n, 0.2))
    for worker in scheduler.workers():
        worker.kill()
        worker.join()
    while scheduler.client.nthreads():
        time.sleep(0.05)
    assert f"{scheduler.address} has no workers" in refusal(automl, "--cluster", scheduler.address)


def test_a_lost_scheduler_ends_the_run(scheduler):
    """It takes the module's cluster with it, so it is the last to use it."""

    def kill_once_asked():
        while not scheduler.client.run_on_scheduler(
            lambda dask_scheduler: any(key.startswith("_do") for key in dask_scheduler.tasks)
        ):
            time.sleep(0.05)
        scheduler.scheduler.kill()

    threading.Thread(target=kill_once_asked, daemon=True).start()
    with pytest.raises(AutoMLError, match="the scheduler went away"):
        list(on_cluster(scheduler, time.sleep, [3600]))

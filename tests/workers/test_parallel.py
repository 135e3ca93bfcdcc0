"""Workers on this machine's other cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from automl_core import AutoMLError
from automl_core.core.records import Workers
from automl_core.search.threads import single_threaded
from automl_core.workers import tasks as parallel
from automl_core.workers.processes import on_cores


def on_two_cores(task, items=(1, 2)):
    return parallel.map_unordered(task, items, Workers(2), {})


def test_a_search_uses_one_thread_even_if_its_parent_has_used_more():
    """OpenMP's threads do not survive a fork, so a worker that wanted them would hang."""

    def threads():
        HistGradientBoostingRegressor(max_iter=2).fit(np.eye(50), np.arange(50))
        # Under Wine, Microsoft's OpenMP reports every core, whatever its limit.
        return {pool["num_threads"] for pool in threadpool_info() if pool["prefix"] != "vcomp"}

    def search(_):
        with single_threaded():
            return threads()

    with threadpool_limits(2):
        assert threads() == {2}
        assert [search(0), *on_two_cores(search)] == [{1}, {1}, {1}]
        assert threads() == {2}


def test_every_task_is_done_once_and_prints_to_stderr(capfd):
    def task(item):
        os.write(sys.stdout.fileno(), b".")
        return item

    assert sorted(on_two_cores(task, range(30))) == list(range(30))
    assert capfd.readouterr() == ("", "." * 30)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_the_first_failure_ends_the_other_tasks():
    def task(item):
        if item == 2:
            raise AutoMLError("The second failed.")
        time.sleep(3600)

    before = set(multiprocessing.active_children())
    with pytest.raises(AutoMLError, match="The second failed"):
        list(on_two_cores(task, range(1, 30)))
    assert set(multiprocessing.active_children()) <= before


def test_an_unexpected_error_keeps_the_workers_traceback():
    def divide(item):
        return item / 0

    with pytest.raises(ZeroDivisionError) as raised:
        list(on_two_cores(divide))
    assert "in divide" in str(raised.value.__cause__)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_while_workers_start_is_not_lost_and_leaves_none(capfd):
    presses = [signal.SIGINT]
    os.register_at_fork(after_in_parent=lambda: presses and signal.raise_signal(presses.pop()))
    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt):
        list(on_two_cores(str))
    assert set(multiprocessing.active_children()) <= before
    assert capfd.readouterr().err == ""


def test_local_workers_also_start_inside_a_joblib_worker():
    def pids():
        return os.getpid(), set(on_cores(2, lambda _: os.getpid(), [1, 2]))

    for parent, workers in [pids(), *joblib.Parallel(2)([joblib.delayed(pids)()])]:
        assert workers
        assert parent not in workers


def test_threads_keep_their_own_warnings():
    def search(name):
        with single_threaded() as problems:
            warnings.warn(name, stacklevel=1)
            bystander = threading.Thread(target=warnings.warn, args=["another thread's"])
            bystander.start()
            bystander.join()
        return [problem.message for problem in problems]

    filters, names = list(warnings.filters), [f"search {number}" for number in range(20)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(search, names)) == [[name] for name in names]
    assert warnings.filters == filters

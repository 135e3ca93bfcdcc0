"""Runs independent tasks here, on other cores or on a cluster, with the same result."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice
from multiprocessing import current_process, get_context
from typing import Any, TypeVar

from joblib import effective_n_jobs, parallel_config
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.process import LokyProcess
from threadpoolctl import ThreadpoolController

from automl_core.errors import AutoMLError, missing_extra
from automl_core.records import Notice, Workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_turn = threading.RLock()  # warning filters and thread limits belong to the whole process
_work: Callable[[Any], Any]  # in a worker, the function with the data that it holds


def check_workers(workers: Workers, versions: Mapping[str, str]) -> None:
    """Refuses workers that could not run a task which needs these versions."""
    if workers.jobs == 0:
        raise AutoMLError("--jobs must be a number of processes, or -1 for every core.")
    if workers.cluster is not None:
        if not find_spec("distributed"):
            raise missing_extra("--cluster", "cluster")
        from automl_core.search.running.cluster import check_cluster

        check_cluster(workers.cluster, versions)


def map_unordered(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    workers: Workers,
    versions: Mapping[str, str],
) -> Iterator[Result]:
    """`work(item)` for each item, in the order in which they finish.

    Each worker receives `work` once, so bind large data to it and keep the items small. A worker
    on another machine must have the `versions` of libraries and plugins.
    """
    if workers.cluster is not None:
        from automl_core.search.running.cluster import on_cluster

        return on_cluster(workers.cluster, versions, work, items)
    jobs = min(effective_n_jobs(workers.jobs), len(items))
    return _on_cores(jobs, work, items) if jobs > 1 else map(work, items)


@contextmanager
def single_threaded() -> Iterator[list[Notice]]:
    """One thread, so that sums round alike everywhere; and warnings as data, filled in on exit.

    Threads of one process take turns in it.
    """
    notices: list[Notice] = []
    messages: dict[str, None] = {}
    thread = threading.get_ident()

    def keep(message: Warning | str, *_: object, **__: object) -> None:
        if threading.get_ident() == thread:
            messages[str(message).strip().partition("\n")[0]] = None

    with (
        _turn,
        _thread_pools(len(sys.modules)).limit(limits=1),
        parallel_config(backend="sequential"),
        warnings.catch_warnings(action="always"),
    ):
        warnings.simplefilter("ignore", ResourceWarning)  # from whatever the collector meets
        warnings.showwarning = keep
        yield notices
    notices += [Notice("plugin_warning", message) for message in list(messages)[:5]]


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController()


def _on_cores(jobs: int, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """A forked worker imports nothing, and shares the table's memory.

    Forking is safe only on Linux, and loky forbids it inside its own workers. Elsewhere loky
    starts new interpreters, and sends each the table once.
    """
    forks = sys.platform == "linux" and not isinstance(current_process(), LokyProcess)
    pool = ProcessPoolExecutor(
        jobs,
        context=get_context("fork") if forks else None,
        initializer=_become_worker,
        initargs=(os.getpid(), work),
    )
    # Loky cannot shut down cleanly with more than two tasks a worker outstanding.
    submitted = (pool.submit(_do, item) for item in items)
    try:
        pending = set(islice(submitted, 2 * jobs))
        while pending:
            done, pending = wait(pending, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
            pending.update(islice(submitted, len(done)))
    except BrokenExecutor as error:
        raise AutoMLError(
            "A worker process died, perhaps for lack of memory. Try again with fewer --jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _become_worker(parent: int, work: Callable[[Any], Any]) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    global _turn, _work
    _work = work
    # Another of the parent's threads may have held this lock, or that of a progress bar's streams.
    _turn = threading.RLock()
    sys.stdout = sys.stderr = sys.__stderr__  # a plugin's prints must not join the results
    gc.freeze()  # collecting the parent's objects would copy their pages

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _do(item: object) -> Any:
    return _work(item)

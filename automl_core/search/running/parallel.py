"""Runs independent tasks here, on other cores or on a cluster, with the same result."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from typing import TypeVar

from joblib import effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController

from automl_core.errors import AutoMLError, missing_extra
from automl_core.plugin.watch import watching_plugins
from automl_core.records import Notice, Workers
from automl_core.search.running.cores import on_cores
from automl_core.search.tuning.threads import FOLD

Item = TypeVar("Item")
Result = TypeVar("Result")

_turn = threading.RLock()  # warning filters and thread limits belong to the whole process
if sys.platform == "linux":  # another of the parent's threads may hold it when a worker is forked
    os.register_at_fork(after_in_child=lambda: globals().update(_turn=threading.RLock()))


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
    return on_cores(jobs, work, items) if jobs > 1 else map(work, items)


@contextmanager
def single_threaded() -> Iterator[list[Notice]]:
    """One thread, so that sums round alike everywhere; and warnings as data, filled in on exit.

    Threads of one process take turns in it. A Ctrl-C names any plugin that was taking long.
    """
    notices: list[Notice] = []
    messages: dict[str, None] = {}
    thread = threading.get_ident()

    def keep(message: Warning | str, *_: object, **__: object) -> None:
        if threading.get_ident() == thread or threading.current_thread().name.startswith(FOLD):
            messages[str(message).strip().partition("\n")[0]] = None

    with (
        _turn,
        watching_plugins(),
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

"""Runs independent tasks here or on other cores, with the same result."""

from __future__ import annotations

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError
from automl_core.records import Notice, Workers

if TYPE_CHECKING:
    from automl_core.search.plan import Plan

Item = TypeVar("Item")
Result = TypeVar("Result")


def check_workers(plan: Plan, workers: Workers) -> None:
    """Refuses workers that could not run this plan."""
    if workers.jobs == 0:
        raise AutoMLError("--jobs must be a number of processes, or -1 for every core.")


def spread(
    task: Callable[[Plan, Dataset, Item], Result],
    plan: Plan,
    dataset: Dataset,
    items: Sequence[Item],
    workers: Workers,
) -> Iterator[Result]:
    """`task(plan, dataset, item)` for each item, in the order in which they finish."""
    jobs = min(effective_n_jobs(workers.jobs), len(items))
    if jobs <= 1:
        yield from (task(plan, dataset, item) for item in items)
        return
    pool = Parallel(
        jobs,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,  # a killed parent would leave its memory maps on disk
        initializer=_follow,
        initargs=(os.getpid(),),
    )
    try:
        yield from pool(delayed(task)(plan, dataset, item) for item in items)
    except BrokenExecutor as error:
        raise AutoMLError(
            "A worker process died, perhaps for lack of memory. Try again with fewer --jobs."
        ) from error


@contextmanager
def contained() -> Iterator[list[Notice]]:
    """One thread, so that sums round alike everywhere; and warnings as data, filled in on exit."""
    notices: list[Notice] = []
    with _thread_pools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield notices
    messages = dict.fromkeys(str(warning.message).strip().partition("\n")[0] for warning in caught)
    notices += [Notice("plugin_warning", message) for message in list(messages)[:5]]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

"""How a search uses threads, so that it gives the same result on any number of cores."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from joblib import parallel_config
from threadpoolctl import ThreadpoolController, threadpool_limits

from automl_core.core.problems import Problem

T = TypeVar("T")
FOLD = "automl-fold"  # how the names of the inner folds' threads begin

_turn = threading.RLock()  # warning filters and thread limits belong to the whole process
if sys.platform == "linux":  # another of the parent's threads may hold it when a worker is forked
    os.register_at_fork(after_in_child=lambda: globals().update(_turn=threading.RLock()))


@contextmanager
def single_threaded() -> Iterator[list[Problem]]:
    """One thread, so that sums round alike everywhere; and warnings as data, filled in on exit.

    Threads of one process take turns in it.
    """
    problems: list[Problem] = []
    messages: dict[str, None] = {}
    thread = threading.get_ident()

    def keep(message: Warning | str, *_: object, **__: object) -> None:
        if threading.get_ident() == thread or threading.current_thread().name.startswith(FOLD):
            messages[str(message).strip().partition("\n")[0]] = None

    with (
        _turn,
        _thread_pools(len(sys.modules)).limit(limits=1),
        parallel_config(backend="sequential"),
        warnings.catch_warnings(action="always"),
    ):
        warnings.simplefilter("ignore", ResourceWarning)  # from whatever the collector meets
        warnings.showwarning = keep
        yield problems
    problems += [Problem.note("plugin_warning", message) for message in list(messages)[:5]]


def in_step(paths: Sequence[Iterator[T]], threads: int) -> Iterator[Sequence[T]]:
    """As `zip`. Folds share nothing that they learn, so threads cannot change a result."""
    if threads == 1:
        yield from zip(*paths, strict=True)
        return
    # OpenMP keeps a limit for each thread.
    with ThreadPoolExecutor(len(paths), FOLD, threadpool_limits, (1, "openmp")) as pool:
        while (steps := list(pool.map(lambda path: next(path, None), paths)))[0] is not None:
            yield [step for step in steps if step is not None]


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController()

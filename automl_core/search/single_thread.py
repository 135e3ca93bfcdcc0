"""The conditions under which a search runs, so that it gives one result anywhere."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from joblib import parallel_config
from threadpoolctl import ThreadpoolController

from automl_core.core.problems import Problem
from automl_core.search.tuning.threads import FOLD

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


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController()

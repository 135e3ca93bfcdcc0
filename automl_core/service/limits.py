"""Work in another process, within the server's limits on time and memory.

Memory is measured, not imposed: the systems' own limits differ, count address space that is
never used, and apply to each process alone.
"""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

import psutil
from fastapi import HTTPException

from automl_core.core.problems import AutoMLError
from automl_core.service.config import MEGABYTE
from automl_core.workers.processes import in_process

P = ParamSpec("P")
T = TypeVar("T")

# A call is any work but a search, such as reading a table, predicting or making a report.
CALLS_AT_ONCE = 2
CALLS_ADMITTED = 24  # of FastAPI's 40 threads, so that some are always free for reading
CALL_SECONDS = 120


class Limits:
    """One limit on memory, for all the server's worker processes and theirs together."""

    def __init__(self, megabytes: int | None) -> None:
        """By default, half of the machine's memory."""
        self._megabytes = megabytes or psutil.virtual_memory().total // (2 * MEGABYTE)
        self._used: dict[object, int] = {}  # bytes, by call
        self._calls = threading.Semaphore(CALLS_AT_ONCE)
        self._admitted = threading.Semaphore(CALLS_ADMITTED)

    def call(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """What `work` returns in a worker process, once it is this request's turn."""
        if not self._admitted.acquire(blocking=False):
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        try:
            with self._calls:
                return self.run(partial(work, *args, **kwargs), CALL_SECONDS)
        finally:
            self._admitted.release()

    def run(
        self, call: Callable[[], T], seconds: float, wanted: Callable[[], bool] = lambda: True
    ) -> T:
        """What `call` returns. It is stopped at a limit, or once it is no longer `wanted`."""
        deadline = time.monotonic() + seconds

        def watch(pid: int) -> None:
            if not wanted():
                raise AutoMLError("The work was cancelled.", code="cancelled")
            if time.monotonic() > deadline:
                raise AutoMLError(
                    f"The work took longer than this server's limit of {seconds:,g} seconds. "
                    "Use a smaller table, or fewer trials and folds.",
                    code="time_limit",
                )
            self._check_memory(call, pid)

        try:
            return in_process(call, watch)
        finally:
            self._used.pop(call, None)

    def _check_memory(self, call: object, pid: int) -> None:
        """Raises if the workers are over the limit, and this one takes the most."""
        limit = self._megabytes * MEGABYTE
        others = [used for other, used in self._used.copy().items() if other is not call]
        used = _used(pid, exactly=False)
        if used + sum(others) > limit:
            used = _used(pid, exactly=True)
        self._used[call] = used
        if used + sum(others) > limit and used >= max(others, default=0):
            raise AutoMLError(
                f"The work needed more memory than this server's limit of {self._megabytes:,} MB. "
                "Use a smaller table, or leave columns out.",
                code="memory_limit",
            )


def _used(pid: int, exactly: bool) -> int:
    """The quick measure counts a shared page once for each process, so it is never too low."""
    total = 0
    with suppress(psutil.Error):
        child = psutil.Process(pid)
        for process in [child, *child.children(recursive=True)]:
            with suppress(psutil.Error):  # it has ended
                if exactly and sys.platform == "linux":  # only it divides shared pages
                    total += process.memory_full_info().pss
                else:
                    total += process.memory_info().rss
    return total

"""One limit on the memory of all the server's child processes, and of their workers.

It is measured, not imposed: the systems' own limits differ, count address space that is never used,
and apply to each process alone.
"""

import sys
from contextlib import suppress

import psutil

from automl_core.core.problems import AutoMLError
from automl_core.service.config import MEGABYTE


class MemoryLimit:
    def __init__(self, megabytes: int | None) -> None:
        """By default, half of the machine's memory."""
        self._megabytes = megabytes or psutil.virtual_memory().total // (2 * MEGABYTE)
        self._used: dict[int, int] = {}

    def check(self, child: int) -> None:
        """Raises if the children are over the limit, and the one with this id takes the most."""
        limit = self._megabytes * MEGABYTE
        others = [used for pid, used in self._used.copy().items() if pid != child]
        used = _used(child, exactly=False)
        if used + sum(others) > limit:
            used = _used(child, exactly=True)
        self._used[child] = used
        if used + sum(others) > limit and used >= max(others, default=0):
            raise AutoMLError(
                f"The work needed more memory than this server's limit of {self._megabytes:,} MB. "
                "Use a smaller table, or leave columns out."
            )

    def forget(self, child: int) -> None:
        self._used.pop(child, None)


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

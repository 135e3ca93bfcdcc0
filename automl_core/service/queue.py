"""Searches, one at a time, in the order in which they came.

The queue itself is not stored. It is the unfinished runs whose tables are in the uploads folder,
with no mark against them.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from fastapi import HTTPException

from automl_core.service import work
from automl_core.service.children import Child
from automl_core.service.config import Config
from automl_core.service.memory import MemoryLimit
from automl_core.service.uploads import write_mark

_log = logging.getLogger(__name__)


class Queue:
    def __init__(self, config: Config, memory: MemoryLimit, unfinished: dict[int, Path]) -> None:
        self.running: int | None = None
        self._config, self._memory = config, memory
        self._waiting = unfinished  # each run's table, in the order of their turns
        self._promised = 0  # places held for tables that are being read
        self._child: Child[None] | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    def check_room(self) -> None:
        taken = len(self._waiting) + self._promised + (self.running is not None)
        if taken >= self._config.max_queue:
            message = "The queue of searches is full. Try again when one ends, or cancel one."
            raise HTTPException(503, message, {"Retry-After": "30"})

    def add(self, record: Callable[[], tuple[int, Path]]) -> int:
        """Queues the run that `record` stores. If there is no room, nothing is stored."""
        with self._place():
            run, table = record()
            with self._changed:
                if run != self.running:
                    self._waiting[run] = table
                self._changed.notify()
        return run

    def remove(self, run: int) -> None:
        with self._changed:
            if run in self._waiting:
                del self._waiting[run]
            elif run == self.running and self._child:
                self._child.kill()
                self.running = None

    def close(self) -> None:
        """Stops searching. Nothing is cancelled, so the next server carries on."""
        with self._changed:
            self._waiting.clear()
            if self.running is not None:
                self.remove(self.running)

    @contextmanager
    def _place(self) -> Iterator[None]:
        with self._changed:
            self.check_room()
            self._promised += 1
        try:
            yield
        finally:
            with self._changed:
                self._promised -= 1

    def _serve(self) -> None:
        while True:
            cause = None
            try:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting)
                    run = self.running = next(iter(self._waiting))
                    table = self._waiting.pop(run)
                    child = self._child = Child(
                        partial(work.search, self._config, run), self._memory
                    )
                child.result(60 * self._config.max_minutes)
            except Exception as error:  # whatever it is, the next run must still get its turn
                cause = str(error) or repr(error)
            with self._changed:
                if cause and run == self.running:  # otherwise it was removed
                    _log.warning("Run %d failed. %s", run, cause)
                    with suppress(OSError):  # on a full disk, the next server tries it again
                        write_mark(table, "failed", cause)
                self.running = None

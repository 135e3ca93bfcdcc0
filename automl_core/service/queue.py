"""Searches, one at a time, in the order in which they came.

The queue itself is not stored. It is the unfinished runs whose tables are in the uploads folder.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from fastapi import HTTPException

from automl_core.service import work
from automl_core.service.children import Child
from automl_core.service.config import Config

_log = logging.getLogger(__name__)


class Queue:
    def __init__(self, config: Config, unfinished: Iterable[int]) -> None:
        self.running: int | None = None
        self.failures: dict[int, str] = {}  # forgotten at a restart, which tries them again
        self._config = config
        self._waiting = deque(unfinished)
        self._promised = 0  # places held for tables that are being read
        self._child: Child[None] | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    def check_room(self) -> None:
        taken = len(self._waiting) + self._promised + (self.running is not None)
        if taken >= self._config.max_queue:
            message = "The queue of searches is full. Try again when one ends, or cancel one."
            raise HTTPException(503, message, {"Retry-After": "30"})

    def add(self, record: Callable[[], int]) -> int:
        """Queues the run that `record` stores. If there is no room, nothing is stored."""
        with self._place():
            run = record()
            with self._changed:
                self._waiting.append(run)
                self._changed.notify()
        return run

    def remove(self, run: int) -> None:
        with self._changed:
            self.failures.pop(run, None)
            if run in self._waiting:
                self._waiting.remove(run)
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
            try:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting)
                    run = self.running = self._waiting.popleft()
                    child = self._child = Child(partial(work.search, self._config, run))
                child.result(60 * self._config.max_minutes)
            except Exception as error:  # whatever it is, the next run must still get its turn
                if run == self.running:  # otherwise it was removed
                    self.failures[run] = str(error)
                    _log.warning("Run %d failed. %s", run, error)
            self.running = None

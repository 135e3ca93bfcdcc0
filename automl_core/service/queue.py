"""Searches, one at a time, in the order in which they came.

The queue itself is not stored. It is the unfinished runs whose tables are in the uploads folder,
with no mark against them.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from fastapi import HTTPException

from automl_core.service import work
from automl_core.service.config import Config
from automl_core.service.limits import Limits
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.served import ServedRun
from automl_core.service.uploads import save_stop

_log = logging.getLogger(__name__)


class Queue:
    def __init__(self, config: Config, limits: Limits) -> None:
        self.running: int | None = None
        self._config, self._limits = config, limits
        self._waiting: dict[int, ServedRun] = {}  # in the order of their turns
        self._promised = 0  # places held for tables that are being read
        self._began: tuple[int, float, int] | None = None  # a run, when, and the searches it had
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    def check_room(self) -> None:
        taken = len(self._waiting) + self._promised + (self.running is not None)
        if taken >= self._config.max_queue:
            message = "The queue of searches is full. Try again when one ends, or cancel one."
            raise HTTPException(503, message, {"Retry-After": "30"})

    @contextmanager
    def place(self) -> Iterator[None]:
        """Holds a place for the run that the block will add, or refuses."""
        with self._changed:
            self.check_room()
            self._promised += 1
        try:
            yield
        finally:
            with self._changed:
                self._promised -= 1

    def add(self, run: ServedRun) -> None:
        with self._changed:
            if run.id != self.running:
                self._waiting[run.id] = run
            self._changed.notify()

    def remove(self, number: int) -> None:
        with self._changed:
            self._waiting.pop(number, None)
            if number == self.running:
                self.running = None

    def seconds_left(self, run: ServedRun) -> float | None:
        """At the pace since its turn began. None until a search has ended since then."""
        number, then, had = self._began or (None, 0.0, 0)
        if number != run.id or run.finished_searches <= had:
            return None
        pace = (time.monotonic() - then) / (run.finished_searches - had)
        return pace * (run.setup.planned_searches - run.finished_searches)

    def close(self) -> None:
        """Stops searching. Nothing is cancelled, so the next server carries on."""
        with self._changed:
            self._waiting.clear()
            self.running = None

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                self.running = next(iter(self._waiting))
                run = self._waiting.pop(self.running)
            self._search(run)

    def _search(self, run: ServedRun) -> None:
        self._began = run.id, time.monotonic(), run.finished_searches
        seconds, failure = 60 * self._config.max_minutes, None
        try:
            self._limits.run(partial(work.search, run), seconds, lambda: run.id == self.running)
        except Exception as error:  # whatever it is, the next run must still get its turn
            failure = error
        with self._changed:
            if failure and run.table and run.id == self.running:  # otherwise it was removed
                unexpected = None if isinstance(failure, REFUSED) else failure
                _log.warning("Run %d failed. %s", run.id, failure, exc_info=unexpected)
                with suppress(OSError):  # on a full disk, the next server tries it again
                    save_stop(run.table, explain(failure, self._config).problems)
            self.running = None

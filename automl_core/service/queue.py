"""Searches, one at a time, in the order in which they came.

The queue itself is not stored. It is the unfinished runs whose tables are in the uploads folder,
with no mark against them.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from fastapi import HTTPException

from automl_core.service import work
from automl_core.service.config import Config
from automl_core.service.limits import Limits
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.uploads import save_stop
from automl_core.store.runs import Run

_log = logging.getLogger(__name__)


class Queue:
    def __init__(
        self,
        config: Config,
        limits: Limits,
        unfinished: dict[int, Path],
        done: Callable[[int], int],
    ) -> None:
        """`done` gives the number of a run's searches that are stored."""
        self.running: int | None = None
        self._config, self._limits, self._done = config, limits, done
        self._waiting = unfinished  # each run's table, in the order of their turns
        self._promised = 0  # places held for tables that are being read
        self._began: tuple[int, float, int] | None = None  # a run, when, and the searches it had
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
            elif run == self.running:
                self.running = None

    def seconds_left(self, run: Run) -> float | None:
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
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                run = self.running = next(iter(self._waiting))
                table = self._waiting.pop(run)
            self._search(run, table)

    def _search(self, run: int, table: Path) -> None:
        search, failure = partial(work.search, self._config, run), None
        try:
            self._began = run, time.monotonic(), self._done(run)
            self._limits.run(search, 60 * self._config.max_minutes, lambda: run == self.running)
        except Exception as error:  # whatever it is, the next run must still get its turn
            failure = error
        with self._changed:
            if failure and run == self.running:  # otherwise it was removed
                unexpected = None if isinstance(failure, REFUSED) else failure
                _log.warning("Run %d failed. %s", run, failure, exc_info=unexpected)
                with suppress(OSError):  # on a full disk, the next server tries it again
                    save_stop(table, explain(failure, self._config).problems)
            self.running = None

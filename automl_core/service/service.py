"""What a client can do, through the API or the pages."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Connection

from automl_core.data.reading.options import ReadOptions
from automl_core.errors import AutoMLError
from automl_core.records import Document
from automl_core.runs.documents import run_document, summary_document
from automl_core.service import work
from automl_core.service.children import Child
from automl_core.service.config import Config
from automl_core.service.queue import Queue
from automl_core.service.uploads import Upload, Uploads, saved
from automl_core.settings import Settings
from automl_core.store.database import open_database
from automl_core.store.runs import Run, find_run, list_runs
from automl_core.store.summary import load_summary

Result = TypeVar("Result")

# A chore is the reading of a table, a prediction or a report.
CHORES_AT_ONCE = 2
CHORES_ADMITTED = 24  # of FastAPI's 40 threads, so that some are always free for reading
CHORE_SECONDS = 120


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.uploads = Uploads(config.uploads.resolve())
        self._database = open_database(config.db)
        # One process's overlapping reads share one SQLite lock, and would keep a writer out.
        self._readers = threading.Semaphore(1 if self._database.engine.name == "sqlite" else 8)
        self._chores = threading.Semaphore(CHORES_AT_ONCE)
        self._admitted = threading.Semaphore(CHORES_ADMITTED)
        with self.reading() as connection:
            runs = reversed(list_runs(connection))
        wanted = (r.id for r in runs if self._is_open(r) and not self.uploads.is_cancelled(r))
        self.queue = Queue(config, wanted)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._readers, self._database.reading() as connection:
            yield connection

    def runs(self, limit: int, offset: int, page: bool = False) -> list[Document]:
        with self.reading() as connection:
            runs = list_runs(connection, limit, offset)
        return [run_document(run) | self._state(run) | _for_page(run, page) for run in runs]

    def summary(self, number: int, page: bool = False) -> Document:
        with self.reading() as connection:
            summary = load_summary(connection, find(connection, number))
        return summary_document(summary) | self._state(summary.run) | _for_page(summary.run, page)

    def inspect(self, table: Path, options: ReadOptions) -> Document:
        return self._chore(partial(work.inspect, table, options))

    def start(self, upload: Upload, options: ReadOptions, settings: Settings) -> int:
        def record() -> int:
            with self.uploads.for_run(upload) as table:
                return self._chore(partial(work.record, self.config, table, options, settings))

        return self.queue.add(record)

    def cancel(self, number: int) -> None:
        with self.reading() as connection:
            run = find(connection, number)
        if not self._is_open(run):
            why = "is complete" if run.status == "complete" else "was not started by this server"
            raise HTTPException(409, f"Run {run.id} {why}, so there is nothing to cancel.")
        self.uploads.cancel(run)
        self.queue.remove(run.id)

    def predict(
        self, number: int, upload: Upload, options: ReadOptions, carry: Sequence[str], csv: bool
    ) -> tuple[str, list[Document]]:
        run = self._complete(number)
        with tempfile.TemporaryDirectory() as folder, saved(Path(folder), upload) as table:
            return self._chore(partial(work.predict, self.config, run, table, options, carry, csv))

    def report(self, number: int) -> str:
        return self._chore(partial(work.report, self.config, self._complete(number)))

    def _complete(self, number: int) -> Run:
        with self.reading() as connection:
            run = find(connection, number)
        if run.status != "complete":
            status = self._state(run)["status"]
            raise HTTPException(409, f"Run {run.id} has no model yet: its status is {status}.")
        return run

    def _is_open(self, run: Run) -> bool:
        return run.status != "complete" and self.uploads.owns(run)

    def _state(self, run: Run) -> Document:
        """Says why a run of this server is unfinished, and keeps the server's paths private."""
        status: str = run.status
        error = None
        if self._is_open(run):
            if self.uploads.is_cancelled(run):
                status = "cancelled"
            elif error := self.queue.failures.get(run.id):
                status = "failed"
            elif status == "unfinished":
                status = "running" if run.id == self.queue.running else "queued"
        path = run.setup.data_path
        return {"status": status, "data": path and Path(path).name, "error": error}

    def _chore(self, call: Callable[[], Result]) -> Result:
        if not self._admitted.acquire(blocking=False):
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        try:
            with self._chores:
                return Child(call).result(CHORE_SECONDS)
        finally:
            self._admitted.release()


def find(connection: Connection, number: int) -> Run:
    try:
        return find_run(connection, number)
    except AutoMLError:
        raise HTTPException(404, f"There is no run {number}.") from None


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
"""A route's parameter of this type receives the service."""


def _for_page(run: Run, page: bool) -> Document:
    """A page prints the metric, where the API only names it."""
    return {"metric": run.metric} if page else {}

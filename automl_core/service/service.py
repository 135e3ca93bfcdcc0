"""What a client can do, through the API or the pages."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, ParamSpec, TypeVar

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Connection

from automl_core.account.documents import run_document, summary_document
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document
from automl_core.core.settings import Settings
from automl_core.service import work
from automl_core.service.config import Config
from automl_core.service.forms import NewRowOptions, Search, in_fields
from automl_core.service.limits import Limits
from automl_core.service.new_rows import Batch
from automl_core.service.once import Once
from automl_core.service.queue import Queue
from automl_core.service.uploads import Upload, Uploads, load_stop, mark, save_stop
from automl_core.store.database import open_database
from automl_core.store.runs import Run, find_run, list_runs
from automl_core.store.stored import StoredRun
from automl_core.store.summary import load_summary

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A call is any work but a search, such as reading a table, predicting or making a report.
CALLS_AT_ONCE = 2
CALLS_ADMITTED = 24  # of FastAPI's 40 threads, so that some are always free for reading
CALL_SECONDS = 120


@dataclass(frozen=True)
class State:
    """A run as this server sees it."""

    run: Run
    status: str  # also says why an unfinished run of this server is so
    problems: Sequence[Problem]  # that made it fail
    table: Path | None  # None unless it was uploaded here

    @property
    def file(self) -> str | None:
        return _without_folder(self.run.setup.data_path)

    @property
    def is_open(self) -> bool:
        """Whether it is this server's to finish."""
        return self.status != "complete" and self.table is not None

    def document(self) -> Document:
        error = in_fields(self.problems)["detail"] if self.problems else None
        return {"status": self.status, "data": self.file, "error": error}


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.uploads = Uploads(config.uploads)
        self.once = Once()
        self._calls = threading.Semaphore(CALLS_AT_ONCE)
        self._admitted = threading.Semaphore(CALLS_ADMITTED)
        self._limits = Limits(config.max_memory)
        self.fixed_models = self.call(work.prepare, config)
        self._database = open_database(config.db)
        # One process's overlapping reads share one SQLite lock, and would keep a writer out.
        self._readers = threading.Semaphore(1 if self._database.engine.name == "sqlite" else 8)
        with self.reading() as connection:
            self.uploads.clear_leftovers(connection)
            runs = [run for run in reversed(list_runs(connection)) if run.status != "complete"]
        tables = {run.id: table for run in runs if (table := self.uploads.table_of(run))}
        wanted = {run: table for run, table in tables.items() if load_stop(table) is None}
        self.queue = Queue(config, self._limits, wanted, self._searches_done)
        threading.Thread(target=self._expire_uploads, daemon=True).start()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._readers, self._database.reading() as connection:
            yield connection

    def states(self, limit: int | None, offset: int = 0) -> list[State]:
        with self.reading() as connection:
            runs = list_runs(connection, limit, offset)
        return [self.state_of(run) for run in runs]

    def state(self, number: int) -> State:
        with self.reading() as connection:
            return self.state_of(find(connection, number))

    def state_of(self, run: Run) -> State:
        table = self.uploads.table_of(run)
        if run.status == "complete" or table is None:
            return State(run, run.status, (), table)
        if (problems := load_stop(table)) is not None:
            return State(run, "failed" if problems else "cancelled", problems, table)
        going = run.status == "running" or run.id == self.queue.running
        return State(run, "running" if going else "queued", (), table)

    def complete(self, number: int) -> StoredRun:
        """A complete run, for a worker process to read."""
        state = self.state(number)
        if state.status != "complete":
            message = f"Run {number} has no model yet: its status is {state.status}."
            raise HTTPException(409, message)
        return StoredRun(**vars(state.run), database=self._database)

    def runs(self, limit: int, offset: int) -> list[Document]:
        return [run_document(state.run) | state.document() for state in self.states(limit, offset)]

    def summary(self, number: int) -> Document:
        with self.reading() as connection:
            summary = load_summary(connection, find(connection, number))
        document = summary_document(summary) | self.state_of(summary.run).document()
        for evaluation in document["evaluations"]:
            evaluation["data"] = _without_folder(evaluation["data"])
        return document

    def start(self, upload: Upload, form: Search) -> int:
        asked = form.as_record(ReadOptions), form.as_record(Settings), form.name

        def record() -> tuple[int, Path]:
            with self.uploads.for_run(upload) as table:
                return self.call(work.record, self.config, table, *asked), table

        return self.queue.add(record)

    def cancel(self, number: int) -> None:
        save_stop(self._open_table(number, "cancel"), ())
        self.queue.remove(number)
        self.once.forget()

    def resume(self, number: int) -> None:
        table = self._open_table(number, "resume")

        def unmark() -> tuple[int, Path]:
            mark(table, "stopped").unlink(missing_ok=True)
            return number, table

        if load_stop(table) is not None:
            self.queue.add(unmark)

    def delete(self, number: int) -> None:
        state = self.state(number)
        if state.is_open:
            self.cancel(number)
        elif state.status == "running":
            raise HTTPException(409, f"Run {number} is running elsewhere. Stop it there first.")
        self.call(work.delete, self.config, number)

    def new_rows(self, number: int, table: Path, form: NewRowOptions) -> Batch:
        options = form.as_record(ReadOptions)
        return Batch(self.config.plugins, self.complete(number), form.simple, table, options)

    def remove_evaluation(self, number: int, evaluation: int) -> None:
        self.call(work.remove_evaluation, self.complete(number), evaluation)
        self.once.forget()

    def report(self, number: int) -> str:
        return self.call(work.report, self.complete(number))

    def call(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """What `work` returns in a worker process, once it is this request's turn."""
        if not self._admitted.acquire(blocking=False):
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        try:
            with self._calls:
                return self._limits.run(partial(work, *args, **kwargs), CALL_SECONDS)
        finally:
            self._admitted.release()

    def _open_table(self, number: int, verb: str) -> Path:
        state = self.state(number)
        if state.table and state.is_open:
            return state.table
        why = "is complete" if state.status == "complete" else "was not started by this server"
        raise HTTPException(409, f"Run {number} {why}, so there is nothing to {verb}.")

    def _searches_done(self, number: int) -> int:
        with self.reading() as connection:
            return find(connection, number).finished_searches

    def _expire_uploads(self) -> None:
        while True:
            with suppress(OSError):
                self.uploads.expire()
            time.sleep(60)


def _without_folder(path: str | None) -> str | None:
    """The server's paths are private."""
    return path and Path(path).name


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

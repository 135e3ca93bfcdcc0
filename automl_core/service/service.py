"""What a client can do, through the API or the pages."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Connection

from automl_core.account.documents import run_document, summary_document
from automl_core.core.options import ReadOptions
from automl_core.core.outcome import Evaluation
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document
from automl_core.core.settings import Settings
from automl_core.service import work
from automl_core.service.children import Child
from automl_core.service.config import Config
from automl_core.service.forms import EvaluationOptions, PredictionRequest, Search, upload_of
from automl_core.service.memory import MemoryLimit
from automl_core.service.once import Once
from automl_core.service.queue import Queue
from automl_core.service.uploads import Upload, Uploads, mark, read_mark, write_mark
from automl_core.store.database import open_database
from automl_core.store.runs import Run, find_run, list_runs
from automl_core.store.summary import load_summary

Result = TypeVar("Result")

# A chore is the reading of a table, a prediction or a report.
CHORES_AT_ONCE = 2
CHORES_ADMITTED = 24  # of FastAPI's 40 threads, so that some are always free for reading
CHORE_SECONDS = 120


@dataclass(frozen=True)
class State:
    """A run as this server sees it."""

    run: Run
    status: str  # also says why an unfinished run of this server is so
    error: str | None
    table: Path | None  # None unless it was uploaded here

    @property
    def file(self) -> str | None:
        return _without_folder(self.run.setup.data_path)

    @property
    def is_open(self) -> bool:
        """Whether it is this server's to finish."""
        return self.status != "complete" and self.table is not None

    def document(self) -> Document:
        return {"status": self.status, "data": self.file, "error": self.error}


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.uploads = Uploads(config.uploads)
        self.once = Once()
        self._database = open_database(config.db)
        # One process's overlapping reads share one SQLite lock, and would keep a writer out.
        self._readers = threading.Semaphore(1 if self._database.engine.name == "sqlite" else 8)
        self._chores = threading.Semaphore(CHORES_AT_ONCE)
        self._admitted = threading.Semaphore(CHORES_ADMITTED)
        self._memory = MemoryLimit(config.max_memory)
        with self.reading() as connection:
            self.uploads.clear_leftovers(connection)
            runs = [run for run in reversed(list_runs(connection)) if run.status != "complete"]
        tables = {run.id: table for run in runs if (table := self.uploads.table_of(run))}
        wanted = {run: table for run, table in tables.items() if _stopped(table) is None}
        self.queue = Queue(config, self._memory, wanted)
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
            return State(run, run.status, None, table)
        going = run.status == "running" or run.id == self.queue.running
        status, error = _stopped(table) or ("running" if going else "queued", None)
        return State(run, status, error, table)

    def complete(self, number: int) -> Run:
        state = self.state(number)
        if state.status != "complete":
            message = f"Run {number} has no model yet: its status is {state.status}."
            raise HTTPException(409, message)
        return state.run

    def runs(self, limit: int, offset: int) -> list[Document]:
        return [run_document(state.run) | state.document() for state in self.states(limit, offset)]

    def summary(self, number: int) -> Document:
        with self.reading() as connection:
            summary = load_summary(connection, find(connection, number))
        document = summary_document(summary) | self.state_of(summary.run).document()
        for evaluation in document["evaluations"]:
            evaluation["data"] = _without_folder(evaluation["data"])
        return document

    def start(self, upload: Upload, form: Search, seen: Collection[str] | None = None) -> int:
        """`seen` is as for `work.record`."""
        asked = form.as_record(ReadOptions), form.as_record(Settings), form.name, seen

        def record() -> tuple[int, Path]:
            with self.uploads.for_run(upload, form.pairs()) as table:
                return self.chore(partial(work.record, self.config, table, *asked)), table

        return self.queue.add(record)

    def cancel(self, number: int) -> None:
        write_mark(self._open_table(number, "cancel"), "cancelled")
        self.queue.remove(number)

    def resume(self, number: int) -> None:
        table = self._open_table(number, "resume")

        def unmark() -> tuple[int, Path]:
            mark(table, "cancelled").unlink(missing_ok=True)
            mark(table, "failed").unlink(missing_ok=True)
            return number, table

        if _stopped(table):
            self.queue.add(unmark)

    def delete(self, number: int) -> None:
        state = self.state(number)
        if state.is_open:
            self.cancel(number)
        elif state.status == "running":
            raise HTTPException(409, f"Run {number} is running elsewhere. Stop it there first.")
        self.chore(partial(work.delete, self.config, number))

    def predict(
        self, number: int, form: PredictionRequest, csv: bool
    ) -> tuple[str, list[Document]]:
        run, asked = self.complete(number), (form.as_record(ReadOptions), form.carry, form.horizon)
        with self.uploads.for_request(upload_of(form.file)) as table:
            return self.chore(partial(work.predict, self.config, run, table, *asked, csv))

    def evaluate(self, number: int, table: Path, form: EvaluationOptions) -> Evaluation:
        asked = self.complete(number), table, form.as_record(ReadOptions), form.simple
        return self.chore(partial(work.evaluate, self.config, *asked))

    def report(self, number: int) -> str:
        return self.chore(partial(work.report, self.config, self.complete(number)))

    def chore(self, call: Callable[[], Result]) -> Result:
        if not self._admitted.acquire(blocking=False):
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        try:
            with self._chores:
                return Child(call, self._memory).result(CHORE_SECONDS)
        finally:
            self._admitted.release()

    def _open_table(self, number: int, verb: str) -> Path:
        state = self.state(number)
        if state.table and state.is_open:
            return state.table
        why = "is complete" if state.status == "complete" else "was not started by this server"
        raise HTTPException(409, f"Run {number} {why}, so there is nothing to {verb}.")

    def _expire_uploads(self) -> None:
        while True:
            with suppress(OSError):
                self.uploads.expire()
            time.sleep(60)


def _without_folder(path: str | None) -> str | None:
    """The server's paths are private."""
    return path and Path(path).name


def _stopped(table: Path) -> tuple[str, str | None] | None:
    """The status and the error of a run that is marked not to go on."""
    if mark(table, "cancelled").exists():
        return "cancelled", None
    error = read_mark(table, "failed")
    return None if error is None else ("failed", error)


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

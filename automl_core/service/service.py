"""What a client can do, through the API or the pages."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.settings import Settings
from automl_core.service import work
from automl_core.service.config import Config
from automl_core.service.forms import SearchFields
from automl_core.service.limits import Limits
from automl_core.service.once import Once
from automl_core.service.queue import Queue
from automl_core.service.served import ServedRun, SharedDatabase
from automl_core.service.uploads import Upload, Uploads, clear_stop, load_stop, save_stop
from automl_core.store.database import open_database
from automl_core.store.runs import Run, find_run, list_runs


class Service:
    def __init__(self, config: Config) -> None:
        limits = Limits(config.max_memory)
        self.config, self.call = config, limits.call
        self.uploads = Uploads(config.uploads)
        self.once = Once()
        self.fixed_models = self.call(work.prepare, config)
        self.database = SharedDatabase(**vars(open_database(config.db)))
        with self.database.reading() as connection:
            self.uploads.clear_leftovers(connection)
        self.queue = Queue(config, limits)
        for run in reversed(self.runs()):
            if run.is_open and run.state not in ("cancelled", "failed"):
                self.queue.add(run)
        threading.Thread(target=self._expire_uploads, daemon=True).start()

    def runs(self, limit: int | None = None, offset: int = 0) -> list[ServedRun]:
        """Newest first."""
        with self.database.reading() as connection:
            runs = list_runs(connection, limit, offset)
        return [self.served(run) for run in runs]

    def run(self, number: int) -> ServedRun:
        with self.database.reading() as connection:
            try:
                run = find_run(connection, number)
            except AutoMLError:
                raise HTTPException(404, f"There is no run {number}.") from None
        return self.served(run)

    def complete(self, number: int) -> ServedRun:
        run = self.run(number)
        if run.status != "complete":
            raise HTTPException(409, f"Run {number} has no model yet: its status is {run.state}.")
        return run

    def served(self, run: Run) -> ServedRun:
        """A run's row, with what the uploads folder and the queue know of it."""
        table = self.uploads.table_of(run)
        failure: Sequence[Problem] = ()
        if run.status == "complete" or table is None:
            state: str = run.status
        elif (stop := load_stop(table)) is not None:
            state, failure = "failed" if stop else "cancelled", stop
        elif run.status == "running" or run.id == self.queue.running:
            state = "running"
        else:
            state = "queued"
        return ServedRun(
            **vars(run),
            database=self.database,
            config=self.config,
            table=table,
            state=state,
            failure=failure,
        )

    def start(self, upload: Upload, form: SearchFields) -> int:
        """Queues a new run, and gives its number. If there is no room, nothing is stored."""
        asked = form.as_record(ReadOptions), form.as_record(Settings), form.name
        with self.queue.place():
            with self.uploads.for_run(upload) as table:
                run = self.call(work.record, self.config, table, *asked)
            self.queue.add(self.served(run))
        return run.id

    def cancel(self, run: ServedRun) -> None:
        save_stop(_open_table(run, "cancel"), ())
        self.queue.remove(run.id)
        self.once.forget()

    def resume(self, run: ServedRun) -> None:
        table = _open_table(run, "resume")
        if run.state in ("cancelled", "failed"):
            with self.queue.place():
                clear_stop(table)
                self.queue.add(run)

    def delete(self, run: ServedRun) -> None:
        if run.is_open:
            self.cancel(run)
        elif run.status == "running":
            raise HTTPException(409, f"Run {run.id} is running elsewhere. Stop it there first.")
        self.call(work.delete, run)

    def remove_evaluation(self, run: ServedRun, number: int) -> None:
        self.call(work.remove_evaluation, run, number)
        self.once.forget()

    def _expire_uploads(self) -> None:
        while True:
            with suppress(OSError):
                self.uploads.expire()
            time.sleep(60)


def _open_table(run: ServedRun, verb: str) -> Path:
    if run.table and run.is_open:
        return run.table
    why = "is complete" if run.status == "complete" else "was not started by this server"
    raise HTTPException(409, f"Run {run.id} {why}, so there is nothing to {verb}.")


# A route's parameter of one of these types receives the service, or the run that its path names.


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


def _any_run(service: Served, run: int) -> ServedRun:
    return service.run(run)


def _complete_run(service: Served, run: int) -> ServedRun:
    return service.complete(run)


AnyRun = Annotated[ServedRun, Depends(_any_run)]
CompleteRun = Annotated[ServedRun, Depends(_complete_run)]

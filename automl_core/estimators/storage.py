"""Where an estimator's run is. Either kind opens as a database, so one code reads both."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from sqlalchemy import Connection

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Levels
from automl_core.run import Finished, store_finished
from automl_core.store.database import Database, open_database
from automl_core.store.runs import Run, Setup, create_run, find_complete_run, find_run, rename_run
from automl_core.store.searches import save_search


@dataclass(frozen=True)
class RunInDatabase:
    location: str | Path
    run: Run

    @classmethod
    def find(cls, db: str | PathLike[str], name: int | str) -> Self:
        location = str(db) if "://" in str(db) else Path(db).expanduser().resolve()
        with open_database(db).reading() as connection:
            return cls(location, find_complete_run(connection, name))

    @contextmanager
    def opened(self) -> Iterator[tuple[Database, Run]]:
        database = open_database(self.location)
        with database.reading() as connection:
            run = find_run(connection, self.run.id)
        if (run.started_at, run.setup) != (self.run.started_at, self.run.setup):
            raise AutoMLError(f"Run {run.id} in {database.name} is now another run. Fit again.")
        yield database, run


@dataclass(eq=False)
class RunInMemory:
    """A run without its training rows. A fit whose results nobody reads costs no SQL."""

    setup: Setup
    recipe: Document
    levels: Levels
    finished: Finished
    name: str | None
    content: bytes = b""  # of a SQLite file, once one was needed

    def save(self, connection: Connection) -> Run:
        """Adds it to a database as a new run, as it was when its fit ended."""
        run = find_run(connection, create_run(connection, self.setup, self.recipe, ()))
        rename_run(connection, run.id, self.name)
        for search in self.finished.searches:
            save_search(connection, run, search)
        store_finished(connection, run, self.finished, self.levels, None)
        return find_run(connection, run.id)

    @contextmanager
    def opened(self) -> Iterator[tuple[Database, Run]]:
        with temporary_database(self.content) as (database, path):
            with database.writing() as connection:
                run = find_run(connection, "last") if self.content else self.save(connection)
            try:
                yield database, run
            finally:  # an interrupted permutation test keeps its shuffles
                self.content = path.read_bytes()


@contextmanager
def temporary_database(content: bytes = b"") -> Iterator[tuple[Database, Path]]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "automl.db")
        path.write_bytes(content or _empty_database())
        yield open_database(path), path


@cache
def _empty_database() -> bytes:
    """Its migrations take longer than most of what is then asked of it."""
    with TemporaryDirectory() as folder:
        open_database(path := Path(folder, "automl.db"), create=True)
        return path.read_bytes()

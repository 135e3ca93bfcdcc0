"""Where an estimator's run is kept. Either way it opens as a database, as the commands need."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeAlias

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Levels
from automl_core.job import Job
from automl_core.run import Finished, store_finished
from automl_core.store.database import Database, open_database
from automl_core.store.runs import Run, Setup, create_run, find_run
from automl_core.store.searches import save_search


@dataclass(frozen=True)
class Stored:
    """In the user's database."""

    location: str | Path
    run: Run

    @classmethod
    def of(cls, db: str | PathLike[str], finished: Finished) -> Self:
        assert finished.run
        location = str(db) if "://" in str(db) else Path(db).expanduser().resolve()
        with open_database(location).reading() as connection:
            return cls(location, find_run(connection, finished.run))

    @contextmanager
    def opened(self) -> Iterator[tuple[Database, Run]]:
        database = open_database(self.location)
        with database.reading() as connection:
            run = find_run(connection, self.run.id)
        if (run.started_at, run.setup) != (self.run.started_at, self.run.setup):
            raise AutoMLError(f"Run {run.id} in {database.name} is now another run. Fit again.")
        yield database, run


@dataclass(eq=False)
class Unstored:
    """In memory, without the training rows. A fit whose results nobody reads costs no SQL."""

    setup: Setup
    recipe: Document
    levels: Levels
    finished: Finished
    content: bytes = b""  # of a SQLite file, once one was needed

    @classmethod
    def of(cls, job: Job, finished: Finished) -> Self:
        return cls(job.setup, job.recipe.dump(), job.levels, finished)

    @contextmanager
    def opened(self) -> Iterator[tuple[Database, Run]]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "automl.db")
            path.write_bytes(self.content)
            database = open_database(path, create=True)
            with database.writing() as connection:
                if not self.content:
                    number = create_run(connection, self.setup, self.recipe, ())
                    run = find_run(connection, number)
                    for search in self.finished.searches:
                        save_search(connection, run, search)
                    store_finished(connection, run, self.finished, self.levels, None)
                run = find_run(connection, "last")
            try:
                yield database, run
            finally:  # an interrupted permutation test keeps its shuffles
                self.content = path.read_bytes()


Kept: TypeAlias = Stored | Unstored

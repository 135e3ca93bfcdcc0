"""A run that has been opened: the one value through which the rest of the program reads it."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.trials import Choice, SearchResult
from automl_core.store.database import Database, open_database
from automl_core.store.features import Feature, load_features
from automl_core.store.liveness import claim
from automl_core.store.models import load_recipe, no_simple_model
from automl_core.store.runs import Run, find_run, unfinished
from automl_core.store.summary import Summary, load_summary

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class StoredRun(Run):
    """A run with its database. Each property is read once: `dataclasses.replace` forgets them."""

    database: Database

    @cached_property
    def summary(self) -> Summary:
        return self.read(load_summary)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.load(self.read(load_recipe))

    @cached_property
    def searches(self) -> list[SearchResult]:
        """Those stored so far, with their predictions: the outer folds in order, then the final."""
        from automl_core.store.searches import load_searches

        return self.read(load_searches)

    def choices(self, simple: bool = False) -> list[Choice]:
        """The final or the simple model of each search that has one."""
        found = (search.simple if simple else search.choice for search in self.searches)
        return [choice for choice in found if choice]

    def features(self, simple: bool = False) -> list[Feature]:
        if (model := self.summary.simple if simple else self.summary.choice) is None:
            raise no_simple_model(self)
        return self.read(load_features, model, simple)

    def read(
        self, load: Callable[Concatenate[Connection, Run, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """What `load(connection, run, ...)` returns, in a transaction of its own."""
        with self.database.reading() as connection:
            return load(connection, self._as_now(connection), *args, **kwargs)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.database.writing() as connection:
            self._as_now(connection)
            yield connection

    @contextmanager
    def claimed(self) -> Iterator["StoredRun"]:
        """Keeps other processes off the run, or refuses. It gives the run as it then stands."""
        with ExitStack() as held:
            with self.database.writing() as connection:
                run = self._as_now(connection)
                held.enter_context(claim(connection, self.id))
            yield StoredRun(**vars(run), database=self.database)

    def _as_now(self, connection: Connection) -> Run:
        """Its row as it stands. It may have been deleted, or its database replaced."""
        run = find_run(connection, self.id)
        if (run.started_at, run.setup) != (self.started_at, self.setup):
            raise AutoMLError(
                f"Run {run.id} in {self.database.name} is now another run. Fit again."
            )
        return run


def open_run(
    db: Database | str | os.PathLike[str], name: int | str, complete: bool = True
) -> StoredRun:
    """The run with this number, or the newest for "last". By default it must be complete."""
    database = db if isinstance(db, Database) else open_database(db)
    with database.reading() as connection:
        run = find_run(connection, name)
    if complete and run.status == "running":
        raise AutoMLError(f"Run {run.id} is still running. Wait for it to end.")
    if complete and run.status == "unfinished":
        raise AutoMLError([unfinished(run.id)])
    return StoredRun(**vars(run), database=database)

"""A run and its database, as this server sees them. Both can be sent to a worker process."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from automl_core.core.problems import Problem
from automl_core.service.config import Config
from automl_core.store.database import Database
from automl_core.store.stored import StoredRun

if TYPE_CHECKING:
    from automl_core.export.models import RunModel

# One process's overlapping reads share one SQLite lock, and would keep a writer out.
_READERS: dict[str, AbstractContextManager[object]] = {
    "sqlite": threading.RLock(),
    "postgresql": threading.Semaphore(8),
}


class SharedDatabase(Database):
    """A database that many threads read, and so take turns at."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _READERS[self.engine.name], super().reading() as connection:
            yield connection


@dataclass(frozen=True, kw_only=True)
class ServedRun(StoredRun):
    config: Config
    table: Path | None  # None unless it was uploaded here
    state: str  # its status, but queued, cancelled or failed where this server knows why it waits
    failure: Sequence[Problem]

    @property
    def url(self) -> str:
        return f"{self.config.root_path}/runs/{self.id}"

    @property
    def file(self) -> str | None:
        return without_folder(self.setup.data_path)

    @property
    def is_open(self) -> bool:
        """Whether it is this server's to finish."""
        return self.status != "complete" and self.table is not None

    def model(self, simple: bool) -> RunModel:
        """Its final model or its simple one. Only a worker process may ask."""
        from automl_core.export.models import RunModel

        return RunModel(self, simple, self.config.plugins)


def without_folder(path: str | None) -> str | None:
    """A file's name alone, since the server's paths are private."""
    return Path(path).name if path else None

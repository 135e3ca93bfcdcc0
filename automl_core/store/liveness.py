"""Whether a process is working on a run.

That process holds a lock which the operating system or the server releases when it dies, so no
run is shown as running for ever. With PostgreSQL it is an advisory lock. With SQLite it is an
exclusive transaction on an empty database beside the real one: a portable file lock that any
number of readers can test at once, without writing.
"""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, text

from automl_core.core.problems import AutoMLError
from automl_core.store.database import sqlite_uri

# Schemas of one database share its advisory locks, so the key includes the table's identity.
_TAKE = text("SELECT pg_advisory_lock('runs'::regclass::oid::int, CAST(:run AS int))")
# The lock's connection is idle for the whole run. Servers before version 14 lack the setting.
_STAY = text(
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)
_HELD = text(
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND classid = 'runs'::regclass::oid AND objid::bigint = :run"
)


def is_alive(connection: Connection, run: int) -> bool:
    if connection.dialect.name == "postgresql":
        return bool(connection.scalar(_HELD, {"run": run}))
    if not connection.engine.url.database:  # in memory, where no other process can reach it
        return False
    address = sqlite_uri(_lock_file(connection.engine, run), "ro")
    try:
        with closing(sqlite3.connect(address, timeout=0, uri=True)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def claim(connection: Connection, run: int) -> AbstractContextManager[None]:
    """Hold a run, or refuse. Enter it inside a write transaction, which makes claimants queue."""
    if is_alive(connection, run):
        raise AutoMLError(f"Run {run} is still running. Wait for it to end, or stop it first.")
    if connection.dialect.name == "postgresql":
        return _advisory_lock(connection.engine, run)
    if not connection.engine.url.database:
        return nullcontext()
    return _file_lock(_lock_file(connection.engine, run))


def _lock_file(engine: Engine, run: int) -> Path:
    return Path(f"{engine.url.database}-run{run}.lock")


@contextmanager
def _file_lock(path: Path) -> Iterator[None]:
    """The file goes at the end, but never once a successor holds it."""
    path.touch()
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = MEMORY")
            lock.execute("BEGIN EXCLUSIVE")
            yield
        finally:
            if sys.platform == "win32":  # it removes no file that anyone has open, even ourselves
                lock.close()
            with suppress(OSError):  # one that stays is harmless
                path.unlink()


@contextmanager
def _advisory_lock(engine: Engine, run: int) -> Iterator[None]:
    with engine.connect() as lock:
        lock.execute(_STAY)
        lock.execute(_TAKE, {"run": run})
        lock.commit()
        yield

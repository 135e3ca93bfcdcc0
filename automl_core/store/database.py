"""Opening a database, and its transactions."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from automl_core.core.problems import AutoMLError, missing_extra, remedy
from automl_core.store.schema import REVISION

_BUSY_SECONDS = 120
_WRITER_LOCK = int.from_bytes(b"automl")
_MISTYPED_URL = re.compile(r"^postgres.*:.*@|\bpassword=")  # as a file's name, it would be printed

# Writers queue from their first statement. A SQLite transaction that starts as a reader fails
# at once, instead of waiting, when it meets another writer.
_BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})",
}
_BEGIN_READING = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}

_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "10",
    "client_encoding": "utf8",  # a SQL_ASCII database would otherwise answer in bytes
    "keepalives_idle": "60",  # a firewall must not drop the idle connection that holds a run
}
_EXTENSIONS_TABLES = (
    "SELECT relname FROM pg_class JOIN pg_depend ON objid = pg_class.oid"
    " WHERE classid = 'pg_class'::regclass AND deptype = 'e'"
)

_ANOTHER = remedy("To name another database", db=None)
_SQLITE_MENDS = {
    sqlite3.SQLITE_NOTADB: "It was left untouched.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a copy.",
    sqlite3.SQLITE_FULL: "Free some disk space.",
    sqlite3.SQLITE_IOERR: "Check that the disk has free space.",
    sqlite3.SQLITE_READONLY: "Make it and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "Check that it is a file in a folder that exists and is writable.",
    sqlite3.SQLITE_BUSY: "Close the program that holds it.",
}


class DatabaseError(AutoMLError):
    """The database could not do what was asked."""


@dataclass(frozen=True)
class Database:
    """A database at the current schema. It holds no connection, so it needs no closing."""

    engine: Engine
    name: str  # for messages: it holds no password

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. Keep it short: with SQLite, writers wait for it to end."""
        return self._transaction(_BEGIN_READING, commit=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction, stored whole or not at all."""
        return self._transaction(_BEGIN_WRITING, commit=True)

    @contextmanager
    def _transaction(self, begin: dict[str, str], commit: bool) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql(begin[connection.dialect.name])
                yield connection
                if commit:
                    connection.commit()
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            mend = _SQLITE_MENDS.get(code, "Check that it is available.")
            raise DatabaseError(
                f"Cannot use the database {self.name}: {cause}. {mend}", _ANOTHER
            ) from None


def open_database(location: str | os.PathLike[str], *, create: bool = False) -> Database:
    """Open a path or URL, upgrading an older schema. Anything else is refused untouched."""
    url = _parse(str(location))
    if url.get_backend_name() == "sqlite":
        database = _sqlite(Path(url.database or ""), create)
    else:
        database = _postgresql(url)

    with database.reading() as connection:
        revision = _revision(connection, database.name)
    if revision is None and not create:
        raise _no_runs(database.name)
    if revision != REVISION:
        _upgrade(database, revision)
    return database


def _upgrade(database: Database, revision: str | None) -> None:
    """Run the migrations that follow `revision`, all in one transaction."""
    from automl_core.store import migrate

    if revision is not None and revision not in migrate.known_revisions():
        raise DatabaseError(
            f"{database.name} was written by a newer release (schema {revision}), and was left "
            f"untouched. Upgrade automl-core.",
            _ANOTHER,
        )
    engine = database.engine.execution_options()  # a copy, with listeners of its own
    if engine.dialect.name == "sqlite":
        # SQLite alters a table by copying and dropping it, and the drop would cascade.
        event.listen(
            engine, "engine_connect", lambda c: c.exec_driver_sql("PRAGMA foreign_keys = OFF")
        )
    # Alembic reads the revision again under the write lock, so only one starter does the work.
    with replace(database, engine=engine).writing() as connection:
        migrate.upgrade(connection)


def _parse(location: str) -> URL:
    if "://" not in location and not _MISTYPED_URL.search(location):
        return URL.create("sqlite", database=location)
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    # The message leaves the URL out: where it does not parse, its password cannot be found.
    if url is None or (url.get_backend_name() != "sqlite" and location.count("@") > 1):
        raise AutoMLError(
            "The database URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any @ in the user or password as %40."
        )
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise AutoMLError(
            f"{url.get_backend_name()!r} databases are not supported. Give a file's path or a "
            f"postgresql:// URL.",
            option="db",
        )
    return url


def _sqlite(given: Path, create: bool) -> Database:
    if given.name in ("", ":memory:"):
        raise AutoMLError("The database needs a file. Give a path, such as automl.db.", option="db")
    path = given.expanduser().resolve()
    if not create and not path.exists():
        raise _no_runs(str(given))

    def connect() -> sqlite3.Connection:
        # The default rollback journal keeps all that is committed in the one file. Readers ask
        # for "rw" so that they can undo a killed writer's transaction; SQLite settles for
        # reading when the file is protected.
        address = sqlite_uri(path, "rwc" if create else "rw")
        connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA secure_delete = ON")  # else a deleted run stays in free pages
        return connection

    return Database(_engine(URL.create("sqlite", database=str(path)), creator=connect), str(given))


def sqlite_uri(path: PurePath, mode: str) -> str:
    """For an absolute path. `as_uri` makes a UNC path's server the host, which SQLite refuses."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{name.removeprefix('/')}?mode={mode}"


def _postgresql(url: URL) -> Database:
    if find_spec("psycopg") is None:
        raise missing_extra("A PostgreSQL database", "postgres")
    name = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **url.query})
    return Database(_engine(url), name.render_as_string())


def _engine(url: URL, **options: Any) -> Engine:
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
    return create_engine(url, poolclass=NullPool, json_serializer=encoder.encode, **options)


def _revision(connection: Connection, name: str) -> str | None:
    """The schema's revision, or None for an empty database."""
    inspector = inspect(connection)
    tables = {*inspector.get_table_names(), *inspector.get_view_names()}
    if connection.dialect.name == "postgresql":
        tables -= set(connection.exec_driver_sql(_EXTENSIONS_TABLES).scalars())
    if not tables:
        return None
    if not {"alembic_version", "runs", "searches", "held_out"} <= tables:
        raise DatabaseError(
            f"{name} is another program's database, and was left untouched.", _ANOTHER
        )
    return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())


def _no_runs(name: str) -> AutoMLError:
    return DatabaseError(
        f"There is no database of runs at {name}.",
        remedy("To start one", command="search"),
        _ANOTHER,
    )

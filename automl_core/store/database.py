"""Opening a database, and its transactions."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from automl_core.core.problems import AutoMLError, missing_extra, remedy
from automl_core.store.schema import REVISION, metadata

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


@dataclass(eq=False)
class Database:
    """A database at the current schema. It holds no connection, so it can be pickled."""

    url: URL = field(repr=False)
    name: str  # for messages: it holds no password

    @property
    def engine(self) -> Engine:
        return _engine(self.url)

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. Keep it short: with SQLite, writers wait for it to end."""
        return self._transaction(_BEGIN_READING[self.engine.name], commit=False)

    def writing(self, *first: str) -> AbstractContextManager[Connection]:
        """One transaction, stored whole or not at all, after any statements to run `first`."""
        return self._transaction(*first, _BEGIN_WRITING[self.engine.name], commit=True)

    def _connect(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    @contextmanager
    def _transaction(self, *begin: str, commit: bool) -> Iterator[Connection]:
        try:
            with self._connect() as connection:
                for statement in begin:
                    connection.exec_driver_sql(statement)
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


class InMemory(Database):
    """A SQLite database that is kept as bytes, for a run that is to leave nothing on the disk."""

    def __init__(self) -> None:
        super().__init__(URL.create("sqlite"), "memory")
        self.content = _empty_tables()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            sqlite: Any = connection.connection.driver_connection
            sqlite.deserialize(self.content)
            yield connection
            if sqlite.total_changes:
                self.content = sqlite.serialize()


@cache
def _empty_tables() -> bytes:
    """The tables without the views, which spares a fit the migrations."""
    with _engine(URL.create("sqlite")).connect() as connection:
        metadata.create_all(connection, checkfirst=False)
        sqlite: Any = connection.connection.driver_connection
        return bytes(sqlite.serialize())


def open_database(location: str | os.PathLike[str], *, create: bool = False) -> Database:
    """Opens a path or URL, upgrading an older schema. Anything else is refused untouched."""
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
    """Runs the migrations that follow `revision`, all in one transaction."""
    from automl_core.store import migrate

    if revision is not None and revision not in migrate.known_revisions():
        raise DatabaseError(
            f"{database.name} was written by a newer release (schema {revision}), and was left "
            f"untouched. Upgrade automl-core.",
            _ANOTHER,
        )
    # SQLite alters a table by copying and dropping it, and the drop would cascade.
    first = ["PRAGMA foreign_keys = OFF"] if database.engine.name == "sqlite" else []
    # Alembic reads the revision again under the write lock, so only one starter does the work.
    with database.writing(*first) as connection:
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
    if not path.exists():
        if not create:
            raise _no_runs(str(given))
        with suppress(OSError):  # opening it then fails, and says why
            path.touch(0o644)
    return Database(URL.create("sqlite", database=str(path)), str(given))


def _connect_sqlite(path: str | None) -> sqlite3.Connection:
    # The default rollback journal keeps all that is committed in the one file. Readers too ask
    # for "rw", so that they can undo a killed writer's transaction; SQLite settles for reading
    # when the file is protected.
    address = sqlite_uri(Path(path), "rw") if path else ":memory:"
    connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA secure_delete = ON")  # else a deleted run stays in free pages
    return connection


def sqlite_uri(path: PurePath, mode: str) -> str:
    """For an absolute path. `as_uri` makes a UNC path's server the host, which SQLite refuses."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{name.removeprefix('/')}?mode={mode}"


def _postgresql(url: URL) -> Database:
    if find_spec("psycopg") is None:
        raise missing_extra("A PostgreSQL database", "postgres")
    name = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **url.query})
    return Database(url, name.render_as_string())


@lru_cache(maxsize=8)  # an engine keeps the statements that it has compiled
def _engine(url: URL) -> Engine:
    is_sqlite = url.get_backend_name() == "sqlite"
    in_memory = is_sqlite and not url.database  # no other program reads it, so infinity may stay
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=in_memory)
    options = {"creator": lambda: _connect_sqlite(url.database)} if is_sqlite else {}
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

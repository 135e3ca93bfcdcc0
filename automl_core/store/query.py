"""A user's SQL, which can only read."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from automl_core.core.problems import AutoMLError
from automl_core.store.database import Database

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


@dataclass(frozen=True)
class QueryResult:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]


def run_query(database: Database, sql: str) -> QueryResult:
    """The rows of one SELECT, fetched whole so that a slow consumer holds up no writer."""
    with database.reading() as connection:
        driver: Any = connection.connection.driver_connection
        open_cursor = _sqlite if connection.dialect.name == "sqlite" else _postgresql
        try:
            with closing(open_cursor(driver)) as cursor:
                rows = cursor.execute(sql).fetchall()
                return QueryResult(tuple(column[0] for column in cursor.description or ()), rows)
        except driver.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise AutoMLError(
                f"The query failed: {cause}. Give one SELECT statement: a query can only read. "
                "The views run_results and trial_results are the place to start."
            ) from None


def _sqlite(driver: sqlite3.Connection) -> sqlite3.Cursor:
    def authorise(action: int, subject: str | None, *_: str | None) -> int:
        allowed = (
            action in _READING
            or (action, subject) == (sqlite3.SQLITE_PRAGMA, "table_info")
            or (action, subject) == (sqlite3.SQLITE_TRANSACTION, "ROLLBACK")
            # Asked when json_each is first used. Without writable_schema it can change nothing.
            or (action, subject) == (sqlite3.SQLITE_UPDATE, "sqlite_master")
        )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    driver.execute("PRAGMA query_only = ON")
    driver.set_authorizer(authorise)
    driver.set_progress_handler(lambda: 0, 100_000)  # lets Python notice Ctrl-C
    return driver.cursor()


def _postgresql(driver: Any) -> Any:
    from psycopg.types.numeric import FloatLoader
    from psycopg.types.string import TextLoader

    # A named cursor takes a single SELECT, so nothing can end the read-only transaction.
    cursor = driver.cursor("query")
    for kind, loader in (("json", TextLoader), ("numeric", FloatLoader)):  # as SQLite gives them
        cursor.adapters.register_loader(kind, loader)
    return cursor

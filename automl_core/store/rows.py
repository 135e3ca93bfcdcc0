"""Reading and writing the tables that hold a list of records for each run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, select


def insert_rows(
    connection: Connection, table: Table, rows: Iterable[Mapping[str, Any]], **shared: Any
) -> None:
    """One batched insert, with the `shared` values in every row."""
    if batch := [{**row, **shared} for row in rows]:
        connection.execute(table.insert(), batch)


def rows_of_run(
    connection: Connection, table: Table, run: int, *conditions: ColumnElement[bool]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """A run's rows in the order written, without `id` and `run_id`."""
    columns = (column for column in table.c if column.name not in ("id", "run_id"))
    query = select(*columns).where(table.c.run_id == run, *conditions)
    return connection.execute(query.order_by(*table.primary_key)).all()

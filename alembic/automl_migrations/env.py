"""Runs on the store's connection, or for `alembic revision --autogenerate` on `-x db=PATH`."""

from alembic import context
from sqlalchemy import URL, Connection, create_engine

from automl_core.store.schema import metadata


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    path = context.get_x_argument(as_dictionary=True).get("db", "automl.db")
    with create_engine(URL.create("sqlite", database=path)).begin() as own:
        migrate(own)

"""Bringing a database to the current schema. Importing alembic is slow, so import this late."""

from dataclasses import replace

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import event

from automl_core.store.database import Database, DatabaseError

SCRIPTS = "automl_migrations:."


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", SCRIPTS)
    return config


def upgrade(database: Database, revision: str | None) -> None:
    """Run the migrations that follow `revision`, all in one transaction."""
    config = alembic_config()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise DatabaseError(
            f"{database.name} was written by a newer release (schema {revision}), and was left "
            "untouched. Upgrade automl-core, or name another database with --db."
        )

    engine = database.engine.execution_options()  # a copy, with listeners of its own
    if engine.dialect.name == "sqlite":
        # SQLite alters a table by copying and dropping it, and the drop would cascade.
        event.listen(
            engine, "engine_connect", lambda c: c.exec_driver_sql("PRAGMA foreign_keys = OFF")
        )
    # Alembic reads the revision again under the write lock, so only one starter does the work.
    with replace(database, engine=engine).writing() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")

"""The files that a database's runs have read, which no output may replace."""

from sqlalchemy import select

from automl_core.store.database import Database
from automl_core.store.schema import evaluations, runs


def stored_inputs(database: Database) -> set[str | None]:
    """The path and the digest of every run's training, test and labels files and cohorts."""
    queries = (
        select(*runs.c["data_path", "data_hash", "test_path", "test_hash"]),
        select(runs.c.read_options["labels"].as_string()),
        select(*evaluations.c["data_path", "data_hash"]),
    )
    with database.reading() as connection:
        return {cell for query in queries for row in connection.execute(query) for cell in row}

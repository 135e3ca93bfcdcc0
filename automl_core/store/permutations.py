"""The results of a run's repeats on shuffled labels."""

from dataclasses import asdict

from sqlalchemy import Connection

from automl_core.core.outcome import Permutation
from automl_core.store.rows import rows_of_run
from automl_core.store.schema import permutations


def save_permutation(connection: Connection, run: int, permutation: Permutation) -> None:
    connection.execute(permutations.insert(), {"run_id": run, **asdict(permutation)})


def load_permutations(connection: Connection, run: int) -> list[Permutation]:
    rows = rows_of_run(connection, permutations, run)
    return [Permutation(number, score, own, simple or {}) for number, score, own, simple in rows]

"""A run's model as files, made by child processes. Imports are inside, as in `work`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from automl_core.core.problems import Problem
from automl_core.export.equation import load_equation, load_formula, no_equation
from automl_core.io.spreadsheet import to_csv
from automl_core.service.config import Config
from automl_core.store.database import open_database
from automl_core.store.runs import Run


@dataclass(frozen=True)
class Offer:
    problems: Sequence[Problem]  # about the model's file
    has_equation: bool
    runnable: bool  # whether other programs can compute the equation


def offer(config: Config, run: Run, simple: bool) -> Offer:
    from automl_core.export.files import export_problems

    database = open_database(config.db)
    with database.reading() as connection:
        formula = load_formula(connection, run, simple)
    runnable = formula is not None and all(term.kind != "word" for term in formula.terms)
    return Offer(export_problems(database, run), formula is not None, runnable)


def model_file(config: Config, run: Run) -> bytes:
    from automl_core.export import files as export

    with open_database(config.db).reading() as connection:
        return json.dumps(export.model_file(connection, run, intervals=True)).encode()


def equation_file(config: Config, run: Run, simple: bool, language: str) -> bytes:
    """In a language of `export --as`, or for "csv" the table with its notes."""
    from automl_core.export.languages import export_as

    database = open_database(config.db)
    if language != "csv":
        return export_as(database, run, language, simple)
    with database.reading() as connection:
        if (table := load_equation(connection, run, simple)) is None:
            raise no_equation(connection, run, simple)
    rows = [*table.rows, (), *([note] for note in table.notes)]
    return to_csv(table.header, rows).encode("utf-8-sig")  # Excel needs the byte order mark

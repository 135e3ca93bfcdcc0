"""A run's models as files, made by worker processes."""

from dataclasses import dataclass

from automl_core.core.problems import Problem
from automl_core.export.equation import load_equation_table, no_equation
from automl_core.io.spreadsheet import to_csv
from automl_core.service.config import Config
from automl_core.store.database import open_database
from automl_core.store.models import load_equation
from automl_core.store.runs import Run


@dataclass(frozen=True)
class Offer:
    """What can be downloaded of one model."""

    simple: bool
    rows_held: Problem | None  # if its file would hold training rows
    has_equation: bool
    exportable: bool  # whether other programs can compute the equation


def offers(config: Config, run: Run, with_simple: bool) -> list[Offer]:
    from automl_core.export.files import rows_held

    database, found = open_database(config.db), []
    for simple in (False, True) if with_simple else (False,):
        with database.reading() as connection:
            equation = load_equation(connection, run.id, simple)
        held, exportable = rows_held(database, run, simple), bool(equation and equation.exportable)
        found.append(Offer(simple, held, equation is not None, exportable))
    return found


def model_file(config: Config, run: Run, simple: bool, with_rows: bool) -> bytes:
    from automl_core.export.files import model_json

    return model_json(open_database(config.db), run, simple, with_rows)


def equation_file(config: Config, run: Run, simple: bool, language: str) -> bytes:
    """In a language that `export_as` writes, or for "csv" the table with its notes."""
    from automl_core.export.languages import export_as

    database = open_database(config.db)
    if language != "csv":
        return export_as(database, run, language, simple)
    with database.reading() as connection:
        if (table := load_equation_table(connection, run, simple, shared=True)) is None:
            raise no_equation(connection, run, simple)
    rows = [*table.rows, (), *([note] for note in table.notes)]
    return to_csv(table.header, rows).encode("utf-8-sig")  # Excel needs the byte order mark

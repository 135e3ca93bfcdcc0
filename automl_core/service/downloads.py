"""A run's models as files, made by worker processes."""

import json
from dataclasses import dataclass

from automl_core.core.problems import Problem
from automl_core.export.equation import equation_table, no_equation
from automl_core.io.spreadsheet import to_csv
from automl_core.store.stored import StoredRun


@dataclass(frozen=True)
class Offer:
    """What can be downloaded of one model."""

    simple: bool
    rows_held: Problem | None  # if its file would hold training rows
    has_equation: bool
    exportable: bool  # whether other programs can compute the equation


def offers(run: StoredRun, with_simple: bool) -> list[Offer]:
    from automl_core.export.models import RunModel

    found = []
    for simple in (False, True) if with_simple else (False,):
        equation, held = run.summary.equation(simple), RunModel(run, simple).rows_held
        exportable = bool(equation and equation.exportable)
        found.append(Offer(simple, held, equation is not None, exportable))
    return found


def model_file(run: StoredRun, simple: bool, with_rows: bool) -> bytes:
    from automl_core.export.models import RunModel

    return json.dumps(RunModel(run, simple).model_json(with_rows)).encode()


def equation_file(run: StoredRun, simple: bool, language: str) -> bytes:
    """In one of the `LANGUAGES`, or for "csv" the table with its notes."""
    from automl_core.export.models import RunModel

    if language != "csv":
        return RunModel(run, simple).in_language(language)
    if (table := equation_table(run, simple, shared=True)) is None:
        raise no_equation(run, simple)
    rows = [*table.rows, (), *([note] for note in table.notes)]
    return to_csv(table.header, rows).encode("utf-8-sig")  # Excel needs the byte order mark

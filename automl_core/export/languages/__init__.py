"""A run's additive model as a file that needs nothing of this project."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from automl_core.core.recipe import Recipe
from automl_core.export.equation import load_formula, no_equation
from automl_core.export.languages.inputs import Source, source_of
from automl_core.export.languages.scripts import write_python, write_r
from automl_core.export.languages.sql import write_sql
from automl_core.export.languages.workbook import write_workbook
from automl_core.store.database import Database
from automl_core.store.models import load_recipe
from automl_core.store.runs import Run


@dataclass(frozen=True)
class Language:
    suffix: str
    write: Callable[[Source], bytes]


LANGUAGES: Mapping[str, Language] = {
    "sql": Language(".sql", write_sql),
    "r": Language(".R", write_r),
    "python": Language(".py", write_python),
    "xlsx": Language(".xlsx", write_workbook),
}


def export_as(database: Database, run: Run, language: str, simple: bool = False) -> bytes:
    with database.reading() as connection:
        if (formula := load_formula(connection, run, simple)) is None:
            raise no_equation(connection, run, simple)
        recipe = Recipe.load(load_recipe(connection, run.id))
    title = (
        f"The {'simple' if simple else 'final'} model of automl run {run.id}, fitted to "
        f"{run.setup.rows:,} rows with the target '{run.setup.target}'."
    )
    return LANGUAGES[language].write(source_of(formula, recipe, title))

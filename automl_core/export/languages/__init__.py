"""A run's equation as a file that needs nothing of this project.

To add a language, write a function from a `Source` to the file's bytes, and name it in `LANGUAGES`.
`source.py` has the rules for cells that it must follow, `expressions.py` spells the arithmetic, and
tests/export/test_exports.py holds each language to the numbers of `predict`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from automl_core.core.equation import Equation
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document
from automl_core.export.equation import no_equation
from automl_core.export.files import caveats_of, model_document, rare_values_held
from automl_core.export.languages.scripts import write_python, write_r
from automl_core.export.languages.source import Source, source_of
from automl_core.export.languages.sql import write_sql
from automl_core.export.languages.workbook import write_workbook
from automl_core.store.database import Database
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


def export_as(
    database: Database, run: Run, language: str, simple: bool = False, with_rows: bool = False
) -> bytes:
    """The equation of a run's model as a file.

    Parameters
    ----------
    language : str
        A key of `LANGUAGES`.
    simple : bool
        Whether to take the run's simple model.
    with_rows : bool
        Whether it may name a level that only one or two training rows have.
    """
    with database.reading() as connection:
        document = model_document(connection, run, simple)
        if Equation.of(document["model"]) is None:
            raise no_equation(connection, run, simple)
    title = (
        f"The {'simple' if simple else 'final'} model of automl run {run.id}, fitted to "
        f"{run.setup.rows:,} rows with the target '{run.setup.target}'."
    )
    content = document_as(document, language, title)
    if not with_rows and (problem := rare_values_held(document, run)):
        raise AutoMLError([problem])
    return content


def document_as(document: Document, language: str, title: str = "A model of automl.") -> bytes:
    """The equation of a model.json as a file."""
    if (equation := Equation.of(document["model"])) is None:
        raise AutoMLError("This model has no equation. A run's simple model has one.")
    about = (title, *caveats_of(document["account"]))
    return LANGUAGES[language].write(source_of(equation, Recipe.load(document["recipe"]), about))

"""A run's equation as a file that needs nothing of this project.

To add a language, write a function from a `Source` to the file's bytes, and name it in `LANGUAGES`.
`source.py` has the rules for cells that it must follow, `expressions.py` spells the arithmetic, and
tests/export/test_exports.py holds each language to the numbers of `predict`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from automl_core.account.account import caveats_of
from automl_core.core.equation import Equation
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document
from automl_core.export.languages.scripts import write_python, write_r
from automl_core.export.languages.source import Source, source_of
from automl_core.export.languages.sql import write_sql
from automl_core.export.languages.workbook import write_workbook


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


def document_as(document: Document, language: str, title: str) -> bytes:
    """The equation of a model.json as a file."""
    if (equation := Equation.of(document["model"])) is None:
        raise AutoMLError("This model has no equation. A run's simple model has one.")
    about = (title, *caveats_of(document["account"]))
    return LANGUAGES[language].write(source_of(equation, Recipe.load(document["recipe"]), about))

"""All that a request can ask for. Any other field is refused, so none names a path or a plugin.

The fields are those of `ReadOptions` and `Settings`, which check their values.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, create_model

from automl_core.core.documents import from_document
from automl_core.core.options import OF_COLUMNS, OF_FORMAT, READ_OPTIONS, Option, ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Terms
from automl_core.core.records import Document, TaskName, Value
from automl_core.core.settings import OPTIONS, Settings
from automl_core.service.new_rows import Batch
from automl_core.service.served import ServedRun
from automl_core.service.uploads import Pairs, Upload

F = TypeVar("F", bound=BaseModel)
R = TypeVar("R", ReadOptions, Settings)

LONGEST_NAME = 100
MOST_REPEATS = 20  # each costs memory for every row, before the search's clock starts
SERVED = {name: option for name, option in {**OPTIONS, **READ_OPTIONS}.items() if option.served}
"""The options that a request may set."""

RunName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NAME, pattern=r"^\P{Cc}*$")
]


def _few_repeats(outer: str) -> str:
    repeats = re.match(r"\s*(\d+)[xX×]", outer)
    if repeats and int(repeats[1]) > MOST_REPEATS:
        raise ValueError(f"this server allows at most {MOST_REPEATS} repeats")
    return outer


def _filled(texts: list[str]) -> list[str]:
    """A browser also sends the boxes that were left empty."""
    return [text for text in texts if text]


_CHECKED: dict[str, tuple[object, object]] = {
    "header_line": (int | None, Field(None, ge=1)),
    "data_line": (int | None, Field(None, ge=1)),
    "encoding": (str | None, Field(None, pattern=r"^[\w .:-]*$")),
    "missing": (Annotated[list[str], AfterValidator(_filled)], []),
    "recode": (Annotated[list[str], AfterValidator(_filled)], []),
    "task": (TaskName | None, None),
    "outer": (Annotated[str, AfterValidator(_few_repeats)], Settings.outer),
}


def _field(option: Option) -> tuple[Any, Any]:
    if option.repeatable:
        return list[str], []
    kind: Any = Literal[option.choices] if option.choices else option.type
    return (kind | None if option.default is None else kind), option.default


def _with_fields(*names: str) -> Callable[[type[F]], type[F]]:
    """Gives a form a field for each of these options that a request may set."""
    added: Any = {n: _CHECKED.get(n) or _field(SERVED[n]) for n in names if n in SERVED}
    return lambda form: create_model(form.__name__, __base__=form, **added)


@_with_fields(*OF_FORMAT)
class FileFields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=1000)

    def as_record(self, record: type[R]) -> R:
        return from_document(record, self.model_dump(exclude_none=True))


@_with_fields("target", *OF_COLUMNS, "positive", "by", "outer")
class Roles(FileFields):
    name: RunName | None = None


@_with_fields(*OPTIONS)
class SearchFields(Roles):
    pass


class NewRun(SearchFields):
    """A table, and options of `automl search`. Repeat a field to give a list."""

    file: UploadFile


class NewRowOptions(FileFields):
    as_is: bool = Field(False, description="Take rows that are plainly unlike those of training.")
    simple: bool = Field(False, description="Use the simple model in place of the final one.")

    def batch(self, run: ServedRun, table: Path) -> Batch:
        return Batch(run, self.simple, table, self.as_record(ReadOptions))


class PredictionRequest(NewRowOptions):
    """A table, and options of `automl predict`."""

    file: UploadFile
    carry: list[str] = Field([], description="Columns, such as an ID, to copy to the output.")
    horizon: list[float] = Field([], description="Times by which to give a survival model's risk.")
    interval: float | None = Field(
        None, description="Add each row's interval, or set of classes, at a level such as 0.9."
    )
    reasons: int | None = Field(None, description="Add each row's strongest N reasons, in words.")
    explain: bool = Field(False, description="Add each feature's contribution to each row.")


class EvaluationOptions(NewRowOptions):
    by: list[str] = Field([], description="Columns whose levels are each scored.")
    weight: str | None = Field(None, description="The column of the rows' sampling weights.")
    prevalence: float | None = Field(None, gt=0, lt=1, description=OPTIONS["prevalence"].help)


class NewCohort(EvaluationOptions):
    """A table with its targets, and options of `automl evaluate`."""

    file: UploadFile


class Fields(Terms):
    """Remedies as the fields of a request."""

    verb = "send"

    def name(self, option: str) -> str:
        return option

    def option(self, option: str, value: Value) -> str | None:
        if not any(option in form.model_fields for form in (NewRun, PredictionRequest, NewCohort)):
            return None
        return f"`{option}`" if value is None else f"`{option}={as_text(value)}`"

    def command(self, words: str) -> None:
        return None


def in_fields(problems: Sequence[Problem]) -> Document:
    """Problems as the API gives them: as one text, and as values with the remedies that it has."""
    terms = Fields()
    usable = (replace(p, remedies=tuple(filter(terms.sentence, p.remedies))) for p in problems)
    return {
        "detail": " ".join(AutoMLError(problems).lines(terms)),
        "problems": [problem.dump() for problem in usable],
    }


def as_pairs(values: Document) -> Pairs:
    """Options as the fields of a form, where a list is a field that is repeated."""
    return [
        (name, as_text(each))
        for name, value in values.items()
        for each in (value if isinstance(value, list | tuple) else [value])
    ]


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def upload_of(file: UploadFile) -> Upload:
    return Upload(file.filename or "", file.file)

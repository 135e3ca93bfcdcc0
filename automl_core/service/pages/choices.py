"""What a user has chosen on a page, as typed, so that it can be shown again however wrong it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar, get_origin
from urllib.parse import parse_qsl, quote, unquote, urlencode

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from automl_core.core.problems import AutoMLError
from automl_core.service.forms import SERVED, EvaluationOptions, SearchFields
from automl_core.service.refusals import invalid_fields
from automl_core.service.uploads import Pairs, Upload

F = TypeVar("F", bound=BaseModel)

_TYPES = ("numeric", "categorical", "text")  # a column has one at most
KINDS = (*_TYPES, "spline", "feature")  # one list of a column offers these fields
_OF_FEATURES = (*KINDS, "keep")
_FIELDS = SearchFields.model_fields | EvaluationOptions.model_fields
_FROM_FILE = {"sheet", *(n for n, option in SERVED.items() if option.metavar in ("COL", "LABEL"))}
_NOT_KEPT = {"file", "find", "page", "rule", "save", "show"}
_MOST_FIELDS = 50_000


def escaped(name: str) -> str:
    """A name as a form's value. A browser would alter its line breaks."""
    return re.sub(r"[%\x00-\x1f]", lambda found: quote(found[0]), name)


@dataclass(frozen=True)
class Choices:
    """The values of the API's fields."""

    pairs: Pairs
    _shown: set[str | tuple[str, str]] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, fields: Iterable[tuple[str, object]]) -> Choices:
        """From a page's form. A remedy's button overrules the other controls."""
        fields = sorted(fields, key=lambda field: field[0] == "remedy")
        rule = dict(fields).get("rule")
        filled = ((name, str(typed)) for name, typed in fields if typed and name not in _NOT_KEPT)
        pairs = (pair for name, typed in filled for pair in _pairs(name, typed, rule))
        return cls(list({_subject(*pair): pair for pair in pairs}.values()))

    def validated(self, model: type[F]) -> F:
        """The choices that the model has fields for. Leaving a column out overrides its kind."""
        values: dict[str, object] = {}
        dropped = set(self.all("drop"))
        for name in model.model_fields:
            given = self.all(name)
            if name in _OF_FEATURES:
                given = [column for column in given if column not in dropped]
            if given:
                values[name] = given if _is_list(name) else given[-1]
        try:
            return model.model_validate(values)
        except ValidationError as error:
            raise AutoMLError(invalid_fields(error.errors())) from None

    # A template asks for the value of each control that it draws, and then for the `rest`.

    def values(self, name: str) -> list[str]:
        self._shown.add(name)
        return self.all(name)

    def value(self, name: str) -> str:
        return "".join(self.values(name)[-1:])

    def has(self, name: str, value: str) -> bool:
        self._shown.add((name, value))
        return (name, value) in self.pairs

    def rest(self) -> list[tuple[str, str, str]]:
        """The choices with no control so far, each as its field, its value and its form value."""
        return [
            (name, value, _form_value(name, value))
            for name, value in self.pairs
            if self._shown.isdisjoint([name, (name, value)])
        ]

    def query(self) -> str:
        return urlencode([(name, _form_value(name, value)) for name, value in self.pairs])

    def any_of(self, names: Iterable[str]) -> bool:
        return any(map(self.all, names))

    def all(self, name: str) -> list[str]:
        return [value for chosen, value in self.pairs if chosen == name]


def _form_value(name: str, value: str) -> str:
    return escaped(value) if name in _FROM_FILE else value


def _pairs(name: str, typed: str, rule: object) -> Pairs:
    """What one control chooses."""
    name, _, subject = name.partition(":")
    if name == "remedy":
        return parse_qsl(typed)
    if name == "read":
        name, _, typed = typed.partition(":")
    elif name == "threshold" and rule:  # two controls give one field
        typed = f"{rule}:{typed}"
    elif name == "recode" and subject:  # the box beside a cell that is no number
        typed = f"{unquote(subject)}={typed}"
    if name in ("missing", "recode"):
        return [(name, line.strip()) for line in typed.splitlines() if line.strip()]
    return [(name, unquote(typed) if name in _FROM_FILE else typed)]


def _subject(name: str, value: str) -> tuple[str, ...]:
    """What a choice is about. Of two choices about one thing, the later stands."""
    if name not in _FIELDS:
        raise AutoMLError("Extra inputs are not permitted.", code="bad_field", option=name)
    if name in _TYPES:
        return "type", value
    return (name, value) if _is_list(name) else (name,)


def _is_list(name: str) -> bool:
    return get_origin(_FIELDS[name].annotation) is list


def upload_in(form: FormData) -> Upload:
    file = form.get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        raise AutoMLError("No file was chosen. Choose one, then send the form.", code="no_file")
    return Upload(file.filename, file.file)


async def _sent(request: Request) -> FormData:
    return await request.form(max_fields=_MOST_FIELDS)


Sent = Annotated[FormData, Depends(_sent)]
"""A route's parameter of this type receives the form, unchecked."""

"""What a user has chosen on a page, as typed, so that it can be shown again however wrong it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar, get_origin
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from automl_core.core.options import ROLES
from automl_core.core.problems import AutoMLError
from automl_core.service.forms import Search
from automl_core.service.pages.wording import label
from automl_core.service.uploads import Pairs, Upload

Model = TypeVar("Model", bound=BaseModel)

KINDS = ("numeric", "categorical", "text", "keep")  # one list of a column offers these fields
_NAMING = {*ROLES.values(), "by", "drop", "sheet", *KINDS}  # fields whose values are `escaped`
_OF_THE_PAGE = {"find", "page", "simple"}
_NOT_KEPT = {"file", "rule", "seen", "show"}
_MOST_FIELDS = 50_000


def escaped(name: str) -> str:
    """A name as a form's value. A browser would alter its line breaks."""
    return re.sub(r"[%\x00-\x1f]", lambda found: quote(found[0]), name)


@dataclass(frozen=True)
class Choices:
    """The values of the API's fields, and a few of the page's own."""

    pairs: Pairs
    _shown: set[str | tuple[str, str]] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, fields: Iterable[tuple[str, object]]) -> Choices:
        pairs, fields = [], list(fields)
        rule = dict(fields).get("rule")
        for name, typed in fields:
            if name == "threshold" and rule:  # two controls give one field
                typed = f"{rule}:{typed}"
            if name in _NOT_KEPT or not typed:
                continue
            value = str(typed)
            if name == "read":
                name, _, value = value.partition(":")
            if name not in Search.model_fields and name not in _OF_THE_PAGE:
                raise HTTPException(422, f"{name}: Extra inputs are not permitted.")
            if name == "missing":
                pairs += [(name, line.strip()) for line in value.splitlines() if line.strip()]
            else:
                pairs.append((name, unquote(value) if name in _NAMING else value))
        return cls(list(dict.fromkeys(pairs)))

    def validated(self, model: type[Model]) -> Model:
        """The choices that the model has fields for. Leaving a column out overrides its kind."""
        values: dict[str, object] = {}
        dropped = set(self._all("drop"))
        for name, about in model.model_fields.items():
            if given := [v for v in self._all(name) if not (name in KINDS and v in dropped)]:
                values[name] = given if get_origin(about.annotation) is list else given[-1]
        try:
            return model.model_validate(values)
        except ValidationError as error:
            causes = (f"“{label(str(e['loc'][0]))}”: {e['msg']}." for e in error.errors()[:5])
            raise AutoMLError(" ".join(causes)) from None

    # A template asks for the value of each control that it draws, and then for the `rest`.

    def values(self, name: str) -> list[str]:
        self._shown.add(name)
        return self._all(name)

    def value(self, name: str) -> str:
        return "".join(self.values(name)[-1:])

    def has(self, name: str, value: str) -> bool:
        self._shown.add((name, value))
        return (name, value) in self.pairs

    def rest(self) -> list[tuple[str, str, str]]:
        """The choices with no control so far, each as its field, its value and its form value."""
        return [
            (name, value, escaped(value) if name in _NAMING else value)
            for name, value in self.pairs
            if self._shown.isdisjoint([name, (name, value)])
        ]

    def query(self) -> str:
        return urlencode([(n, escaped(v) if n in _NAMING else v) for n, v in self.pairs])

    def any_of(self, names: Iterable[str]) -> bool:
        return any(map(self._all, names))

    def _all(self, name: str) -> list[str]:
        return [value for own, value in self.pairs if own == name]


def upload_in(form: FormData) -> Upload:
    file = form.get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        raise HTTPException(422, "file: No file was chosen. Choose one, then send the form.")
    return Upload(file.filename, file.file)


async def _sent(request: Request) -> FormData:
    return await request.form(max_fields=_MOST_FIELDS)


Sent = Annotated[FormData, Depends(_sent)]
"""A route's parameter of this type receives the form, unchecked."""

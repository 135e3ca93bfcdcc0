"""From an error to a status and problems, for the API and the pages alike."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from automl_core.core.problems import AutoMLError, Problem
from automl_core.service.config import Config
from automl_core.store.database import DatabaseError

REFUSED = (HTTPException, RequestValidationError, AutoMLError, OSError)
"""The errors that are no fault of this program."""


class Refusal(NamedTuple):
    status: int
    problems: Sequence[Problem]
    headers: Mapping[str, str] | None = None


def explain(error: Exception, config: Config) -> Refusal:
    match error:
        case HTTPException(status_code=413):
            limit = f"{config.max_upload:,} MB"
            message = f"The upload is over this server's limit of {limit}. Send fewer rows."
            return Refusal(413, [Problem.stop("too_large", message)])
        case HTTPException():
            return _plain(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return Refusal(422, invalid_fields(error.errors(), depth=1))
        case DatabaseError():
            return Refusal(503, error.problems)
        case AutoMLError():
            return Refusal(500 if error.problems[0].code == "worker_died" else 422, error.problems)
        case OSError():
            return _plain(503, f"The server cannot do this now: {error.strerror}.")
    return _plain(500, "The server made a mistake. Its log has the cause.")


def invalid_fields(errors: Sequence[Any], depth: int = 0) -> list[Problem]:
    """The first of pydantic's errors. A field's name stands at this depth of their locations."""
    return [
        Problem.stop("bad_field", f"{error['msg']}.", option=str(error["loc"][: depth + 1][-1]))
        for error in errors[:5]
    ]


def _plain(status: int, message: str, headers: Mapping[str, str] | None = None) -> Refusal:
    """A refusal whose code is the name of its status, such as not_found."""
    return Refusal(status, [Problem.stop(HTTPStatus(status).name.lower(), message)], headers)

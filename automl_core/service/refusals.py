"""From an error to a status and a message, for the API and the pages alike."""

from collections.abc import Mapping
from typing import NamedTuple

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from automl_core.core.problems import AutoMLError
from automl_core.service.children import Crash
from automl_core.service.config import Config
from automl_core.store.database import DatabaseError

REFUSED = (HTTPException, RequestValidationError, AutoMLError, OSError)
"""The errors that are no fault of this program."""


class Refusal(NamedTuple):
    status: int
    message: str
    headers: Mapping[str, str] | None = None


def explain(error: Exception, config: Config) -> Refusal:
    match error:
        case HTTPException(status_code=413):
            limit = f"{config.max_upload:,} MB"
            return Refusal(
                413, f"The upload is over this server's limit of {limit}. Send fewer rows."
            )
        case HTTPException():
            return Refusal(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            causes = (f"{_field(e['loc'])}: {e['msg']}." for e in error.errors()[:5])
            return Refusal(422, " ".join(causes))
        case Crash():
            return Refusal(500, str(error))
        case DatabaseError():
            return Refusal(503, str(error))
        case AutoMLError():
            return Refusal(422, str(error))
        case OSError():
            return Refusal(503, f"The server cannot do this now: {error.strerror}.")
    return Refusal(500, "The server made a mistake. Its log has the cause.")


def _field(location: tuple[str | int, ...]) -> str:
    return str(location[1] if len(location) > 1 else location[0])

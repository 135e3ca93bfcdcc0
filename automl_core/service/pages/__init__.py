"""Pages for someone with no terminal. They are plain forms and links."""

from fastapi import APIRouter

from automl_core.service.pages import (
    case,
    downloads,
    evaluations,
    predictions,
    results,
    runs,
    tables,
)

router = APIRouter(include_in_schema=False)
for part in (tables, runs, results, predictions, evaluations, case, downloads):
    router.include_router(part.router)

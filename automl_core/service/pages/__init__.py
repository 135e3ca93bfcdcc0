"""Pages for someone with no terminal. They are plain forms and links."""

from fastapi import APIRouter

from automl_core.service.pages import predictions, results, runs, tables

router = APIRouter(include_in_schema=False)
for part in (tables, runs, results, predictions):
    router.include_router(part.router)

"""Pages for someone with no terminal. They are plain forms and links."""

from fastapi import APIRouter

from automl_core.service.pages import models, new_rows, runs, tables

router = APIRouter(include_in_schema=False)
for part in (tables, runs, models, new_rows):
    router.include_router(part.router)

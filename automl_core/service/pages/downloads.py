"""A run's model and its equation, as files."""

from typing import Literal

from fastapi import APIRouter, Response

from automl_core.service import downloads
from automl_core.service.pages.controls import has_other_model
from automl_core.service.pages.rendering import download, page
from automl_core.service.pages.results import complete_summary
from automl_core.service.service import Served

router = APIRouter(prefix="/runs/{run}")


@router.get("/downloads")
def offer(service: Served, run: int) -> Response:
    summary = complete_summary(service, run)
    offers = service.call(downloads.offers, service.complete(run), has_other_model(summary))
    return page(service.config, "downloads", summary=summary, offers=offers)


@router.get("/model.json")
def model(service: Served, run: int, simple: bool = False, with_rows: bool = False) -> Response:
    content = service.call(downloads.model_file, service.complete(run), simple, with_rows)
    return download(f"run-{run}-{'simple-' * simple}model.json", content)


@router.get("/equation.{kind}")
def equation(
    service: Served, run: int, kind: Literal["csv", "xlsx", "r", "py", "sql"], simple: bool = False
) -> Response:
    asked = service.complete(run), simple, "python" if kind == "py" else kind
    content = service.call(downloads.equation_file, *asked)
    return download(f"run-{run}-{'simple-' * simple}equation.{kind}", content)

"""A run's model and its equation, as files."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from automl_core.service import downloads
from automl_core.service.pages.rendering import download, page
from automl_core.service.pages.results import complete_summary
from automl_core.service.service import Served

router = APIRouter(prefix="/runs/{run}")


@router.get("/downloads")
def offer(service: Served, run: int) -> Response:
    summary = complete_summary(service, run)
    asked = summary.run, summary.simple is not None
    found = service.chore(partial(downloads.offer, service.config, *asked))
    return page(service.config, "downloads", summary=summary, offer=found)


@router.get("/model.json")
def model(service: Served, run: int) -> Response:
    content = service.chore(partial(downloads.model_file, service.config, service.complete(run)))
    return download(f"run-{run}-model.json", content)


@router.get("/equation.{kind}")
def equation(service: Served, run: int, kind: Literal["csv", "xlsx", "r", "py", "sql"]) -> Response:
    """That of the simple model, if the run has one, as in the report."""
    summary = complete_summary(service, run)
    asked = summary.run, summary.simple is not None, "python" if kind == "py" else kind
    content = service.chore(partial(downloads.equation_file, service.config, *asked))
    return download(f"run-{run}-equation.{kind}", content)

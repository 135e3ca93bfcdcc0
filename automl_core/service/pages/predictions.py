"""Predictions for a file of new rows, which is kept for a while so that links can lead to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from automl_core.service.forms import NewRowOptions
from automl_core.service.new_rows import ROWS, Batch
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.rendering import download, page, redirect
from automl_core.service.pages.results import complete_summary
from automl_core.service.refusals import REFUSED, Refusal, explain
from automl_core.service.service import Served, Service

router = APIRouter(prefix="/runs/{run}/predictions")


@router.post("")
def upload(service: Served, run: int, form: Sent) -> Response:
    service.complete(run)
    key = service.uploads.rows.add(upload_in(form)).parent.name
    return redirect(service.config, f"/runs/{run}/predictions/{key}")


@router.get("/{key}.{kind}")
def as_file(
    service: Served, run: int, key: str, kind: Literal["csv", "xlsx"], request: Request
) -> Response:
    options = Choices.of(request.query_params.multi_items()).validated(NewRowOptions)
    rows = service.new_rows(run, kept_rows(service, key), options)
    content = service.call(rows.file, kind == "xlsx")
    return download(f"run-{run}-predictions.{kind}", content)


@router.get("/{key}")
def show(
    service: Served,
    run: int,
    key: str,
    request: Request,
    number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1,
) -> Response:
    table, choices = kept_rows(service, key), Choices.of(request.query_params.multi_items())
    read = partial(Batch.page, number=number)
    return show_rows(service, "predictions", run, table, choices, read, number=number, rows=ROWS)


def show_rows(
    service: Service,
    template: str,
    run: int,
    table: Path,
    choices: Choices,
    read: Callable[[Batch], object],
    refusal: Refusal | None = None,
    **values: object,
) -> Response:
    """A page that is given what `read` makes of the rows as `found`, and the file's `sheets`."""
    summary, found = complete_summary(service, run), None
    sheets: list[str] = []
    try:
        rows = service.new_rows(run, table, choices.validated(NewRowOptions))
        found, stops, sheets = service.call(rows.attempt, read)
        refusal = refusal or (Refusal(422, stops) if stops else None)
    except REFUSED as error:
        refusal = refusal or explain(error, service.config)
    values |= {"found": found, "sheets": sheets, "choices": choices, "table": table}
    return page(service.config, template, refusal, summary=summary, **values)


def kept_rows(service: Service, key: str) -> Path:
    table = service.uploads.rows.find(key)
    if table is None:
        raise HTTPException(404, "These rows are no longer on the server. Upload them again.")
    return table

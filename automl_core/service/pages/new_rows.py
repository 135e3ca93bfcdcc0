"""New rows, to predict or to evaluate on. Their file is kept a while, so that links lead to it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from automl_core.service.forms import EvaluationOptions, NewRowOptions
from automl_core.service.new_rows import ROWS, Batch
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.rendering import download, page, redirect
from automl_core.service.refusals import REFUSED, Refusal, explain
from automl_core.service.service import CompleteRun, Served

router = APIRouter(prefix="/runs/{run}")


def _uploaded_rows(service: Served, key: str) -> Path:
    table = service.uploads.rows.find(key)
    if table is None:
        raise HTTPException(404, "These rows are no longer on the server. Upload them again.")
    return table


UploadedRows = Annotated[Path, Depends(_uploaded_rows)]
"""A route's parameter of this type receives the file whose key is in its path."""


@router.post("/predictions")
def upload_rows(service: Served, run: CompleteRun, form: Sent) -> Response:
    table = service.uploads.rows.add(upload_in(form))
    return redirect(f"{run.url}/predictions/{table.parent.name}")


@router.get("/predictions/{key}.{kind}")
def predictions_file(
    service: Served,
    run: CompleteRun,
    table: UploadedRows,
    kind: Literal["csv", "xlsx"],
    request: Request,
) -> Response:
    asked = Choices.of(request.query_params.multi_items()).validated(NewRowOptions)
    content = service.call(asked.batch(run, table).file, kind == "xlsx")
    return download(run, f"predictions.{kind}", content)


@router.get("/predictions/{key}")
def predictions(
    service: Served,
    run: CompleteRun,
    table: UploadedRows,
    request: Request,
    number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1,
) -> Response:
    choices = Choices.of(request.query_params.multi_items())
    read = partial(Batch.page, number=number)
    return _show(service, "predictions", run, table, choices, read, number=number, rows=ROWS)


@router.post("/evaluations")
def upload_cohort(service: Served, run: CompleteRun, form: Sent) -> Response:
    table = service.uploads.rows.add(upload_in(form))
    return redirect(f"{run.url}/evaluations/{table.parent.name}")


@router.get("/evaluations/{key}")
def ask_to_evaluate(service: Served, run: CompleteRun, table: UploadedRows) -> Response:
    """A run keeps every evaluation, so the page asks first."""
    return _show(service, "evaluate", run, table, Choices([]), Batch.outline)


@router.post("/evaluations/{key}")
def evaluate(service: Served, run: CompleteRun, table: UploadedRows, form: Sent) -> Response:
    """`show` and `remedy` only read the file again."""
    choices, refusal = Choices.of(form.multi_items()), None

    def score() -> int | None:
        asked = choices.validated(EvaluationOptions)
        return service.call(asked.batch(run, table).evaluate, asked.prevalence).number

    if "show" not in form and "remedy" not in form:
        try:
            number = service.once((run.id, table, *choices.pairs), score)
            return redirect(f"{run.url}#evaluation-{number}")
        except REFUSED as error:
            refusal = explain(error, service.config)
    return _show(service, "evaluate", run, table, choices, Batch.outline, refusal)


@router.post("/evaluations/{number:int}/remove")
def remove_evaluation(service: Served, run: CompleteRun, number: int) -> Response:
    """One that is gone already is no error, since that is a double click."""
    if any(each.number == number for each in run.summary.evaluations):
        service.remove_evaluation(run, number)
    return redirect(run.url)


def _show(
    service: Served,
    template: str,
    run: CompleteRun,
    table: Path,
    choices: Choices,
    read: Callable[[Batch], object],
    refusal: Refusal | None = None,
    **values: object,
) -> Response:
    """A page that is given what `read` makes of the rows as `found`, and the file's `sheets`."""
    found, sheets = None, list[str]()
    try:
        rows = choices.validated(NewRowOptions).batch(run, table)
        found, stops, sheets = service.call(rows.attempt, read)
        if stops and not refusal:
            refusal = Refusal(422, stops)
    except REFUSED as error:
        refusal = refusal or explain(error, service.config)
    values |= {"table": table, "choices": choices, "found": found, "sheets": sheets}
    return page(service, template, refusal, run=run, **values)

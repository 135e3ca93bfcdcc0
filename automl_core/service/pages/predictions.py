"""Predictions for a file of new rows, which is kept for a while so that links can lead to them."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from automl_core.account.telling import account_of
from automl_core.core.options import ReadOptions
from automl_core.service import new_rows
from automl_core.service.forms import NewRowOptions
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.rendering import download, page, redirect
from automl_core.service.pages.results import complete_summary
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.service import Served, Service
from automl_core.service.survey import sheets_of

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
    asked = service.complete(run), kept_rows(service, key), options.as_record(ReadOptions)
    content = service.call(new_rows.predict_file, service.config, *asked, kind == "xlsx")
    return download(f"run-{run}-predictions.{kind}", content)


@router.get("/{key}")
def show(
    service: Served,
    run: int,
    key: str,
    request: Request,
    number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1,
) -> Response:
    summary = complete_summary(service, run)
    asked = summary.run, kept_rows(service, key)
    choices = Choices.of(request.query_params.multi_items())
    sheet, refusal = None, None
    try:
        options = choices.validated(NewRowOptions).as_record(ReadOptions)
        sheet = service.call(new_rows.predict_page, service.config, *asked, options, number)
    except REFUSED as error:
        refusal = explain(error, service.config)
    return page(
        service.config,
        "predictions",
        refusal,
        run=asked[0],
        key=key,
        file=asked[1].name,
        sheet=sheet,
        account=account_of(summary),
        sheets=service.call(sheets_of, asked[1]),
        choices=choices,
        number=number,
        pages=-(-sheet.total // new_rows.ROWS) if sheet else 0,
    )


def kept_rows(service: Service, key: str) -> Path:
    table = service.uploads.rows.find(key)
    if table is None:
        raise HTTPException(404, "These rows are no longer on the server. Upload them again.")
    return table

"""Predictions for a file of new rows, which is kept for a while so that links can lead to them."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from automl_core.core.options import ReadOptions
from automl_core.service import new_rows
from automl_core.service.forms import Format
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.rendering import download, page, redirect
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.service import Served, Service
from automl_core.service.survey import sheets_of

router = APIRouter(prefix="/runs/{run}/predictions")


@router.post("")
def upload(service: Served, run: int, form: Sent) -> Response:
    service.complete(run)
    choices = Choices.of(item for item in form.multi_items() if item[0] != "carry")  # all are
    key = service.uploads.rows.add(upload_in(form)).parent.name
    return redirect(service.config, f"/runs/{run}/predictions/{key}?{choices.query()}")


@router.get("/{key}.{kind}")
def as_file(
    service: Served, run: int, key: str, kind: Literal["csv", "xlsx"], request: Request
) -> Response:
    options = Choices.of(request.query_params.multi_items()).validated(Format)
    asked = service.complete(run), kept_rows(service, key), options.as_record(ReadOptions)
    content = service.chore(partial(new_rows.predict_file, service.config, *asked, kind == "xlsx"))
    return download(f"run-{run}-predictions.{kind}", content)


@router.get("/{key}")
def show(
    service: Served,
    run: int,
    key: str,
    request: Request,
    number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1,
) -> Response:
    asked = service.complete(run), kept_rows(service, key)
    choices = Choices.of(item for item in request.query_params.multi_items() if item[0] != "page")
    sheet, refusal = None, None
    try:
        options = choices.validated(Format).as_record(ReadOptions)
        sheet = service.chore(
            partial(new_rows.predict_page, service.config, *asked, options, number)
        )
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
        sheets=sheet.sheets if sheet else service.chore(partial(sheets_of, asked[1])),
        choices=choices,
        number=number,
        pages=-(-sheet.total // new_rows.ROWS) if sheet else 0,
    )


def kept_rows(service: Service, key: str) -> Path:
    table = service.uploads.rows.find(key)
    if table is None:
        raise HTTPException(404, "These rows are no longer on the server. Upload them again.")
    return table

"""Pages for someone with no terminal: upload, choose the target, watch, read the report."""

import csv
import io
from base64 import b64encode
from itertools import islice
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from automl_core.data.reading.options import ReadOptions
from automl_core.report import terminal
from automl_core.service.api import Offset
from automl_core.service.forms import Format, NewRows, Search, upload_of
from automl_core.service.service import Served, Service
from automl_core.service.uploads import Upload
from automl_core.settings import Settings

RUNS = 20
PREVIEW = 10
COLUMNS = 200  # of a wider table, the first and last half of this many are offered

router = APIRouter(include_in_schema=False)
_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals["t"] = terminal


def render(template: str, **values: object) -> str:
    return _templates.get_template(f"{template}.html").render(values)


@router.get("/", response_class=HTMLResponse)
def home(service: Served, offset: Offset = 0) -> str:
    runs = service.runs(RUNS + 1, offset, page=True)
    older = offset + RUNS if len(runs) > RUNS else None
    return render("home", runs=runs[:RUNS], older=older, megabytes=service.config.max_upload)


@router.post("/tables")
def upload(service: Served, form: Annotated[NewRows, Form()]) -> Response:
    with service.uploads.draft(upload_of(form.file)) as table:
        return RedirectResponse(f"/tables/{table.parent.name}?{urlencode(form.chosen())}", 303)


@router.get("/tables/{key}", response_class=HTMLResponse)
def choose(service: Served, key: str, form: Annotated[Format, Query()]) -> str:
    table = _draft(service, key)
    found = service.inspect(table, form.as_record(ReadOptions))
    columns = found["columns"]
    if len(columns) > COLUMNS:
        columns = columns[: COLUMNS // 2] + columns[-COLUMNS // 2 :]
    return render(
        "choose", key=key, name=table.name, reading=form.chosen(), found=found, columns=columns
    )


@router.post("/tables/{key}")
def start(service: Served, key: str, form: Annotated[Search, Form()]) -> Response:
    table = _draft(service, key)
    with table.open("rb") as content:
        options, settings = form.as_record(ReadOptions), form.as_record(Settings)
        run = service.start(Upload(table.name, content), options, settings)
    return RedirectResponse(f"/runs/{run}", 303)


@router.get("/runs/{run}", response_class=HTMLResponse)
def watch(service: Served, run: int) -> str:
    return render("run", run=service.summary(run, page=True))


@router.post("/runs/{run}/cancel")
def cancel(service: Served, run: int) -> Response:
    service.cancel(run)
    return RedirectResponse(f"/runs/{run}", 303)


@router.post("/runs/{run}/predictions", response_class=HTMLResponse)
def predict(service: Served, run: int, form: Annotated[NewRows, Form()]) -> str:
    """The file is inside the page, so that the warnings come with it and nothing is kept."""
    options = form.as_record(ReadOptions)
    text, warnings = service.predict(run, upload_of(form.file), options, form.carry, csv=True)
    header, *rows = islice(csv.reader(io.StringIO(text)), PREVIEW + 1)
    download = b64encode(text.encode("utf-8-sig")).decode()  # Excel needs the byte order mark
    return render(
        "predictions", run=run, header=header, rows=rows, warnings=warnings, download=download
    )


def _draft(service: Service, key: str) -> Path:
    table = service.uploads.find_draft(key)
    if table is None:
        raise HTTPException(404, "This table is no longer on the server. Upload it again.")
    return table

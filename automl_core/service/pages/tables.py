"""From an upload to a run.

The server holds a draft's choices, and every form that is sent ends in a redirect to its page. So
no refusal loses a choice, and the browser's Back shows them as they stand.
"""

import math
from hashlib import file_digest
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem
from automl_core.service.forms import FileFields, Roles, SearchFields
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.controls import named
from automl_core.service.pages.rendering import page, redirect
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.service import Served
from automl_core.service.survey import Survey, survey_table
from automl_core.service.uploads import (
    Upload,
    clear_stop,
    load_choices,
    load_stop,
    save_choices,
    save_stop,
)

LISTED = 100  # columns on a page
OFFERED = 2_000  # in a list; of a wider table, it offers those on the page and the last ones

router = APIRouter()


def _draft(service: Served, key: str) -> Path:
    table = service.uploads.drafts.find(key)
    if table is None:
        raise HTTPException(404, "This table is no longer on the server. Upload it again.")
    return table


Draft = Annotated[Path, Depends(_draft)]
"""A route's parameter of this type receives the table whose key is in its path."""


@router.post("/tables")
def upload(service: Served, form: Sent) -> Response:
    return open_draft(service, upload_in(form), Choices.of(form.multi_items()))


@router.get("/tables/{key}")
def choose(
    service: Served, table: Draft, find: str = "", number: Annotated[int, Query(alias="page")] = 1
) -> Response:
    choices, refused = Choices(load_choices(table)), load_stop(table) or []
    try:
        layout, options = (choices.validated(m).as_record(ReadOptions) for m in (FileFields, Roles))
        found = service.call(survey_table, table, layout, options)
    except REFUSED as error:
        found = Survey(problems=explain(error, service.config).problems)
    problems = list(dict.fromkeys([*refused, *found.problems]))
    troubled = {problem.column for problem in problems if problem.treatment == "stop"}
    matching = [column for column in found.columns if find.casefold() in column.name.casefold()]
    matching.sort(key=lambda column: column.name not in troubled)
    pages = max(1, math.ceil(len(matching) / LISTED))
    number = min(max(1, number), pages)
    listed = matching[LISTED * (number - 1) : LISTED * number]
    names = {column.name for column in listed}
    placed: dict[str | None, list[Problem]] = {}  # by column, or None for the top of the page
    for problem in problems:
        placed.setdefault(problem.column if problem.column in names else None, []).append(problem)
    wide = len(found.columns) > OFFERED
    offered = [*listed, *found.columns[-LISTED:]] if wide else found.columns
    response = page(
        service,
        "choose",
        here=_url(service, table),
        file=table.name,
        choices=choices,
        found=found,
        refused=bool(refused),
        placed=placed,
        troubled=[column.name for column in listed if column.name in troubled],
        fixed_models=service.fixed_models,
        named=named(problem for problem in problems if problem.treatment != "remark"),
        listed=listed,
        offered=list(dict.fromkeys(column.name for column in offered)),
        find=find,
        number=number,
        pages=pages,
    )
    response.headers["Cache-Control"] = "no-store"
    return response


@router.post("/tables/{key}")
def start(service: Served, table: Draft, form: Sent) -> Response:
    """`save` only keeps the choices. `show` and `remedy` lead back to the table."""
    choices = Choices.of(form.multi_items())
    save_choices(table, choices.pairs)
    if "save" in form:
        return Response(status_code=204)
    clear_stop(table)
    try:
        if getattr(form.get("file"), "filename", None):
            table = service.uploads.drafts.replace(table, upload_in(form))
        if "show" not in form and "remedy" not in form:
            return redirect(f"{service.config.root_path}/runs/{_start(service, table, choices)}")
    except REFUSED as error:
        save_stop(table, explain(error, service.config).problems)
    view = {"page": form.get("show", 1), "find": form.get("find", "")}
    return redirect(f"{_url(service, table)}?{urlencode(view)}")


def open_draft(service: Served, upload: Upload, choices: Choices) -> Response:
    table = service.uploads.drafts.add(upload)
    save_choices(table, choices.pairs)
    return redirect(_url(service, table))


def _url(service: Served, table: Path) -> str:
    return f"{service.config.root_path}/tables/{table.parent.name}"


def _start(service: Served, table: Path, choices: Choices) -> int | None:
    with table.open("rb") as content:
        sent = (table, file_digest(content, "sha256").digest(), *choices.pairs)
        content.seek(0)
        upload, search = Upload(table.name, content), choices.validated(SearchFields)
        return service.once(sent, lambda: service.start(upload, search))

"""The list of runs, and a run's page with all that can be done to it."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Form, HTTPException, Response

from automl_core.account.comparison import comparable_runs
from automl_core.core.problems import listed
from automl_core.service import work
from automl_core.service.api import Offset
from automl_core.service.forms import RunName
from automl_core.service.pages.choices import Choices, Sent
from automl_core.service.pages.controls import chosen
from automl_core.service.pages.rendering import page, redirect
from automl_core.service.pages.tables import open_draft
from automl_core.service.service import AnyRun, Served
from automl_core.service.uploads import Upload

RUNS = 20  # on a page

router = APIRouter()


@router.get("/")
def home(service: Served, offset: Offset = 0) -> Response:
    runs = service.runs(RUNS + 1, offset)
    older = offset + RUNS if len(runs) > RUNS else None
    return page(service, "home", runs=runs[:RUNS], older=older, megabytes=service.config.max_upload)


@router.get("/runs/{run}")
def watch(service: Served, run: AnyRun) -> Response:
    others = [service.served(other) for other in run.read(comparable_runs)]
    seconds_left = service.queue.seconds_left(run)
    return page(service, "run", run=run, others=others, seconds_left=seconds_left)


@router.post("/runs/{run}/cancel")
def cancel(service: Served, run: AnyRun) -> Response:
    service.cancel(run)
    return redirect(run.url)


@router.post("/runs/{run}/resume")
def resume(service: Served, run: AnyRun) -> Response:
    service.resume(run)
    return redirect(run.url)


@router.post("/runs/{run}/again")
def again(service: Served, run: AnyRun, form: Sent) -> Response:
    """A draft of the run's table, with its choices and any remedy that was pressed."""
    if run.table is None:
        raise HTTPException(409, f"This server does not have run {run.id}'s table. Upload it.")
    earlier = parse_qsl(Choices(chosen(run.setup)).query())
    choices = Choices.of([*earlier, *form.multi_items()])
    with run.table.open("rb") as content:
        return open_draft(service, Upload(run.table.name, content), choices)


@router.post("/runs/{run}/name")
def rename(service: Served, run: AnyRun, name: Annotated[RunName, Form()] = "") -> Response:
    service.call(work.rename, run, name or None)
    return redirect(run.url)


@router.get("/runs/{run}/delete")
def confirm_deletion(service: Served, run: AnyRun) -> Response:
    alike = (other for other in service.runs() if other.setup.data_hash == run.setup.data_hash)
    holders = [str(other.id) for other in alike if other.table and other.id != run.id]
    return page(service, "delete", run=run, holders=listed(holders))


@router.post("/runs/{run}/delete")
def delete(service: Served, run: int) -> Response:
    """It takes the run's number, since a second click finds no run."""
    service.once(("delete", run), lambda: service.delete(service.run(run)))
    return redirect(f"{service.config.root_path}/")

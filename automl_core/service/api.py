"""The routes under /api. Their docstrings are the OpenAPI description."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, Header, Query, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import text

from automl_core.account.documents import (
    evaluation_document,
    run_document,
    summary_document,
    trial_document,
)
from automl_core.core.records import Document
from automl_core.service import work
from automl_core.service.forms import NewCohort, NewRun, PredictionRequest, in_fields, upload_of
from automl_core.service.served import ServedRun, without_folder
from automl_core.service.service import AnyRun, CompleteRun, Served, Service
from automl_core.store.trials import Order, list_trials

Limit = Annotated[int, Query(ge=1, le=1000, description="A shorter page is the last one.")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many entries to skip.")]
MULTIPART = "multipart/form-data"
_LONGEST_HEADER = 3_500  # nginx allows an answer 4 kB of headers
_ESTIMATES = text(
    "SELECT * FROM run_results ORDER BY run_id DESC, metric LIMIT :limit OFFSET :offset"
)

router = APIRouter(
    prefix="/api",
    responses={
        "4XX": {"description": '`{"detail": "The cause, then the mend.", "problems": […]}`'}
    },
    generate_unique_id_function=lambda route: route.name,
)


@router.post("/runs", status_code=202)
def start_run(
    service: Served, form: Annotated[NewRun, Form(media_type=MULTIPART)], response: Response
) -> Document:
    """Check a table and queue its search. The answer is the new run; a full queue gives 503."""
    number = service.start(upload_of(form.file), form)
    response.headers["Location"] = f"{service.config.root_path}/api/runs/{number}"
    return _summary(service, service.run(number))


@router.get("/runs")
def get_runs(service: Served, limit: Limit = 100, offset: Offset = 0) -> list[Document]:
    """Runs, newest first, as `automl runs --json` prints them."""
    return [run_document(run) | _state(run) for run in service.runs(limit, offset)]


@router.get("/runs/{run}")
def get_run(service: Served, run: AnyRun) -> Document:
    """A run as `automl show --json` prints it. `searches` counts its progress.

    `status` is queued, running, complete, cancelled, failed (`error` says why), or unfinished
    for a run that was started elsewhere and interrupted.
    """
    return _summary(service, run)


@router.post("/runs/{run}/cancel")
def cancel_run(service: Served, run: AnyRun) -> Document:
    """Stop a run, or take it from the queue. Its finished searches stay stored."""
    service.cancel(run)
    return _summary(service, run)


@router.post("/runs/{run}/resume")
def resume_run(service: Served, run: AnyRun) -> Document:
    """Queue a cancelled or failed run again. It continues after its finished searches."""
    service.resume(run)
    return _summary(service, run)


@router.delete("/runs/{run}", status_code=204)
def delete_run(service: Served, run: AnyRun) -> None:
    """Remove a run with its results and its uploaded table, and stop it if need be."""
    service.delete(run)


@router.get("/runs/{run}/trials")
def get_trials(
    run: AnyRun, sort: Order = "search", limit: Limit = 100, offset: Offset = 0
) -> list[Document]:
    """Trials as `automl trials --json` prints them. The winners' inner scores are optimistic."""
    trials = run.read(list_trials, order=sort, limit=limit, offset=offset)
    return [trial_document(trial) for trial in trials]


@router.get("/estimates")
def get_estimates(service: Served, limit: Limit = 100, offset: Offset = 0) -> list[Document]:
    """Nested estimates, newest run first: the rows of the `run_results` view."""
    with service.database.reading() as connection:
        rows = connection.execute(_ESTIMATES, {"limit": limit, "offset": offset})
        return [dict(row) for row in rows.mappings()]


@router.post("/runs/{run}/predictions", responses={200: {"content": {"text/csv": {}}}})
def predict(
    service: Served,
    run: CompleteRun,
    form: Annotated[PredictionRequest, Form(media_type=MULTIPART)],
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """Predict new rows, as `automl predict --json` does, or as CSV with `Accept: text/csv`.

    The `AutoML-Warnings` header holds a JSON list of what to know of the model, such as its
    cut-off, and of these rows.
    """
    csv = "text/csv" in accept
    asked = form.model_dump(include={"carry", "interval", "explain", "reasons"})
    with service.uploads.for_request(upload_of(form.file)) as table:
        rows = form.batch(run, table)
        body, problems = service.call(rows.predictions, csv, horizons=form.horizon, **asked)
    warnings: list[Document] = []
    for warning in in_fields(problems)["problems"]:
        if len(json.dumps([*warnings, warning])) <= _LONGEST_HEADER:
            warnings.append(warning)
    headers = {"AutoML-Warnings": json.dumps(warnings)}
    return Response(body, headers=headers, media_type="text/csv" if csv else "application/json")


@router.post("/runs/{run}/evaluations", status_code=201)
def evaluate(
    service: Served, run: CompleteRun, form: Annotated[NewCohort, Form(media_type=MULTIPART)]
) -> Document:
    """Score the model on rows whose targets are known, as `automl evaluate --json` does.

    The run keeps the evaluation with its predictions, but not the file.
    """
    with service.uploads.for_request(upload_of(form.file)) as table:
        evaluation = service.call(form.batch(run, table).evaluate, form.prevalence)
    return evaluation_document(evaluation, run.id)


@router.delete("/runs/{run}/evaluations/{number}", status_code=204)
def remove_evaluation(service: Served, run: int, number: int) -> None:
    """Remove an evaluation that was made by mistake, such as on the wrong file."""
    service.remove_evaluation(service.complete(run), number)


@router.get("/runs/{run}/report", response_class=HTMLResponse)
def get_report(service: Served, run: CompleteRun) -> str:
    """The page that `automl report` writes."""
    return service.call(work.report, run)


def _summary(service: Service, run: ServedRun) -> Document:
    summary = run.summary  # with the run's row as it is now, which may be newer than `run`
    document = summary_document(summary) | _state(service.served(summary.run))
    for evaluation in document["evaluations"]:
        evaluation["data"] = without_folder(evaluation["data"])
    return document


def _state(run: ServedRun) -> Document:
    error = in_fields(run.failure)["detail"] if run.failure else None
    return {"status": run.state, "data": run.file, "error": error}

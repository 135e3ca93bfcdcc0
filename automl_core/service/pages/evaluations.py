"""A model's scores on a file whose targets are known. A run keeps them, so the page asks first."""

from pathlib import Path

from fastapi import APIRouter, Response

from automl_core.service.forms import EvaluationOptions
from automl_core.service.new_rows import Batch
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.predictions import kept_rows, show_rows
from automl_core.service.pages.rendering import redirect
from automl_core.service.pages.results import complete_summary
from automl_core.service.refusals import REFUSED, Refusal, explain
from automl_core.service.service import Served, Service

router = APIRouter(prefix="/runs/{run}/evaluations")


@router.post("")
def upload(service: Served, run: int, form: Sent) -> Response:
    service.complete(run)
    key = service.uploads.rows.add(upload_in(form)).parent.name
    return redirect(service.config, f"/runs/{run}/evaluations/{key}")


@router.post("/{number:int}/remove")
def remove(service: Served, run: int, number: int) -> Response:
    """One that is gone already is no error, since that is a double click."""
    if any(each.number == number for each in complete_summary(service, run).evaluations):
        service.remove_evaluation(run, number)
    return redirect(service.config, f"/runs/{run}")


@router.get("/{key}")
def ask(service: Served, run: int, key: str) -> Response:
    return _show(service, run, kept_rows(service, key), Choices([]))


@router.post("/{key}")
def evaluate(service: Served, run: int, key: str, form: Sent) -> Response:
    """A button named `show` only reads the file again."""
    table, choices = kept_rows(service, key), Choices.of(form.multi_items())
    if "show" in form:
        return _show(service, run, table, choices)

    def score() -> int:
        asked = choices.validated(EvaluationOptions)
        return (
            service.call(service.new_rows(run, table, asked).evaluate, asked.prevalence).number or 0
        )

    try:
        number = service.once((run, table, *choices.pairs), score)
    except REFUSED as error:
        return _show(service, run, table, choices, explain(error, service.config))
    return redirect(service.config, f"/runs/{run}#evaluation-{number}")


def _show(
    service: Service, run: int, table: Path, choices: Choices, refusal: Refusal | None = None
) -> Response:
    return show_rows(service, "evaluate", run, table, choices, Batch.outline, refusal)

"""What a complete run gives: its report, a comparison, its models as files, and one typed case."""

from typing import Literal
from urllib.parse import unquote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from automl_core.service import work
from automl_core.service.case import ByColumn, predict_case
from automl_core.service.pages.choices import Sent
from automl_core.service.pages.controls import Controls, has_other_model
from automl_core.service.pages.rendering import download, page
from automl_core.service.refusals import Refusal
from automl_core.service.service import CompleteRun, Served

router = APIRouter(prefix="/runs/{run}")


@router.get("/report", response_class=HTMLResponse)
def report(service: Served, run: CompleteRun) -> str:
    return service.call(work.report, run, Controls(), run.url)


@router.get("/comparison")
def compare(service: Served, run: CompleteRun, other: int) -> Response:
    pair = sorted([run, service.complete(other)], key=lambda each: each.id)
    sentence, scores = service.call(work.compare, *pair)
    return page(service, "comparison", run=run, pair=pair, sentence=sentence, scores=scores)


@router.get("/downloads")
def downloads(service: Served, run: CompleteRun) -> Response:
    models = [False, True] if has_other_model(run) else [False]
    return page(service, "downloads", run=run, held=service.call(work.rows_held, run, models))


@router.get("/model.json")
def model(
    service: Served, run: CompleteRun, simple: bool = False, with_rows: bool = False
) -> Response:
    content = service.call(work.model_file, run, simple, with_rows)
    return download(run, "simple-model.json" if simple else "model.json", content)


@router.get("/equation.{kind}")
def equation(
    service: Served,
    run: CompleteRun,
    kind: Literal["csv", "xlsx", "r", "py", "sql"],
    simple: bool = False,
) -> Response:
    content = service.call(work.equation_file, run, simple, "python" if kind == "py" else kind)
    return download(run, f"simple-equation.{kind}" if simple else f"equation.{kind}", content)


@router.get("/case")
def ask_for_case(service: Served, run: CompleteRun, simple: bool = False) -> Response:
    return _case(service, run, simple, None)


@router.post("/case")
def answer_case(service: Served, run: CompleteRun, form: Sent, simple: bool = False) -> Response:
    """The values are posted, so that no history or log keeps them.

    The fields are named for the columns, and are `escaped` like the levels that they offer.
    """
    cells = {}
    for field, value in form.items():
        kind, _, name = field.partition(":")
        if kind in ("level", "cell"):
            cells[unquote(name)] = unquote(str(value)) if kind == "level" else str(value)
    only_switching = "switch" in form and not any(cells.values())
    return _case(service, run, simple, None if only_switching else cells)


def _case(service: Served, run: CompleteRun, simple: bool, cells: ByColumn | None) -> Response:
    case = service.call(predict_case, run, simple, cells)
    refusal = Refusal(422, case.problems) if case.problems and not case.answer else None
    return page(service, "case", refusal, run=run, simple=simple, case=case, cells=cells or {})

"""One case, typed in. Its values are posted, so that no history or log keeps them."""

from collections.abc import Mapping
from urllib.parse import unquote

from fastapi import APIRouter, Response

from automl_core.service.case import LEVEL, predict_case
from automl_core.service.pages.choices import Sent
from automl_core.service.pages.rendering import page
from automl_core.service.pages.results import complete_summary
from automl_core.service.refusals import Refusal
from automl_core.service.service import Served, Service

router = APIRouter(prefix="/runs/{run}/case")


@router.get("")
def ask(service: Served, run: int, simple: bool = False) -> Response:
    return _show(service, run, simple, None)


@router.post("")
def predict(service: Served, run: int, form: Sent, simple: bool = False) -> Response:
    """The fields are named for the columns, and are `escaped` like the levels that they offer."""
    cells = {}
    for field, value in form.items():
        kind, _, name = field.partition(":")
        if kind in ("level", "cell"):
            cells[unquote(name)] = unquote(str(value)) if kind == "level" else str(value)
    only_switching = "switch" in form and not any(cells.values())
    return _show(service, run, simple, None if only_switching else cells)


def _show(service: Service, number: int, simple: bool, cells: Mapping[str, str] | None) -> Response:
    summary = complete_summary(service, number)
    case = service.call(predict_case, service.config, service.complete(number), simple, cells)
    return page(
        service.config,
        "case",
        Refusal(422, case.problems) if case.problems and not case.answer else None,
        summary=summary,
        simple=simple,
        case=case,
        cells=cells or {},
        level=LEVEL,
    )

"""What a complete run gives: its report, and a comparison with another."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from automl_core.service import work
from automl_core.service.pages.controls import Controls
from automl_core.service.pages.rendering import page
from automl_core.service.pages.runs import options
from automl_core.service.service import Served, Service
from automl_core.store.summary import Summary, load_summary

router = APIRouter()


@router.get("/runs/{run}/report", response_class=HTMLResponse)
def report(service: Served, run: int) -> str:
    back = f"{service.config.root_path}/runs/{run}"
    return service.call(work.report, service.complete(run), Controls(), back)


@router.get("/runs/{run}/comparison")
def compare(service: Served, run: int, other: int) -> Response:
    runs = [service.complete(number) for number in sorted([run, other])]
    sentence, (header, *lines) = service.call(work.compare, service.config, *runs)
    states = [(state, options(state)) for state in map(service.state_of, runs)]
    return page(
        service.config,
        "comparison",
        run=run,
        states=states,
        sentence=sentence,
        header=header,
        lines=lines,
    )


def complete_summary(service: Service, number: int) -> Summary:
    run = service.complete(number)
    with service.reading() as connection:
        return load_summary(connection, run)

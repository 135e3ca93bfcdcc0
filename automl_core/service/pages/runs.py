"""The list of runs, and a run's page with all that can be done to it."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Form, HTTPException, Response

from automl_core.account.comparison import comparable_runs
from automl_core.core.problems import listed
from automl_core.service import work
from automl_core.service.api import Offset
from automl_core.service.forms import RunName, Search, as_pairs
from automl_core.service.pages.choices import Choices, Sent
from automl_core.service.pages.controls import choice
from automl_core.service.pages.rendering import page, redirect
from automl_core.service.pages.tables import open_draft
from automl_core.service.service import Served, State, find
from automl_core.service.uploads import Pairs, Upload
from automl_core.store.runs import Setup, list_runs
from automl_core.store.summary import load_summary

RUNS = 20  # on a page
_SHOWN = ("outer", "positive", "threshold", "max_features", "horizon")

router = APIRouter()


@router.get("/")
def home(service: Served, offset: Offset = 0) -> Response:
    with service.reading() as connection:
        runs = list_runs(connection, RUNS + 1, offset)
        summaries = [load_summary(connection, run) for run in runs[:RUNS]]
    states = [service.state_of(run) for run in runs[:RUNS]]
    return page(
        service.config,
        "home",
        runs=[(s, summary, options(s)) for s, summary in zip(states, summaries, strict=True)],
        older=offset + RUNS if len(runs) > RUNS else None,
        megabytes=service.config.max_upload,
    )


@router.get("/runs/{run}")
def watch(service: Served, run: int) -> Response:
    with service.reading() as connection:
        summary = load_summary(connection, find(connection, run))
        alike = comparable_runs(connection, summary.run)
    state = service.state_of(summary.run)
    return page(
        service.config,
        "run",
        state=state,
        summary=summary,
        options=options(state),
        others=[(s, options(s)) for s in map(service.state_of, alike)],
        seconds_left=service.queue.seconds_left(summary.run),
    )


@router.post("/runs/{run}/cancel")
def cancel(service: Served, run: int) -> Response:
    service.cancel(run)
    return redirect(service.config, f"/runs/{run}")


@router.post("/runs/{run}/resume")
def resume(service: Served, run: int) -> Response:
    service.resume(run)
    return redirect(service.config, f"/runs/{run}")


@router.post("/runs/{run}/again")
def again(service: Served, run: int, form: Sent) -> Response:
    """A draft of the run's table, with its choices and any remedy that was pressed."""
    state = service.state(run)
    if state.table is None:
        raise HTTPException(409, f"This server does not have run {run}'s table. Upload it.")
    earlier = Choices(_choices(state.run.setup))
    choices = Choices.of([*parse_qsl(earlier.query()), *form.multi_items()]).pairs
    with state.table.open("rb") as content:
        return open_draft(service, Upload(state.table.name, content), choices)


@router.post("/runs/{run}/name")
def rename(service: Served, run: int, name: Annotated[RunName, Form()] = "") -> Response:
    service.call(work.rename, service.config, service.state(run).run.id, name or None)
    return redirect(service.config, f"/runs/{run}")


@router.get("/runs/{run}/delete")
def confirm_deletion(service: Served, run: int) -> Response:
    state = service.state(run)
    alike = (s for s in service.states(None) if s.run.setup.data_hash == state.run.setup.data_hash)
    holders = [str(other.run.id) for other in alike if other.table and other.run.id != run]
    return page(service.config, "delete", state=state, holders=listed(holders))


@router.post("/runs/{run}/delete")
def delete(service: Served, run: int) -> Response:
    def act() -> int:
        service.delete(run)
        return run

    service.once(("delete", run), act)
    return redirect(service.config, "/")


def _choices(setup: Setup) -> Pairs:
    """The fields that were not left at their defaults.

    An older run stored only its settings with the defaults filled in, so it gives a few of them.
    """
    used = {name: getattr(setup.settings, name) for name in _SHOWN}
    stored = {**setup.read_options, **(setup.asked or used)}
    usual = Search.model_validate({}).model_dump()
    return as_pairs({n: stored[n] for n in usual if stored.get(n) not in (None, (), usual[n])})


def options(state: State) -> list[str]:
    """What sets a run apart from a default one, in the words of the form."""
    by_field: dict[str, list[str]] = {}
    for name, value in _choices(state.run.setup):
        by_field.setdefault(name, []).append(value)
    return [choice(name, listed(values)) for name, values in by_field.items() if name != "target"]

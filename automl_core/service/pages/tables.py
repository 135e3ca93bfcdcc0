"""From an upload to a run. Every choice is saved before it is judged, so no refusal loses one."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem, lasting_problems
from automl_core.service.forms import Format, Roles, Search
from automl_core.service.pages.choices import Choices, Sent, upload_in
from automl_core.service.pages.rendering import page, redirect
from automl_core.service.pages.wording import named
from automl_core.service.refusals import REFUSED, Refusal, explain
from automl_core.service.service import Served, Service
from automl_core.service.survey import Survey, survey_table
from automl_core.service.uploads import Pairs, Upload, load_choices, save_choices
from automl_core.service.work import Unseen, fingerprint

LISTED = 100  # columns on a page
OFFERED = 2_000  # in a list; of a wider table, it offers those on the page and the last ones

router = APIRouter()


@router.post("/tables")
def upload(service: Served, form: Sent) -> Response:
    return open_draft(service, upload_in(form), Choices.of(form.multi_items()).pairs)


@router.get("/tables/{key}")
def choose(service: Served, key: str, request: Request) -> Response:
    table = _draft(service, key)
    pairs = load_choices(table) or Choices.of(request.query_params.multi_items()).pairs
    return _show(service, table, Choices(pairs))


@router.post("/tables/{key}")
def start(service: Served, key: str, form: Sent) -> Response:
    """A button named `show` only shows the table again, at that page of its columns."""
    table = _draft(service, key)
    choices = Choices.of([*form.multi_items(), ("page", form.get("show"))])
    save_choices(table, choices.pairs)
    if "show" in form:
        return redirect(service.config, f"/tables/{key}")
    seen = str(form["seen"]).split() if "seen" in form else None

    def record() -> int:
        with table.open("rb") as content:
            return service.start(Upload(table.name, content), choices.validated(Search), seen)

    try:
        run = service.once((table, *choices.pairs), record)
    except Unseen as unseen:
        return _show(service, table, choices, held=unseen.problems)
    except REFUSED as error:
        return _show(service, table, choices, explain(error, service.config))
    return redirect(service.config, f"/runs/{run}")


def open_draft(service: Service, upload: Upload, choices: Pairs) -> Response:
    table = service.uploads.drafts.add(upload)
    if choices:
        save_choices(table, choices)
    return redirect(service.config, f"/tables/{table.parent.name}")


def _draft(service: Service, key: str) -> Path:
    table = service.uploads.drafts.find(key)
    if table is None:
        raise HTTPException(404, "This table is no longer on the server. Upload it again.")
    return table


def _show(
    service: Service,
    table: Path,
    choices: Choices,
    refusal: Refusal | None = None,
    held: Sequence[Problem] = (),
) -> Response:
    """`held` are the warnings that kept the search from starting."""
    try:
        layout, options = (choices.validated(m).as_record(ReadOptions) for m in (Format, Roles))
        found = service.chore(partial(survey_table, table, layout, options))
    except REFUSED as error:
        found, refusal = Survey(), refusal or explain(error, service.config)
    names = {column.name for column in found.columns}
    problems: dict[str | None, list[Problem]] = {}
    for problem in found.problems:
        column = problem.column if problem.column in names else None
        problems.setdefault(column, []).append(problem)
    if refusal and refusal.status == 422 and problems:  # each is shown in its place
        refusal = refusal._replace(message="The search has not started.")

    wanted, asked = choices.value("find").casefold(), choices.value("page")
    matching = [column for column in found.columns if wanted in column.name.casefold()]
    matching.sort(key=lambda column: column.name not in problems)
    pages = max(1, -(-len(matching) // LISTED))
    number = min(max(1, int(asked[:9])), pages) if asked.isdecimal() else 1
    listed = matching[LISTED * (number - 1) : LISTED * number]
    offered = found.columns if len(names) <= OFFERED else [*listed, *found.columns[-LISTED:]]
    warnings = held or lasting_problems(found.notes)
    return page(
        service.config,
        "choose",
        refusal,
        key=table.parent.name,
        file=table.name,
        choices=choices,
        found=found,
        problems=problems,
        warnings=warnings,
        named=named([*found.problems, *warnings]),
        held=bool(held),
        seen=" ".join(map(fingerprint, warnings)),
        listed=listed,
        offered=list(dict.fromkeys(column.name for column in offered)),
        number=number,
        pages=pages,
    )

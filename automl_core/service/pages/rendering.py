"""The templates, and the kinds of answer that a page's route gives."""

from datetime import datetime

from fastapi import Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from automl_core.account import numbers
from automl_core.account.telling import account_of, account_of_evaluation, subject_of
from automl_core.service.case import LEVEL
from automl_core.service.forms import LONGEST_NAME, FileFields, NewRowOptions, SearchFields
from automl_core.service.guards import SCRIPT
from automl_core.service.pages import controls
from automl_core.service.pages.choices import KINDS, escaped
from automl_core.service.refusals import Refusal
from automl_core.service.served import ServedRun
from automl_core.service.service import Service


def page(
    service: Service, template: str, refusal: Refusal | None = None, **values: object
) -> Response:
    """With a `refusal`, the page gives its problems and has its status."""
    html = _templates.get_template(f"{template}.html").render(
        values, root=service.config.root_path, refusal=refusal.problems if refusal else ()
    )
    if refusal:
        return HTMLResponse(html, refusal.status, refusal.headers)
    return HTMLResponse(html)


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303)


def download(run: ServedRun, name: str, content: bytes) -> Response:
    """`name` is ours, and never a user's text."""
    headers = {"Content-Disposition": f'attachment; filename="run-{run.id}-{name}"'}
    kind = "text/csv" if name.endswith(".csv") else "application/octet-stream"
    return Response(content, headers=headers, media_type=kind)


def _time(text: str) -> str:
    moment = datetime.fromisoformat(text)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


_templates = Environment(
    loader=PackageLoader("automl_core.service"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"escaped": escaped, "time": _time}
_templates.globals |= {
    "t": numbers,
    "account_of": account_of,
    "account_of_evaluation": account_of_evaluation,
    "subject_of": subject_of,
    "controls": controls,
    "script": Markup(SCRIPT),
    "format_fields": FileFields.model_fields.keys() - {"sheet"},  # it has a list of its own
    "search_fields": list(SearchFields.model_fields),
    "row_fields": list(NewRowOptions.model_fields),
    "kinds_offered": KINDS,
    "longest_name": LONGEST_NAME,
    "level": LEVEL,
}
_templates.globals["parts"] = _templates.get_template("parts.html").module

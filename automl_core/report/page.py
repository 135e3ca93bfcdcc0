"""A run as one HTML page, with no script and nothing to fetch."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from automl_core.account import failures, numbers, telling
from automl_core.core.problems import PYTHON, Terms
from automl_core.core.trials import Trial
from automl_core.report import cohorts, features, wording
from automl_core.report.checklist import checklist
from automl_core.report.curves import answers
from automl_core.report.figures import charts
from automl_core.report.figures.chart import Chart, short
from automl_core.report.findings import Findings
from automl_core.report.gains import gains
from automl_core.report.methods import methods, predicted
from automl_core.report.results import results
from automl_core.report.terminal import printable
from automl_core.store.runs import Setup

SECTIONS = (
    *("scores", "model", "predictions", "gains", "cohorts", "features", "effects"),
    *("equation", "curves", "search", "warnings", "paper"),
)
"""The templates that follow the verdict, in order. Each leaves itself out if it has nothing to say,
and each `<section id>` that starts with an `<h2>` joins the list of contents."""
_HEADING = re.compile(r'<section id="([\w-]+)">\s*<h2>(.*?)</h2>')


def render_page(findings: Findings, terms: Terms = PYTHON, back: str | None = None) -> str:
    """A run's report. With the address to go `back` to, it is for the web pages."""
    path = findings.setup.data_path
    return _TEMPLATES.get_template("report.html").render(
        findings=findings,
        account=findings.account,
        sections=SECTIONS,
        back=back,
        predicted=predicted(findings),
        terms=terms,
        file=PurePath(path).name if path else None,
        charts=charts(findings),
        classes=list(_class_lines(findings)),
        wins=Counter(_leader(fold.trials, findings.setup) for fold in findings.run.searches[:-1]),
        gains=gains(findings.predictions),
        learning=answers(findings.curve("learning"), findings.setup),
        split=answers(findings.curve("bias_variance"), findings.setup),
        methods=methods(findings),
        results=results(findings),
        checklist=checklist(findings),
    )


def _class_lines(findings: Findings) -> Iterator[tuple[str, float, float, str]]:
    """Each class's label, its rows, the share of them that was found, and its commonest mistake."""
    labels = list(findings.setup.classes)
    for at, counts in enumerate(findings.outcome.confusion):
        if rows := sum(counts):
            most, other = max((count, j) for j, count in enumerate(counts) if j != at)
            mistake = f"{labels[other]} ({most / rows:.1%})" if most else ""
            yield labels[at], rows, counts[at] / rows, mistake


def _leader(trials: tuple[Trial, ...], setup: Setup) -> str:
    """The model with a search's best inner score, whichever was chosen."""
    scored = ((setup.metrics[t.metric].sign * t.inner.value, t.number) for t in trials if t.inner)
    return trials[min(scored)[1]].candidate.model


def _inline(chart: Chart) -> Markup:
    """The SVG without what only a file needs, or would repeat in a page. Its text is escaped."""
    svg = chart.render("svg").decode()
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", re.sub(r">\s+<", "><", svg))
    return Markup(svg.replace("<svg", f'<svg role="img" aria-label="{escape(chart.title)}"', 1))


def _headings(html: str) -> list[tuple[str, Markup]]:
    """Each section's id and title. The page has escaped the title already."""
    return [(name, Markup(title)) for name, title in _HEADING.findall(html)]


def _plain(value: object) -> object:
    """A user's text can neither hide in control characters nor reverse what follows it."""
    return printable(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_plain,
)
_TEMPLATES.filters.update(inline=_inline, sentence=numbers.capitalised, short=short)
_TEMPLATES.globals.update(t=numbers, telling=telling, failures=failures, headings=_headings)
_TEMPLATES.globals.update(wording=wording, cohorts=cohorts, features=features)

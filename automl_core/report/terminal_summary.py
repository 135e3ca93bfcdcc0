"""A run on one screen: verdict, estimate, model, features, families, warnings, next command."""

from collections.abc import Iterator, Mapping, Sequence

from click import style

from automl_core.records import Estimate, Outcome, Standing
from automl_core.report import terminal as t
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Choice, Summary

_FAMILIES = 6
_LABEL = 10


def render_summary(summary: Summary, db_option: str = "", full: bool = False) -> str:
    """`db_option` ends each suggested command. `full` adds every metric, and cuts no list short."""
    run, outcome, choice = summary.run, summary.outcome, summary.choice
    if outcome is None or choice is None:
        parts = [_heading(run), _unfinished(run)]
        suggested = [f"resume {run.id}"] if run.status == "unfinished" else []
    else:
        parts = [
            f"{_heading(run)}\n{_verdict(run, outcome)}",
            _side_by_side(summary, outcome, choice),
            "\n".join(_model(summary, choice, full)),
            _families(outcome, full),
            *(_details(summary, outcome) if full else ()),
        ]
        suggested = [f"predict {run.id} NEW_ROWS.csv"]
    warnings = (t.paragraph(notice.message, "Warning".ljust(_LABEL)) for notice in summary.notices)
    parts.append("\n".join(warnings))
    parts += (t.printable(f"{'Next':{_LABEL}}automl {words}{db_option}") for words in suggested)
    return "\n\n".join(part for part in parts if part)


def render_standings(heading: str, metric: str, standings: Sequence[Standing]) -> str:
    def against_best(place: int, standing: Standing) -> list[str]:
        if place == 0:
            return ["best", ""]
        gap = standing.difference
        difference = f"{t.score(metric, gap.value, '+')} ({t.span(metric, gap, '+')})"
        return ["tied" if standing.tied else "worse", difference]

    rows = (
        [
            s.model,
            t.score(metric, s.estimate.value),
            t.span(metric, s.estimate),
            *against_best(i, s),
        ]
        for i, s in enumerate(standings)
    )
    return t.table([heading, t.metric_name(metric), "interval", "", "difference"], rows)


def _heading(run: Run) -> str:
    setup = run.setup
    classes = t.some([f"{label} {rows:,}" for label, rows in setup.classes.items()], 50)
    return t.paragraph(
        f"Run {run.id}: {setup.target} ({classes or 'regression'}), "
        f"{t.count(setup.rows, 'row')}, {t.count(setup.features, 'feature')}"
    )


def _unfinished(run: Run) -> str:
    return t.paragraph(
        f"This run is {run.status}, with {run.finished_searches} of {run.setup.planned_searches} "
        "searches stored. It has no estimate until it is complete."
    )


def _verdict(run: Run, outcome: Outcome) -> str:
    if run.estimate is None:
        text, colour = "No verdict: this run has no nested estimate.", "yellow"
    elif outcome.verdict == "beats_baseline":
        text, colour = "The model beats the baseline.", "green"
    else:
        text, colour = "The model is not shown to beat the baseline.", "yellow"
    return style(text, fg=colour, bold=True)


def _side_by_side(summary: Summary, outcome: Outcome, choice: Choice) -> str:
    """The estimate, then the two scores that are not one. Only estimates have an interval."""
    metric, setup = outcome.metric, summary.run.setup

    def estimated(name: str, estimate: Estimate | None, source: str) -> list[list[str]]:
        if estimate is None:
            return []
        return [[name, t.score(metric, estimate.value), t.span(metric, estimate), source]]

    def plain(name: str, scores: Mapping[str, float], source: str) -> list[list[str]]:
        return [[name, t.score(metric, scores[metric]), "", source]] if metric in scores else []

    rows = [
        *estimated("Nested estimate", summary.run.estimate, "expect this on new rows"),
        *estimated("Test file", summary.test.get(metric), "the final model on --test"),
        *plain("Baseline", outcome.baseline, "using no features"),
        *plain("Inner score", choice.inner, "optimistic: it chose the winner"),
        *plain("Training score", choice.training, "optimistic: rows it was fitted to"),
    ]
    header = ["", t.metric_name(metric), _interval_heading(setup), ""]
    lines = t.table(header, rows).splitlines()
    return "\n".join(style(x, bold=True) if x.startswith("Nested") else x for x in lines)


def _model(summary: Summary, choice: Choice, full: bool) -> Iterator[str]:
    setup, blend = summary.run.setup, len(choice.winners) > 1
    for place, winner in enumerate(choice.winners):
        candidate = winner.candidate
        text = candidate.model + (f" ({t.parameters(candidate)})" if candidate.params else "")
        if candidate.scorer:
            text += f", {t.count(winner.size, 'feature')} from {t.selection(candidate)}"
        yield t.paragraph(text, ("" if place else "Blend" if blend else "Model").ljust(_LABEL))
    if choice.threshold is not None:
        positive = setup.settings.positive or list(setup.classes)[1]
        rule = f"predicts {positive} from a probability of {choice.threshold:.3f}"
        yield t.paragraph(rule, "Threshold".ljust(_LABEL))
    names = ", ".join(choice.features) if full else t.some(choice.features, 110)
    yield t.paragraph(names or "none", "Features".ljust(_LABEL))
    searches = t.count(setup.planned_searches, "search", "es")
    effort = f"{t.count(summary.trials, 'trial')} in {searches} (--outer {setup.settings.outer})"
    yield t.paragraph(effort, "Tried".ljust(_LABEL))


def _families(outcome: Outcome, full: bool) -> str:
    if len(outcome.standings) < 2:
        return ""
    shown = outcome.standings if full else outcome.standings[:_FAMILIES]
    text = render_standings("Family (nested)", outcome.metric, shown)
    if rest := outcome.standings[len(shown) :]:
        tied = sum(standing.tied for standing in rest)
        text += f"\nand {len(rest)} more, {tied} tied: `automl show --full` lists them"
    return text


def _details(summary: Summary, outcome: Outcome) -> Iterator[str]:
    setup = summary.run.setup
    for title, estimates, baseline in (
        ("Nested estimate", outcome.estimates, outcome.baseline),
        ("Test file", summary.test, {}),
    ):
        header = [title, "value", _interval_heading(setup), "baseline" if baseline else ""]
        rows = [
            [
                t.metric_name(metric),
                t.score(metric, estimate.value),
                t.span(metric, estimate),
                t.score(metric, baseline[metric]) if metric in baseline else "",
            ]
            for metric, estimate in estimates.items()
        ]
        yield t.table(header, rows) if rows else ""
    if "sensitivity" in outcome.estimates:
        yield t.paragraph(
            f"The positive class is {setup.settings.positive or [*setup.classes][1]}."
        )
    if outcome.confusion:
        lines = zip(setup.classes, outcome.confusion, strict=True)
        cells = ([label, *(f"{rows:,.1f}" for rows in line)] for label, line in lines)
        matrix = t.table(["actual \\ predicted", *setup.classes], cells)
        yield f"Held-out rows, averaged over repeats\n{matrix}"


def _interval_heading(setup: Setup) -> str:
    return f"{t.percent(setup.settings.confidence)} interval"

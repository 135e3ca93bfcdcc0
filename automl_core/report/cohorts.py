"""Scores on one set of rows, for a terminal: the conclusion, every measure, sites and shifts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta

from click import style

from automl_core.account.account import Account, Measure
from automl_core.account.failures import Metrics, level_metric, site_metric, subgroup_metrics
from automl_core.account.numbers import number, percent, score, span, with_span
from automl_core.account.telling import account_of_evaluation, cohort_name, is_seen
from automl_core.core.outcome import Evaluation, MetricInfo, Outcome, Shift
from automl_core.core.problems import Problem, Terms
from automl_core.core.records import PERIOD, Estimate
from automl_core.model.equation_table import without_empty_columns
from automl_core.report import terminal as t
from automl_core.report.wording import metric_name

MOST_LINES = 12  # of a table in a summary; the JSON and the full summary have them all


def render_evaluation(
    evaluation: Evaluation, run: int | None, terms: Terms, repair: bool = True
) -> str:
    """The text of an evaluation. With `repair`, it offers to mend risks that are off."""
    account, outcome = account_of_evaluation(evaluation), evaluation.outcome
    subject = account.subject
    if run is not None:
        subject = f"Run {run}, evaluation {evaluation.number}. {subject}"
    if evaluation.recalibrated:
        subject += ". These scores are cross-validated: expect them on new rows from there."
    ending = [t.labelled("Cut-off", account.cut_off.rule)] if account.cut_off else []
    notes = (note for note in account.notes if note.code != "shifted_columns")
    ending += render_problems([*account.settled, *notes], terms)
    if repair and not evaluation.recalibrated:
        mends = (each for p in outcome.problems if p.code == "miscalibrated" for each in p.remedies)
        ending += (t.labelled("Repair", text) for text in map(terms.sentence, mends) if text)
    if run is not None:
        ending += render_next([f"report {run}"], terms)
    return t.parts(
        f"{render_conclusion(account)}\n{t.paragraph(subject)}",
        render_measures(
            "", outcome, evaluation.metrics, evaluation.confidence, evaluation.comparable
        ),
        *render_subgroups(outcome, evaluation.metrics, full=True),
        _shifts(evaluation),
        "\n".join(ending),
    )


def render_conclusion(account: Account) -> str:
    """The verdict and each failure on lines of their own, in green only if all is well."""
    lines = map(t.paragraph, [*account.sentences, *(failure.text for failure in account.failures)])
    return style("\n".join(lines), fg="green" if account.favourable else "yellow", bold=True)


def render_problems(problems: Iterable[Problem], terms: Terms) -> list[str]:
    return [t.labelled(problem.treatment.title(), problem.told(terms)) for problem in problems]


def render_next(commands: Iterable[str], terms: Terms) -> list[str]:
    """Commands to copy, which are never wrapped."""
    typed = filter(None, map(terms.typed, commands))
    return [t.printable(f"{'Next':{t.LABEL}}{command}") for command in typed]


def render_measures(
    title: str,
    outcome: Outcome,
    metrics: Metrics,
    confidence: float,
    nested: Mapping[str, Estimate],
    positive: str | None = None,
) -> str:
    """Every estimate beside its baseline, and beside any `nested` estimate of the same."""
    rows = [
        [
            metric_name(metric := metrics[name], positive),
            score(metric, estimate.value),
            span(metric, estimate),
            score(metric, outcome.baseline[name]) if name in outcome.baseline else "",
            score(metric, nested[name].value) if name in nested else "",
        ]
        for name, estimate in outcome.estimates.items()
    ]
    header = [title, "value", f"{percent(confidence)} interval", "baseline", "nested"]
    return t.table(*without_empty_columns(header, rows)) if rows else ""


def render_subgroups(outcome: Outcome, metrics: Metrics, full: bool) -> Iterator[str]:
    """A table for each column. A brief summary leaves out the periods, and cuts long tables."""
    main = site_metric(outcome, metrics)
    headline = [metric for metric in subgroup_metrics(outcome, metrics) if metric != main]
    others = subgroup_extras(outcome, metrics) or headline
    names = ["obs./exp." if metric.role == "level" else str(metric) for metric in [main, *others]]
    for column, levels in outcome.by_column.items():
        if column == PERIOD and not full:
            continue
        rows = [
            [
                level.level,
                f"{level.rows:,}",
                "" if level.events is None else f"{level.events:,}",
                with_span(main, found) if (found := level.estimates.get(main.name)) else "-",
                *(value_in(level.estimates, metric) for metric in others),
            ]
            for level in (levels if full else levels[:MOST_LINES])
        ]
        header = [f"By {column}", "rows", "events", *names]
        table = t.table(*without_empty_columns(header, rows), wrap=False)
        rest = len(levels) - len(rows)
        yield f"{table}\nand {rest:,} more in the full summary" if rest else table


def subgroup_extras(outcome: Outcome, metrics: Metrics) -> list[MetricInfo]:
    """The share of cases found, and observed over expected events, where the rows have them."""
    found = (metrics[name] for name in outcome.estimates if metrics[name].role == "cut_off")
    return [metric for metric in (next(found, None), level_metric(outcome, metrics)) if metric]


def value_in(estimates: Mapping[str, Estimate], metric: MetricInfo) -> str:
    """A metric's value, or a dash if these rows cannot define it."""
    return score(metric, estimates[metric.name].value if metric.name in estimates else None)


def tests(evaluations: Sequence[Evaluation]) -> str:
    """How often a run's models were tested, and the latest score."""
    last = evaluations[-1]
    text = f"{len(evaluations):,} times on other rows" if evaluations[1:] else "once on other rows"
    if found := last.outcome.estimates.get(name := last.outcome.metric):
        which = "last the simple model" if last.simple else "last"
        text += f"; {which} on {cohort_name(last)}: {Measure(last.metrics[name], found)}"
    return f"{text}, but it was trained on some or all of these rows" if is_seen(last) else text


def shift_cells(shift: Shift) -> list[str]:
    """What shifted, its value in training and in the cohort, and the gap in standard deviations."""
    what = {"share": f"share of {shift.level}", "missing": "missing or new"}.get(shift.kind, "mean")

    def written(value: float) -> str:
        if shift.kind == "date":
            return str(date(1970, 1, 1) + timedelta(value))
        return number(value) if shift.kind == "mean" else f"{value:.1%}"

    return [what, written(shift.training), written(shift.cohort), f"{shift.difference:+.2f}"]


def no_shifts(evaluation: Evaluation) -> str:
    if evaluation.shifts is None:
        return "Shifts are not shown: the release that made this model kept no summary of columns."
    return "No column that the model uses has clearly shifted from training."


def _shifts(evaluation: Evaluation) -> str:
    if not (shifts := evaluation.shifts):
        return t.paragraph(no_shifts(evaluation))
    rows = [[shift.column, *shift_cells(shift)] for shift in shifts[:MOST_LINES]]
    table = t.table(["Shifted", "", "training", "here", "in SDs"], rows)
    rest = len(shifts) - len(rows)
    return f"{table}\nand {rest:,} more in the JSON" if rest else table

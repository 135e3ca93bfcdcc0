"""Other times and places, in words and for a terminal: evaluations, subgroups and shifts."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain

from click import style

from automl_core.account.account import Account
from automl_core.account.failures import level_metric, site_metric
from automl_core.account.telling import account_of_evaluation, cohort_name, is_seen
from automl_core.core.outcome import Evaluation, MetricInfo, Outcome, Shift, Subgroup
from automl_core.core.problems import Terms
from automl_core.core.records import PERIOD
from automl_core.report import terminal as t
from automl_core.report import wording

MOST_LINES = 12  # of a table in a summary; the JSON and the full summary have them all
LABEL = 10  # characters


def subgroup_metrics(outcome: Outcome, metrics: Mapping[str, MetricInfo]) -> list[MetricInfo]:
    """The headline, and the measure by which a site fails."""
    return list(dict.fromkeys([metrics[outcome.metric], site_metric(outcome, metrics)]))


def subgroup_extras(outcome: Outcome, metrics: Mapping[str, MetricInfo]) -> list[MetricInfo]:
    """The share of cases found, and observed over expected events, where the rows have them."""
    found = (metrics[name] for name in outcome.estimates if metrics[name].role == "cut_off")
    return [metric for metric in (next(found, None), level_metric(outcome, metrics)) if metric]


def shift_cells(shift: Shift) -> tuple[str, str, str]:
    """What shifted, and its value in training and in the cohort."""
    what = {"share": f"share of {shift.level}", "missing": "missing or new"}.get(shift.kind, "mean")

    def value(number: float) -> str:
        if shift.kind == "date":
            return str(date(1970, 1, 1) + timedelta(number))
        return t.number(number) if shift.kind == "mean" else f"{number:.1%}"

    return what, value(shift.training), value(shift.cohort)


def no_shifts(evaluation: Evaluation) -> str:
    if evaluation.shifts is None:
        return "Shifts are not shown: the release that made this model kept no summary of columns."
    return "No column that the model uses has clearly shifted from training."


def render_conclusion(account: Account) -> str:
    """The verdict and each failure on lines of their own, in green only if all is well."""
    verdict = account.verdict.replace(". It is not", ".\0It is not").split("\0")
    lines = map(t.paragraph, [*verdict, *(failure.text for failure in account.failures)])
    return style("\n".join(lines), fg="green" if account.favourable else "yellow", bold=True)


def labelled(label: str, text: str) -> str:
    return t.paragraph(text, label.ljust(LABEL))


def render_evaluation(
    evaluation: Evaluation, run: int | None, terms: Terms, repair: bool = True
) -> str:
    account = account_of_evaluation(evaluation)
    number = "" if run is None else f"Run {run}, evaluation {evaluation.number}. "
    ending = [labelled("Cut-off", account.cut_off.rule)] if account.cut_off else []
    ending += (labelled("Settled", problem.told(terms)) for problem in account.settled)
    ending += (
        labelled("Note", p.told(terms)) for p in account.notes if p.code != "shifted_columns"
    )
    mends = (p.remedies for p in evaluation.outcome.problems if p.code == "miscalibrated")
    if repair and not evaluation.recalibrated:
        ending += (labelled("Repair", x) for x in map(terms.sentence, chain(*mends)) if x)
    ending += [t.printable(f"{'Next':{LABEL}}{terms.typed(f'report {run}')}")] * (run is not None)
    subject = number + account.subject
    if evaluation.recalibrated:
        subject += ". These scores are cross-validated: expect them on new rows from there."
    parts = [
        f"{render_conclusion(account)}\n{t.paragraph(subject)}",
        _measures(evaluation),
        *render_subgroups(evaluation.outcome, evaluation.metrics, full=True),
        _shifts(evaluation),
        "\n".join(ending),
    ]
    return "\n\n".join(filter(None, parts))


def render_subgroups(
    outcome: Outcome, metrics: Mapping[str, MetricInfo], full: bool
) -> Iterator[str]:
    """A table for each column. A brief summary leaves out the periods, and cuts long tables."""
    main = site_metric(outcome, metrics)
    extras = subgroup_extras(outcome, metrics)
    others = extras or [metric for metric in subgroup_metrics(outcome, metrics) if metric != main]
    names = ["obs./exp." if metric.role == "level" else str(metric) for metric in [main, *others]]
    for column, levels in outcome.by_column.items():
        if column == PERIOD and not full:
            continue
        kept, counted = levels if full else levels[:MOST_LINES], levels[0].events is not None
        rows = (
            [
                level.level,
                f"{level.rows:,}",
                *([f"{level.events:,}"] if counted else ()),
                _cell(main, level),
                *(_cell(metric, level, False) for metric in others),
            ]
            for level in kept
        )
        header = [f"By {column}", "rows", *["events"] * counted, *names]
        more = f"\nand {len(levels) - len(kept):,} more in the full summary"
        yield t.table(header, rows, wrap=False) + more * (len(kept) < len(levels))


def period_scores(outcome: Outcome, metric: MetricInfo) -> str:
    """Each period's headline score on one line, or nothing without time order."""
    found = (own.estimates.get(metric.name) for own in outcome.by_column.get(PERIOD, ()))
    scores = [t.score(metric, estimate.value if estimate else None) for estimate in found]
    return f"{metric} {', '.join(scores)}, from the earliest" if len(scores) > 1 else ""


def tests(evaluations: Sequence[Evaluation]) -> str:
    """How often a run's models were tested, and the latest score."""
    last = evaluations[-1]
    text = f"{t.count(len(evaluations), 'time') if evaluations[1:] else 'once'} on other rows"
    if found := last.outcome.estimates.get(name := last.outcome.metric):
        text += f"; last{' the simple model' * last.simple} on {cohort_name(last)}: "
        text += wording.estimated(last.metrics[name], found)
    return text + ", but it was trained on some or all of these rows" * is_seen(last)


def _cell(metric: MetricInfo, subgroup: Subgroup, interval: bool = True) -> str:
    estimate = subgroup.estimates.get(metric.name)
    if estimate and interval:
        return t.with_span(metric, estimate)
    return t.score(metric, estimate.value if estimate else None)


def _measures(evaluation: Evaluation) -> str:
    outcome, nested = evaluation.outcome, evaluation.comparable
    rows = (
        [
            str(metric := evaluation.metrics[name]),
            t.score(metric, estimate.value),
            t.span(metric, estimate),
            t.score(metric, outcome.baseline.get(name)),
            *[t.score(metric, nested[name].value if name in nested else None)] * bool(nested),
        ]
        for name, estimate in outcome.estimates.items()
    )
    interval = f"{t.percent(evaluation.confidence)} interval"
    return t.table(["", "value", interval, "baseline", *["nested"] * bool(nested)], rows)


def _shifts(evaluation: Evaluation) -> str:
    if not (shifts := evaluation.shifts):
        return t.paragraph(no_shifts(evaluation))
    rows = (
        [own.column, *shift_cells(own), f"{own.difference:+.2f}"] for own in shifts[:MOST_LINES]
    )
    table = t.table(["Shifted", "", "training", "here", "in SDs"], rows)
    rest = len(shifts) - MOST_LINES
    return table + f"\nand {rest:,} more in the JSON" * (rest > 0)

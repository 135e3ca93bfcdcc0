"""Other times and places, in words and for a terminal: evaluations, subgroups and shifts."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from pathlib import PurePath

from click import style

from automl_core.core.outcome import Evaluation, MetricInfo, Outcome, Shift, Subgroup
from automl_core.core.problems import Terms
from automl_core.core.records import PERIOD
from automl_core.report import terminal as t
from automl_core.report import wording
from automl_core.stats.verdicts import deciding, question
from automl_core.store.summary import Summary

MOST_LINES = 12  # of a table in a summary; the JSON and `show --full` have them all

# The warnings that spoil a verdict, the gravest first.
_FLAWS = {
    "test_rows_in_training": "it was trained on some or all of these rows",
    "worse_than_estimate": "it did worse than estimated",
    "miscalibrated": "its risks were miscalibrated",
}


def headline(summary: Summary) -> tuple[str, bool]:
    """A run's verdict, with what other cohorts add to it, and whether it is all favourable."""
    assert summary.outcome is not None
    nested, setup = summary.outcome.verdicts, summary.run.setup
    tests = [own for own in summary.evaluations if not own.simple and not is_training(own)]
    if not nested and tests and tests[-1].outcome.verdicts:
        return evaluation_verdict(tests[-1]), all(map(is_favourable, tests))
    text = wording.verdict(nested, setup)
    shown = {name for name in deciding(nested) if nested[name] == "beats_baseline"}
    unproven = [
        own for own in tests if any(own.outcome.verdicts.get(n) == "not_shown" for n in shown)
    ]
    for code, flaw in _FLAWS.items():
        if flawed := [own for own in tests if _warned(own, code)]:
            return f"{text} {_link(nested)} {flaw} on {_names(flawed)}.", False
    if unproven:
        return f"{text} But {_names(unproven)} did not confirm all of that.", False
    return text, wording.favourable(nested)


def evaluation_verdict(evaluation: Evaluation) -> str:
    subject = f"On {cohort_name(evaluation)}, the {'simple ' * evaluation.simple}model"
    if not evaluation.outcome.verdicts:
        return f"{subject} has no verdict."
    text = wording.verdict(evaluation.outcome.verdicts, evaluation, subject)
    flaw = _flaw(evaluation)
    return f"{text} {_link(evaluation.outcome.verdicts)} {flaw}." if flaw else text


def _link(verdicts: Mapping[str, str]) -> str:
    return "But" if "beats_baseline" in verdicts.values() else "And"


def is_favourable(evaluation: Evaluation) -> bool:
    return wording.favourable(evaluation.outcome.verdicts) and not _flaw(evaluation)


def is_training(evaluation: Evaluation) -> bool:
    return _warned(evaluation, "test_rows_in_training")


def cohort_name(evaluation: Evaluation) -> str:
    return PurePath(evaluation.data_path).name if evaluation.data_path else "the other rows"


def cohort_size(evaluation: Evaluation) -> str:
    """Its rows, and its classes' where they are few."""
    if evaluation.rows is None:
        return "an unrecorded number of rows"
    classes = ", ".join(f"{label}: {rows:,}" for label, rows in evaluation.classes.items())
    return t.count(evaluation.rows, "row") + (f" ({classes})" if 0 < len(classes) <= 40 else "")


def positive_class(evaluation: Evaluation) -> str:
    if evaluation.positive is None:
        return ""
    cut_off = 0.5 if evaluation.threshold is None else evaluation.threshold
    return f"The positive class is {evaluation.positive!r}, predicted at cut-off {cut_off:.3g}."


def by_column(outcome: Outcome) -> dict[str, list[Subgroup]]:
    return {column: list(own) for column, own in groupby(outcome.subgroups, lambda s: s.column)}


def subgroup_metrics(outcome: Outcome, metrics: Mapping[str, MetricInfo]) -> list[MetricInfo]:
    """The headline, and the measure of ranking, which does not follow how common the outcome is."""
    ranking = [name for name in deciding(outcome.verdicts) if question(name) == "ranking"]
    return [metrics[name] for name in dict.fromkeys([outcome.metric, *ranking])]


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


def render_evaluation(evaluation: Evaluation, run: int | None, terms: Terms) -> str:
    outcome = evaluation.outcome
    colour = "green" if is_favourable(evaluation) else "yellow"
    heading = f"{evaluation.target}: {cohort_size(evaluation)}"
    if run is not None:
        heading = f"Run {run}, evaluation {evaluation.number}. {heading}"
    problems = [own for own in outcome.problems if own.code != "shifted_columns"]
    ending = [t.paragraph(problem.told(terms), "Note      ") for problem in problems]
    ending += [t.printable(f"Next      {terms.typed(f'report {run}')}")] * (run is not None)
    verdict = style(t.paragraph(evaluation_verdict(evaluation)), fg=colour, bold=True)
    parts = [
        f"{verdict}\n{t.paragraph(heading)}",
        f"{_measures(evaluation)}\n{t.paragraph(positive_class(evaluation))}".rstrip(),
        *render_subgroups(outcome, evaluation.metrics, full=True),
        _shifts(evaluation),
        "\n".join(ending),
    ]
    return "\n\n".join(filter(None, parts))


def render_subgroups(
    outcome: Outcome, metrics: Mapping[str, MetricInfo], full: bool
) -> Iterator[str]:
    """A table for each column. A brief summary leaves out the periods, and cuts long tables."""
    first, *others = shown = subgroup_metrics(outcome, metrics)
    for column, levels in by_column(outcome).items():
        if column == PERIOD and not full:
            continue
        kept = levels if full else levels[:MOST_LINES]
        rows = (
            [own.level, f"{own.rows:,}", _cell(first, own)]
            + [t.score(first, own.baseline.get(first.name))] * (column != PERIOD)
            + [_cell(metric, own) for metric in others]
            for own in kept
        )
        header = [f"By {column}", "rows", *map(str, shown)]
        header[3:3] = ["baseline"] * (column != PERIOD)  # a period's name takes its room
        more = f"\nand {len(levels) - len(kept):,} more in the full summary"
        yield t.table(header, rows, wrap=False) + more * (len(kept) < len(levels))


def period_scores(outcome: Outcome, metric: MetricInfo) -> str:
    """Each period's headline score on one line, or nothing without time order."""
    found = (own.estimates.get(metric.name) for own in by_column(outcome).get(PERIOD, ()))
    scores = [t.score(metric, estimate.value if estimate else None) for estimate in found]
    return f"{metric} {', '.join(scores)}, from the earliest" if len(scores) > 1 else ""


def tests(evaluations: Sequence[Evaluation]) -> str:
    """How often a run's models were tested, and the latest score."""
    last = evaluations[-1]
    text = f"{t.count(len(evaluations), 'time')} on other rows"
    if found := last.outcome.estimates.get(name := last.outcome.metric):
        text += f"; last{' the simple model' * last.simple} on {cohort_name(last)}: "
        text += wording.estimated(last.metrics[name], found)
    return f"{text}, but {flaw}" if (flaw := _flaw(last)) else text


def _cell(metric: MetricInfo, subgroup: Subgroup) -> str:
    estimate = subgroup.estimates.get(metric.name)
    return f"{t.score(metric, estimate.value)} ({t.span(metric, estimate)})" if estimate else "-"


def _measures(evaluation: Evaluation) -> str:
    outcome, nested = evaluation.outcome, evaluation.nested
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


def _flaw(evaluation: Evaluation) -> str | None:
    return next((flaw for code, flaw in _FLAWS.items() if _warned(evaluation, code)), None)


def _warned(evaluation: Evaluation, code: str) -> bool:
    return any(problem.code == code for problem in evaluation.outcome.problems)


def _names(evaluations: Sequence[Evaluation]) -> str:
    return t.some(list(dict.fromkeys(map(cohort_name, evaluations))), 40)

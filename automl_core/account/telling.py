"""Building the account of a run's model, or of one evaluation, from what the store holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from automl_core.account.account import Account, CutOff, Failure, Measure, Use
from automl_core.account.failures import Metrics, cohort_failures, subgroup_failures
from automl_core.account.numbers import count, joined, percent, with_span
from automl_core.core.outcome import Evaluation, MetricInfo, Outcome
from automl_core.core.problems import Problem
from automl_core.core.records import PERIOD
from automl_core.core.trials import Choice
from automl_core.stats.verdicts import deciding, evidence
from automl_core.store.runs import Setup
from automl_core.store.summary import Summary

_USES = {"risks": "estimating risks", "answers": "yes-or-no answers", "values": "predicting values"}
_USES_OF_MANY_CLASSES = {"risks": "estimating probabilities", "answers": "naming the class"}
_SEEN_ROWS = "test_rows_in_training"
_SPOILING = (_SEEN_ROWS, "test_groups_in_training", "short_follow_up")
"""The problems under which a score does not mean what it seems to."""


def account_of(summary: Summary, simple: bool = False) -> Account:
    """The account of a complete run's final model, or of its simple one.

    It holds the failures of every evaluation of that model. Without a nested estimate, the latest
    evaluation gives the verdict.
    """
    outcome, choice, setup = summary.outcome, summary.choice, summary.run.setup
    assert outcome is not None
    assert choice is not None
    metrics, confidence, same = setup.metrics, setup.settings.confidence, summary.simple_is_final
    sites = list(subgroup_failures(outcome, metrics, confidence))
    if simple and summary.simple and not same:
        choice, outcome = summary.simple, summary.simple_outcome
        sites = [_after("In the final model, which alone was checked", each) for each in sites]

    # The test file's problems are the run's too, but its failures are told with the cohorts'.
    tests = [each for each in summary.evaluations if each.with_search]
    tested = tuple(f": {problem.message}" for each in tests for problem in each.outcome.problems)
    problems = [problem for problem in outcome.problems if not problem.message.endswith(tested)]
    failures = [*_failures(problems, _SPOILING), *sites, *_unanswered(problems, outcome, metrics)]
    cohorts = [e for e in summary.evaluations if (same or e.simple == simple) and not is_seen(e)]
    for evaluation in cohorts:
        failures += _elsewhere(evaluation, outcome)
    if any(map(is_seen, tests)):
        text = "The test file holds training rows, so its scores are optimistic."
        failures.append(Failure(_SEEN_ROWS, text))

    uses = _uses(outcome, metrics, len(setup.classes))
    subject = "The simple model" if simple else "The model"
    if not uses and cohorts:
        uses, subject = account_of_evaluation(cohorts[-1]).uses, "On another cohort, the model"
    return Account(
        subject=subject_of(setup),
        sentences=_verdict(uses, subject) or ("No verdict: this run has no nested estimate.",),
        failures=tuple(dict.fromkeys(failures)),
        headline=_measure(outcome, metrics[outcome.metric]),
        expectation=_expectation(setup, outcome, failures),
        confidence=confidence,
        uses=uses,
        cut_off=_cut_off(setup, choice, outcome) if len(setup.classes) == 2 else None,
        settled=tuple(p for p in outcome.problems if p.treatment == "settled"),
        notes=_notes(outcome, failures),
    )


def account_of_evaluation(evaluation: Evaluation) -> Account:
    """The account of a frozen model on one other cohort."""
    outcome, metrics, problems = evaluation.outcome, evaluation.metrics, evaluation.outcome.problems
    uses = _uses(outcome, metrics, len(evaluation.classes))
    model, expectation = "simple model" if evaluation.simple else "model", "on these rows"
    if evaluation.recalibrated:
        model, expectation = f"recalibrated {model}", "cross-validated on these rows"
    if is_seen(evaluation):
        uses, expectation = (), "optimistic: it saw these rows"
    subject = f"On {cohort_name(evaluation)}, the {model}"
    failures = [*_failures(problems, _SPOILING), *cohort_failures(evaluation)]
    failures += _unanswered(problems, outcome, metrics)
    cut_off = None
    if evaluation.positive is not None:
        cut_off = _achieved(evaluation.positive, evaluation.threshold, outcome, metrics)
    return Account(
        subject=f"{evaluation.target}: {cohort_size(evaluation)}",
        sentences=_verdict(uses, subject) or (f"{subject} has no verdict.",),
        failures=tuple(failures),
        headline=_measure(outcome, metrics[outcome.metric]),
        expectation=expectation,
        confidence=evaluation.confidence,
        uses=uses,
        cut_off=cut_off,
        settled=tuple(p for p in problems if p.treatment == "settled"),
        notes=_notes(outcome, failures),
    )


def subject_of(setup: Setup) -> str:
    """A run's target, with its classes or events, and the size of its table."""
    described, kind = setup.description, _classes(setup.classes) or setup.task
    if setup.settings.horizon:
        events = "" if described.events is None else f"{count(described.events, 'event')}; "
        kind = f"{events}risk by {horizon_of(setup)}"
    groups = f" in {count(described.groups, 'group')}" if described.groups else ""
    rows, features = count(setup.rows, "row"), count(setup.features, "feature")
    return f"{setup.target} ({kind}), {rows}{groups}, {features}"


def horizon_of(setup: Setup) -> str:
    """The horizon with its unit. A column of plain numbers has only its name to give one."""
    horizon, unit = f"{setup.settings.horizon:g}", setup.description.target_unit
    return f"{horizon} {unit}" if unit else f"{setup.target} = {horizon}"


def is_seen(evaluation: Evaluation) -> bool:
    """Whether the model was trained on some of the cohort's rows."""
    return any(problem.code == _SEEN_ROWS for problem in evaluation.outcome.problems)


def cohort_name(evaluation: Evaluation) -> str:
    return PurePath(evaluation.data_path).name if evaluation.data_path else "the other rows"


def cohort_size(evaluation: Evaluation) -> str:
    """Its rows, with its classes or its events."""
    if evaluation.rows is None:
        return "an unrecorded number of rows"
    events = "" if evaluation.events is None else count(evaluation.events, "event")
    detail = _classes(evaluation.classes) or events
    return count(evaluation.rows, "row") + (f" ({detail})" if detail else "")


def measures_of(outcome: Outcome, metrics: Metrics) -> list[Measure]:
    """Each of these metrics that has an estimate."""
    return list(filter(None, (_measure(outcome, metric) for metric in metrics.values())))


def _classes(classes: Mapping[str, int]) -> str:
    text = ", ".join(f"{label}: {rows:,}" for label, rows in classes.items())
    return text if len(text) <= 40 or len(classes) == 2 else count(len(classes), "class", "es")


def _measure(outcome: Outcome, metric: MetricInfo) -> Measure | None:
    estimate = outcome.estimates.get(metric.name)
    return Measure(metric, estimate, outcome.baseline.get(metric.name)) if estimate else None


def _uses(outcome: Outcome, metrics: Metrics, classes: int) -> tuple[Use, ...]:
    words = _USES if classes <= 2 else _USES | _USES_OF_MANY_CLASSES
    return tuple(
        Use(
            words.get(metric.question, metric.question or str(metric)),
            _measure(outcome, metrics[evidence(metric, outcome.estimates)]),
            outcome.verdicts[metric.name] == "beats_baseline",
        )
        for metric in deciding(outcome.verdicts, metrics)
    )


def _verdict(uses: Sequence[Use], subject: str) -> tuple[str, ...]:
    """Its sentences, of which there are none without uses."""
    if not (good := [use.words for use in uses if use.shown]):
        return (f"{subject} is not shown to beat the baseline.",) if uses else ()
    if len(uses) == 1:
        return (f"{subject} beats the baseline.",)
    sentences = [f"{subject} beats the baseline at {joined(good)}."]
    if unproven := [use.words for use in uses if not use.shown]:
        sentences.append(f"It is not shown to beat it at {joined(unproven, 'or')}.")
    return tuple(sentences)


def _expectation(setup: Setup, outcome: Outcome, failures: list[Failure]) -> str:
    codes = {failure.code for failure in failures}
    if "decay" in codes:
        return "a past average: expect worse"
    if codes & {"site_worse", "site_miscalibrated"}:
        return "an average: some places differ"
    if codes & {"worse_than_estimate", "miscalibrated", "not_confirmed"}:
        return "only on rows like the training rows"
    if PERIOD in outcome.by_column:
        return "expect this in the next period"
    return f"expect this on new {'groups' if setup.description.groups else 'rows'}"


def _cut_off(setup: Setup, choice: Choice, outcome: Outcome) -> CutOff:
    """A run's cut-off, with the reason for it."""
    kind, _, number = (setup.settings.threshold or "").rpartition(":")
    reason, learned = "", False
    if kind == "cost":
        reason = f"set by counting a miss as {number} times as costly as a false alarm"
    elif kind:
        reason, learned = f"chosen to aim at a {kind} of {percent(float(number))}", True
    elif number:
        reason = "fixed beforehand"
    elif choice.threshold is not None:
        reason, learned = f"chosen for the best {setup.metrics[choice.trials[0].metric]}", True
    positive = setup.settings.positive or list(setup.classes)[1]
    cut_off = _achieved(positive, choice.threshold, outcome, setup.metrics)
    return replace(cut_off, reason=reason, by_each_fold=learned and choice.threshold is not None)


def _achieved(positive: str, value: float | None, outcome: Outcome, metrics: Metrics) -> CutOff:
    """A cut-off with what it achieved on these rows, and what that cost."""
    measures = measures_of(outcome, metrics)
    costs, cost = [each for each in measures if each.metric.role == "cost"], ""
    if rules := [f"{each.value} for {each.metric.plain}" for each in costs if each.metric.plain]:
        found = with_span(costs[0].metric, costs[0].estimate)
        cost = f"Its {costs[0].metric}, in false alarms, was {found}, against {joined(rules)}."
    achieved = tuple(each for each in measures if each.metric.role == "cut_off")
    return CutOff(positive, 0.5 if value is None else value, "", achieved, cost=cost)


def _failures(problems: Iterable[Problem], codes: Collection[str]) -> list[Failure]:
    return [Failure(problem.code, problem.message) for problem in problems if problem.code in codes]


def _unanswered(problems: Iterable[Problem], outcome: Outcome, metrics: Metrics) -> list[Failure]:
    """A class that is never the answer, where the verdict would say that the answers are good."""
    answers = [m for m in deciding(outcome.verdicts, metrics) if m.question == "answers"]
    good = any(outcome.verdicts[metric.name] == "beats_baseline" for metric in answers)
    return _failures(problems, ["class_never_predicted"]) if good else []


def _notes(outcome: Outcome, failures: Iterable[Failure]) -> tuple[Problem, ...]:
    """The notes that no failure tells."""
    told = {*_SPOILING, "worse_than_estimate", "miscalibrated", *(each.code for each in failures)}
    return tuple(p for p in outcome.problems if p.treatment == "note" and p.code not in told)


def _elsewhere(evaluation: Evaluation, nested: Outcome) -> list[Failure]:
    """An evaluation's failures as the run's account tells them, or the uses left unshown."""
    failures = [*_failures(evaluation.outcome.problems, _SPOILING), *cohort_failures(evaluation)]
    found = evaluation.outcome.verdicts
    unconfirmed = [
        metric.question or str(metric)
        for metric in deciding(found, evaluation.metrics)
        if (nested.verdicts.get(metric.name), found[metric.name]) == ("beats_baseline", "not_shown")
    ]
    if unconfirmed and not failures:
        text = f"It was not shown to beat the baseline in {joined(unconfirmed, 'or')}."
        failures = [Failure("not_confirmed", text)]
    return [_after(f"On {cohort_name(evaluation)}", each, "On another cohort") for each in failures]


def _after(place: str, failure: Failure, anonymous_place: str = "") -> Failure:
    nameless = f"{anonymous_place or place}: {failure.nameless}"
    return Failure(failure.code, f"{place}: {failure.text}", nameless)

"""Building the account of a run's model, or of one evaluation, from what the store holds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from sqlalchemy import Connection

from automl_core.account.account import Account, CutOff, Failure, Measure, Use
from automl_core.account.failures import (
    Metrics,
    level_metric,
    miscalibration,
    shortfalls,
    subgroup_failures,
)
from automl_core.account.numbers import count, listed, percent, with_span
from automl_core.core.outcome import Evaluation, MetricInfo, MetricRole, Outcome
from automl_core.core.problems import Problem
from automl_core.core.records import PERIOD
from automl_core.core.trials import Choice
from automl_core.stats.verdicts import deciding, evidence, verdicts
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Summary, load_summary

_USES = {
    "ranking": "ranking",
    "risks": "estimating risks",
    "answers": "yes-or-no answers",
    "values": "predicting values",
}
_USES_OF_MANY_CLASSES = {"risks": "estimating probabilities", "answers": "naming the class"}
_SEEN_ROWS = "test_rows_in_training"
_SPOILING = (_SEEN_ROWS, "test_groups_in_training", "short_follow_up")
"""The problems under which a score does not mean what it seems to."""
_TOLD_AS_FAILURES = (*_SPOILING, "worse_than_estimate", "miscalibrated")


def load_account(connection: Connection, run: Run, simple: bool = False) -> Account:
    """The account of a complete run's final model, or of its simple one."""
    return account_of(load_summary(connection, run), simple)


def account_of(summary: Summary, simple: bool = False) -> Account:
    """The account of a complete run's final model, or of its simple one.

    It holds the failures of every evaluation of that model. Without a nested estimate, the latest
    evaluation gives the verdict.
    """
    outcome, choice, setup = summary.outcome, summary.choice, summary.run.setup
    assert outcome is not None
    assert choice is not None
    metrics, confidence = setup.metrics, setup.settings.confidence
    # The test file's problems are the run's too, and its failures are added with the cohorts'.
    tested = [p for e in summary.evaluations if e.with_search for p in e.outcome.problems]
    copies = [
        p for p in outcome.problems if any(p.message.endswith(f": {t.message}") for t in tested)
    ]
    spoiling = [p for p in outcome.problems if p.code in _SPOILING and p not in copies]
    failures = [Failure(problem.code, problem.message) for problem in spoiling]
    sites = list(subgroup_failures(outcome, metrics, confidence))
    same = summary.simple_is_final
    if simple and summary.simple and not same:
        choice, estimates = summary.simple, outcome.simple.estimates if outcome.simple else {}
        found = verdicts(estimates, outcome.baseline, metrics, outcome.metric)
        outcome = replace(outcome, estimates=estimates, verdicts=found)
        sites = [_after("In the final model, which alone was checked", each) for each in sites]
    failures += [*sites, *_unanswered(outcome, metrics, copies)]

    cohorts = [e for e in summary.evaluations if (same or e.simple == simple) and not is_seen(e)]
    uses = _uses(outcome, metrics, len(setup.classes))
    verdict = _verdict(uses, f"The {'simple ' * simple}model")
    if not uses and cohorts:
        latest = account_of_evaluation(cohorts[-1])
        uses, verdict = latest.uses, _verdict(latest.uses, "On another cohort, the model")
    for evaluation in cohorts:
        failures += _cohort_failures(evaluation, outcome)
    failures += [
        Failure(_SEEN_ROWS, "The test file holds training rows, so its scores are optimistic.")
        for evaluation in summary.evaluations
        if evaluation.with_search and is_seen(evaluation)
    ]
    told = {*_TOLD_AS_FAILURES, *(failure.code for failure in failures)}
    return Account(
        subject=subject_of(setup),
        verdict=verdict,
        failures=tuple(dict.fromkeys(failures)),
        headline=_score(outcome, metrics[outcome.metric]),
        expectation=_expectation(setup, outcome, failures),
        confidence=confidence,
        uses=uses,
        cut_off=_cut_off(setup, choice, outcome),
        settled=tuple(p for p in outcome.problems if p.treatment == "settled"),
        notes=_notes(outcome, told),
    )


def account_of_evaluation(evaluation: Evaluation) -> Account:
    """The account of a frozen model on one other cohort."""
    outcome, metrics = evaluation.outcome, evaluation.metrics
    uses = _uses(outcome, metrics, len(evaluation.classes))
    model = "recalibrated " * evaluation.recalibrated + "simple " * evaluation.simple + "model"
    subject = f"On {cohort_name(evaluation)}, the {model}"
    expectation = "cross-validated on these rows" if evaluation.recalibrated else "on these rows"
    judged = uses and not is_seen(evaluation)
    failures = (*_evaluation_failures(evaluation), *_unanswered(outcome, metrics, []))
    cut_off = None
    if evaluation.positive is not None:
        value = 0.5 if evaluation.threshold is None else evaluation.threshold
        achieved, cost = _in_role("cut_off", outcome, metrics), _cost(outcome, metrics)
        cut_off = CutOff(evaluation.positive, value, "", achieved, cost=cost)
    return Account(
        subject=f"{evaluation.target}: {cohort_size(evaluation)}",
        verdict=_verdict(uses, subject) if judged else f"{subject} has no verdict.",
        failures=failures,
        headline=_score(outcome, metrics[outcome.metric]),
        expectation="optimistic: it saw these rows" if is_seen(evaluation) else expectation,
        confidence=evaluation.confidence,
        uses=uses if judged else (),
        cut_off=cut_off,
        settled=tuple(p for p in outcome.problems if p.treatment == "settled"),
        notes=_notes(outcome, {*_TOLD_AS_FAILURES, *(failure.code for failure in failures)}),
    )


def subject_of(setup: Setup) -> str:
    """A run's target, with its classes or events, and the size of its table."""
    described, horizon = setup.description, setup.settings.horizon
    kind = _classes(setup.classes) or setup.task
    if horizon:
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


def _classes(classes: Mapping[str, int]) -> str:
    text = ", ".join(f"{label}: {rows:,}" for label, rows in classes.items())
    return text if len(text) <= 40 or len(classes) == 2 else count(len(classes), "class", "es")


def _score(outcome: Outcome, metric: MetricInfo) -> Measure | None:
    estimate = outcome.estimates.get(metric.name)
    return Measure(metric, estimate, outcome.baseline.get(metric.name)) if estimate else None


def _uses(outcome: Outcome, metrics: Metrics, classes: int) -> tuple[Use, ...]:
    words = _USES if classes <= 2 else _USES | _USES_OF_MANY_CLASSES
    return tuple(
        Use(
            words.get(metric.question, str(metric)),
            _score(outcome, metrics[evidence(metric, outcome.estimates)]),
            outcome.verdicts[metric.name] == "beats_baseline",
        )
        for metric in deciding(outcome.verdicts, metrics)
    )


def _verdict(uses: tuple[Use, ...], subject: str) -> str:
    if not uses:
        return "No verdict: this run has no nested estimate."
    good, unproven = ([use.words for use in uses if use.shown is shown] for shown in (True, False))
    if not good:
        return f"{subject} is not shown to beat the baseline."
    text = f"{subject} beats the baseline{f' at {listed(good)}' if len(uses) > 1 else ''}."
    return f"{text} It is not shown to beat it at {listed(unproven, 'or')}." if unproven else text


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


def _cut_off(setup: Setup, choice: Choice, outcome: Outcome) -> CutOff | None:
    if len(setup.classes) != 2:
        return None
    kind, _, number = (setup.settings.threshold or "").rpartition(":")
    learned = choice.threshold is not None and kind != "cost" and bool(kind or not number)
    if kind == "cost":
        reason = f"set by counting a miss as {number} times as costly as a false alarm"
    elif kind:
        reason = f"chosen to aim at a {kind} of {percent(float(number))}"
    elif learned:
        reason = f"chosen for the best {setup.metrics[choice.trials[0].metric]}"
    else:
        reason = "fixed beforehand" if number else ""
    return CutOff(
        setup.settings.positive or list(setup.classes)[1],
        0.5 if choice.threshold is None else choice.threshold,
        reason,
        _in_role("cut_off", outcome, setup.metrics),
        learned,
        _cost(outcome, setup.metrics),
    )


def _in_role(role: MetricRole, outcome: Outcome, metrics: Metrics) -> tuple[Measure, ...]:
    scores = (_score(outcome, metric) for metric in metrics.values() if metric.role == role)
    return tuple(filter(None, scores))


def _cost(outcome: Outcome, metrics: Metrics) -> str:
    costs = _in_role("cost", outcome, metrics)
    rules = [f"{each.value} for {each.metric.plain}" for each in costs if each.metric.plain]
    if not rules:
        return ""
    found = with_span(costs[0].metric, costs[0].estimate)
    return f"Its {costs[0].metric}, in false alarms, was {found}, against {listed(rules)}."


def _unanswered(outcome: Outcome, metrics: Metrics, copies: list[Problem]) -> Iterator[Failure]:
    """A class that is never the answer, where the verdict would say that the answers are good."""
    answers = [m for m in deciding(outcome.verdicts, metrics) if m.question == "answers"]
    if answers and outcome.verdicts[answers[0].name] == "beats_baseline":
        for problem in outcome.problems:
            if problem.code == "class_never_predicted" and problem not in copies:
                yield Failure(problem.code, problem.message)


def _notes(outcome: Outcome, told: set[str]) -> tuple[Problem, ...]:
    return tuple(p for p in outcome.problems if p.treatment == "note" and p.code not in told)


def _evaluation_failures(evaluation: Evaluation) -> Iterator[Failure]:
    outcome, metrics = evaluation.outcome, evaluation.metrics
    yield from (Failure(p.code, p.message) for p in outcome.problems if p.code in _SPOILING)
    if worse := shortfalls(outcome, evaluation.comparable, metrics):
        yield Failure("worse_than_estimate", f"It did worse than estimated in {listed(worse)}.")
    level = level_metric(outcome, metrics)
    if level and (how := miscalibration(ratio := outcome.estimates[level.name])):
        yield Failure(
            "miscalibrated",
            f"Its risks were {how}: there were {ratio.value:.2f} times the events that it "
            f"expected ({ratio.low:.2f} to {ratio.high:.2f}).",
        )
    yield from subgroup_failures(outcome, metrics, evaluation.confidence)


def _cohort_failures(evaluation: Evaluation, nested: Outcome) -> list[Failure]:
    """An evaluation's failures as the run's account tells them, or the uses left unshown."""
    failures = list(_evaluation_failures(evaluation))
    found, metrics = evaluation.outcome.verdicts, evaluation.metrics
    unconfirmed = [
        metric.question or str(metric)
        for metric in deciding(found, metrics)
        if (nested.verdicts.get(metric.name), found[metric.name]) == ("beats_baseline", "not_shown")
    ]
    if unconfirmed and not failures:
        text = f"It was not shown to beat the baseline in {listed(unconfirmed, 'or')}."
        failures = [Failure("not_confirmed", text)]
    place = f"On {cohort_name(evaluation)}"
    return [_after(place, failure, "On another cohort") for failure in failures]


def _after(place: str, failure: Failure, anonymous_place: str = "") -> Failure:
    return Failure(
        failure.code,
        f"{place}: {failure.text}",
        f"{anonymous_place or place}: {failure.nameless}",
    )

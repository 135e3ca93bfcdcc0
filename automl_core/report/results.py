"""A results paragraph for a paper. The methods paragraph says how these figures came about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from automl_core.account.numbers import count, listed, percent, score, span
from automl_core.account.telling import cohort_size, is_seen
from automl_core.core.outcome import MetricInfo, Outcome
from automl_core.core.trials import Choice
from automl_core.report import wording
from automl_core.report.findings import Findings
from automl_core.report.methods import parameters


def results(findings: Findings) -> list[str]:
    """A paragraph each on the final model, the simple one, other cohorts, and any failures."""
    paragraphs = (
        [*_final_model(findings), *_estimates(findings)],
        _simple_model(findings),
        _evaluations(findings),
        (failure.text for failure in findings.account.failures),
    )
    return list(filter(None, map(" ".join, paragraphs)))


def _final_model(findings: Findings) -> Iterator[str]:
    steps = [findings.prose(name) for name in wording.transformers(findings.choice)]
    after = f", with {listed(steps)}" if steps else ""
    yield f"The final model was {_model(findings.choice, findings)}{after}."
    yield from _knots(findings.choice)


def _estimates(findings: Findings) -> Iterator[str]:
    account, outcome = findings.account, findings.outcome
    if found := account.headline:
        yield (
            f"Its estimated {found.metric} was {found.value} ({percent(account.confidence)} "
            f"interval {span(found.metric, found.estimate)}), against "
            f"{score(found.metric, found.baseline)} using no features."
        )
        if figures := _figures(outcome, findings.setup.metrics, outcome.metric):
            yield f"It had {figures}."
    if (cut_off := account.cut_off) and cut_off.achieved:
        at = f"a cut-off of {cut_off.value:.3g}"
        if cut_off.by_each_fold:
            at = f"each fold's own cut-off ({cut_off.value:.3g} in the final model)"
        figures = listed([str(each) for each in cut_off.achieved])
        yield f"With {cut_off.positive} as the positive class, at {at}, it had {figures}."
        yield from filter(None, [cut_off.cost])
    if findings.p_value is not None:
        shuffles = len(findings.shuffled)
        yield (
            f"Repeating the whole procedure on {count(shuffles, 'permutation')} of the outcome "
            f"gave p = {findings.p_value:.3g}; the least possible was {1 / (shuffles + 1):.3g}."
        )


def _simple_model(findings: Findings) -> Iterator[str]:
    simple, outcome, metric = findings.summary.simple, findings.outcome.simple, findings.metric
    if simple is None or findings.summary.simple_is_final:
        return
    yield f"The simple model was {_model(simple, findings)}."
    yield from _knots(simple)
    if outcome:
        yield (
            f"On the same held-out rows it had "
            f"{wording.estimated(metric, outcome.estimates[metric.name])}, a paired difference of "
            f"{wording.difference(metric, outcome.difference)} from the final model."
        )


def _evaluations(findings: Findings) -> Iterator[str]:
    for cohort in findings.summary.evaluations:
        if figures := _figures(cohort.outcome, cohort.metrics, risks=not cohort.ends_early):
            seen = ", which included training rows" * is_seen(cohort)
            yield (
                f"In a cohort of {cohort_size(cohort)}{seen}, the "
                f"{'simple' if cohort.simple else 'final'} model had {figures}."
            )


def _knots(choice: Choice) -> Iterator[str]:
    knots = defaultdict(list)
    for term in choice.equation.terms if choice.equation else ():
        if term.knot is not None:
            knots[term.feature].append(f"{term.knot:g}")
    if each := [f"{feature} ({', '.join(places)})" for feature, places in knots.items()]:
        yield f"Its splines, with their knots, were in {listed(each)}."


def _model(choice: Choice, findings: Findings) -> str:
    best, *others = (winner.candidate for winner in choice.trials)
    if best.strategy is None and not others:
        return findings.prose(best.model)
    features = count(len(choice.features), "feature")
    if not others:
        settings = f" ({parameters(best.params)})" if best.params else ""
        return f"{findings.prose(best.model)}{settings} on {features}"
    shares = wording.shares(choice).items()
    parts = listed([f"{findings.prose(name)} ({share:.0%})" for name, share in shares])
    return f"a blend of {len(choice.trials)} fits of {parts}, on {features} in all"


def _figures(
    outcome: Outcome, metrics: Mapping[str, MetricInfo], told: str = "", risks: bool = True
) -> str:
    """The metrics that have a verdict, and those of calibration, but for one that is `told`."""
    calibration = [n for n in outcome.estimates if metrics[n].role in ("level", "calibration")]
    names = dict.fromkeys([outcome.metric, *outcome.verdicts, *calibration])
    found = [
        wording.estimated(metrics[name], outcome.estimates[name])
        for name in names
        if name in outcome.estimates
        and name != told
        and (risks or metrics[name].question != "risks")
    ]
    return listed(found) if found else ""

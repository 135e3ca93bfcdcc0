"""A results paragraph for a paper. The methods paragraph says how these figures came about."""

from collections import defaultdict
from collections.abc import Iterator

from automl_core.account.account import Measure
from automl_core.account.failures import Metrics
from automl_core.account.numbers import count, joined, percent, score, span, with_span
from automl_core.account.telling import cohort_size, is_seen
from automl_core.analysis.permute import p_value
from automl_core.core.outcome import Outcome
from automl_core.core.trials import Choice
from automl_core.report import wording
from automl_core.report.findings import Findings
from automl_core.report.methods import named, parameters


def results(findings: Findings) -> list[str]:
    """A paragraph each on the final model, the simple one, other cohorts, and any failures."""
    paragraphs = (
        [*_model("final", findings.choice, findings), *_estimates(findings)],
        _simple_model(findings),
        _evaluations(findings),
        (failure.text for failure in findings.account.failures),
    )
    return list(filter(None, map(" ".join, paragraphs)))


def permutation_test(findings: Findings) -> str:
    """What the shuffles of a run with a nested estimate say."""
    assert findings.run.estimate is not None
    shuffles = len(findings.shuffled)
    p = p_value(findings.run.estimate.value, findings.shuffled, findings.metric)
    return (
        f"Repeating the whole procedure on {count(shuffles, 'permutation')} of the outcome gave "
        f"p = {p:.3g}; the least possible was {1 / (shuffles + 1):.3g}."
    )


def _model(which: str, choice: Choice, findings: Findings) -> Iterator[str]:
    best, features = choice.trials[0].candidate, count(len(choice.features), "feature")
    text = findings.prose(best.model)
    if len(choice.trials) > 1:
        shares = wording.shares(choice).items()
        parts = joined([f"{findings.prose(name)} ({share:.0%})" for name, share in shares])
        text = f"a blend of {len(choice.trials)} fits of {parts}, on {features} in all"
    elif best.strategy:
        text += f" ({parameters(best.params)}) on {features}" if best.params else f" on {features}"
    if steps := wording.transformers(choice.trials):
        text += f", with {named(findings, steps)}"
    yield f"The {which} model was {text}."
    knots = defaultdict(list)
    for term in choice.equation.terms if choice.equation else ():
        if term.knot is not None:
            knots[term.feature].append(f"{term.knot:g}")
    if splines := [f"{feature} ({', '.join(places)})" for feature, places in knots.items()]:
        yield f"Its splines, with their knots, were in {joined(splines)}."


def _estimates(findings: Findings) -> Iterator[str]:
    account = findings.account
    if found := account.headline:
        yield (
            f"Its estimated {found.metric} was {found.value} ({percent(account.confidence)} "
            f"interval {span(found.metric, found.estimate)}), against "
            f"{score(found.metric, found.baseline)} using no features."
        )
        if others := _main_measures(findings.outcome, findings.setup.metrics)[1:]:
            yield f"It had {joined(others)}."
    if (cut_off := account.cut_off) and cut_off.achieved:
        at = f"a cut-off of {cut_off.value:.3g}"
        if cut_off.by_each_fold:
            at = f"each fold's own cut-off ({cut_off.value:.3g} in the final model)"
        figures = joined(cut_off.achieved)
        yield f"With {cut_off.positive} as the positive class, at {at}, it had {figures}."
        if cut_off.cost:
            yield cut_off.cost
    if findings.shuffled and account.headline:
        yield permutation_test(findings)


def _simple_model(findings: Findings) -> Iterator[str]:
    simple, outcome, metric = findings.summary.simple, findings.outcome.simple, findings.metric
    if simple is None or findings.summary.simple_is_final:
        return
    yield from _model("simple", simple, findings)
    if outcome:
        found, gap = Measure(metric, outcome.estimates[metric.name]), outcome.difference
        yield (
            f"On the same held-out rows it had {found}, a paired difference of "
            f"{with_span(metric, gap, '+')} from the final model."
        )


def _evaluations(findings: Findings) -> Iterator[str]:
    for cohort in findings.summary.evaluations:
        found = _main_measures(cohort.outcome, cohort.metrics)
        if cohort.ends_early:
            found = [each for each in found if each.metric.question != "risks"]
        if found:
            seen = ", which included training rows" if is_seen(cohort) else ""
            model = "simple model" if cohort.simple else "final model"
            yield f"In a cohort of {cohort_size(cohort)}{seen}, the {model} had {joined(found)}."


def _main_measures(outcome: Outcome, metrics: Metrics) -> list[Measure]:
    """The headline, the others that have a verdict, and those of calibration."""
    calibration = [n for n in outcome.estimates if metrics[n].role in ("level", "calibration")]
    names = dict.fromkeys([outcome.metric, *outcome.verdicts, *calibration])
    return [Measure(metrics[n], outcome.estimates[n]) for n in names if n in outcome.estimates]

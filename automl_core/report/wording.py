"""The models of a run, and its scores side by side, in words that all surfaces share."""

from collections import defaultdict
from dataclasses import dataclass

from automl_core.account.account import Account, Measure
from automl_core.account.comparison import conclusion
from automl_core.account.numbers import count, with_span
from automl_core.account.telling import account_of_evaluation
from automl_core.core.outcome import MetricInfo, Outcome
from automl_core.core.records import Estimate
from automl_core.core.trials import Choice, Trial
from automl_core.report.terminal import parameters, selection
from automl_core.store.summary import Summary


@dataclass(frozen=True)
class ScoreLine:
    """One score in the run's headline metric. Only an estimate has an interval."""

    name: str
    meaning: str
    value: float
    estimate: Estimate | None = None
    optimistic: bool = False


def metric_name(metric: MetricInfo, positive: str | None) -> str:
    """A metric's name, with the class that it refers to, if it refers to one."""
    return f"{metric} for {positive!r}" if metric.of_positive and positive else str(metric)


def is_prespecified(choice: Choice) -> bool:
    """Whether the model was fixed in advance, so that the rows chose nothing."""
    return bool(choice.equation and choice.equation.level)


def score_lines(summary: Summary, account: Account) -> list[ScoreLine]:
    """Each estimate with the baseline of its own rows, then the scores that are not estimates."""
    choice, metric, lines = summary.choice, summary.run.metric, []
    assert choice is not None
    assert metric is not None
    tests = [account_of_evaluation(each) for each in summary.evaluations if each.with_search]
    names = ("Nested estimate", "Baseline"), ("Test file", "Its baseline")
    for (name, baseline), told in zip(names, [account, *tests], strict=False):
        if found := told.headline:
            lines.append(ScoreLine(name, told.expectation, found.estimate.value, found.estimate))
        if found and found.baseline is not None:
            lines.append(ScoreLine(baseline, "using no features", found.baseline))
    inner = {} if is_prespecified(choice) else choice.inner
    for name, meaning, scores in (
        ("Inner score", "optimistic: it chose the winner", inner),
        ("Training score", "optimistic: rows it was fitted to", choice.training),
    ):
        if metric.name in scores:
            lines.append(ScoreLine(name, meaning, scores[metric.name], optimistic=True))
    return lines


def members(choice: Choice) -> list[str]:
    """A line for each member of a blend, with its weight, or for the one model."""
    if len(choice.trials) == 1:
        return [_member(choice.trials[0], len(choice.features))]
    weighted = zip(choice.trials, choice.weights, strict=True)
    return [f"{weight:.0%} {_member(trial, trial.size)}" for trial, weight in weighted]


def _member(trial: Trial, used: int) -> str:
    """A trial's model, its parameters, and how it chooses features, of which it `used` some."""
    candidate = trial.candidate
    text = f"{candidate.model} ({values})" if (values := parameters(candidate)) else candidate.model
    if candidate.scorer:
        part = f"{used:,} of " if used < trial.size else ""
        text += f", {part}{count(trial.size, 'feature')} from {selection(candidate)}"
    return text


def shares(choice: Choice) -> dict[str, float]:
    """A blend's weights, added up for each model, the heaviest first."""
    totals: dict[str, float] = defaultdict(float)
    for trial, weight in zip(choice.trials, choice.weights, strict=True):
        totals[trial.candidate.model] += weight
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


def transformers(trials: tuple[Trial, ...]) -> list[str]:
    """The preprocessing that any of them has."""
    return list(dict.fromkeys(filter(None, (trial.candidate.transformer for trial in trials))))


def simple_model(summary: Summary, brief: bool = False) -> str:
    """What the simple model is, and what it costs in the headline metric."""
    simple, outcome, metric = summary.simple, summary.outcome, summary.run.metric
    if simple is None or outcome is None or metric is None:
        return "none: the search had no additive model"
    text = f"{simple.trials[0].candidate.model} on {count(len(simple.features), 'feature')}"
    if summary.simple_is_final:
        return f"{text}: the final model itself"
    if outcome.simple is None:
        return text
    estimate, gap = outcome.simple.estimates[metric.name], outcome.simple.difference
    word = conclusion(metric, gap, estimate.value - gap.value, outcome.baseline.get(metric.name))
    link = {"inconclusive": "against", "about equal": "to"}.get(word, "than")
    text += f": {Measure(metric, estimate)}, {word} {link} the final model"
    return text if brief else f"{text}: {with_span(metric, gap, '+')}"


def standings(outcome: Outcome, metric: MetricInfo) -> list[str]:
    """How each family stands to the one with the top score. That is best only if it is shown."""
    top, *others = outcome.leaderboard
    baseline = outcome.baseline.get(metric.name)
    words = [conclusion(metric, each.difference, top.estimate.value, baseline) for each in others]
    return ["clearly best" if set(words) == {"clearly worse"} else "top score", *words]

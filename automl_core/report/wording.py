"""Words that the terminal and the page share."""

from collections import defaultdict
from dataclasses import dataclass

from automl_core.records import Estimate, MetricInfo, Ranking, Trial
from automl_core.report import terminal as t
from automl_core.store.runs import Run
from automl_core.store.summary import Choice, Summary


@dataclass(frozen=True)
class ScoreLine:
    """One score in the run's headline metric. Only an estimate has an interval."""

    name: str
    meaning: str
    value: float
    estimate: Estimate | None = None
    optimistic: bool = False


def verdict(run: Run) -> str:
    if run.estimate is None:
        return "No verdict: this run has no nested estimate."
    if run.verdict == "beats_baseline":
        return "The model beats the baseline."
    return "The model is not shown to beat the baseline."


def score_lines(summary: Summary) -> list[ScoreLine]:
    """The estimates, the baseline, then the two scores that are not estimates."""
    outcome, choice = summary.outcome, summary.choice
    if outcome is None or choice is None:
        return []
    metric, lines = outcome.metric, []
    for name, meaning, estimate in (
        ("Nested estimate", "expect this on new rows", summary.run.estimate),
        ("Test file", "the final model on --test", summary.test.get(metric)),
    ):
        if estimate:
            lines.append(ScoreLine(name, meaning, estimate.value, estimate))
    for name, meaning, scores, optimistic in (
        ("Baseline", "using no features", outcome.baseline, False),
        ("Inner score", "optimistic: it chose the winner", choice.inner, True),
        ("Training score", "optimistic: rows it was fitted to", choice.training, True),
    ):
        if metric in scores:
            lines.append(ScoreLine(name, meaning, scores[metric], optimistic=optimistic))
    return lines


def describe(trial: Trial) -> str:
    """A trial's model, its parameters, and how it chooses features."""
    candidate = trial.candidate
    text = candidate.model + (f" ({t.parameters(candidate)})" if candidate.params else "")
    if candidate.scorer:
        text += f", {t.count(trial.size, 'feature')} from {t.selection(candidate)}"
    return text


def members(choice: Choice) -> list[str]:
    """A line for each member of a blend, with its weight, or for the one model."""
    weighted = zip(choice.winners, choice.weights, strict=True)
    if len(choice.winners) == 1:
        return [describe(choice.winners[0])]
    return [f"{weight:.0%} {describe(trial)}" for trial, weight in weighted]


def families(choice: Choice) -> str:
    """A blend's weights, added up for each model."""
    totals: dict[str, float] = defaultdict(float)
    for trial, weight in zip(choice.winners, choice.weights, strict=True):
        totals[trial.candidate.model] += weight
    return ", ".join(
        f"{name} {totals[name]:.0%}" for name in sorted(totals, key=lambda n: -totals[n])
    )


def simple_model(summary: Summary) -> str:
    """What the simple model is, and what it costs in the headline metric."""
    simple, outcome, metric = summary.simple, summary.outcome, summary.run.metric
    if simple is None or outcome is None or metric is None:
        return "none: the search had no additive model"
    text = f"{simple.winners[0].candidate.model} on {t.count(len(simple.features), 'feature')}"
    if outcome.simple is None:
        return text
    estimate, gap = outcome.simple.estimates[metric.name], outcome.simple.difference
    word = "tied" if outcome.simple.tied else "worse" if metric.sign * gap.value > 0 else "better"
    score = f"{metric} {t.score(metric, estimate.value)} ({t.span(metric, estimate)})"
    return f"{text}: {score}, {word}: {difference(metric, gap)}"


def difference(metric: MetricInfo, gap: Estimate) -> str:
    return f"{t.score(metric, gap.value, '+')} ({t.span(metric, gap, '+')})"


def against_best(metric: MetricInfo, place: int, ranking: Ranking) -> tuple[str, str]:
    """A word for the ranking at this place, from 0, and its difference from the best."""
    if place == 0:
        return "best", ""
    return "tied" if ranking.tied else "worse", difference(metric, ranking.difference)

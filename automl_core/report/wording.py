"""Words that the terminal and the page share."""

from dataclasses import dataclass

from automl_core.records import Estimate, MetricInfo, Ranking, Trial
from automl_core.report import terminal as t
from automl_core.store.runs import Run
from automl_core.store.summary import Summary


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


def difference(metric: MetricInfo, gap: Estimate) -> str:
    return f"{t.score(metric, gap.value, '+')} ({t.span(metric, gap, '+')})"


def against_best(metric: MetricInfo, place: int, ranking: Ranking) -> tuple[str, str]:
    """A word for the ranking at this place, from 0, and its difference from the best."""
    if place == 0:
        return "best", ""
    return "tied" if ranking.tied else "worse", difference(metric, ranking.difference)

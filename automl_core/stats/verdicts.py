"""What a model is shown to be good for. This module imports nothing heavy."""

from collections.abc import Mapping

from automl_core.core.outcome import MetricInfo, Verdict
from automl_core.core.records import Estimate

QUESTIONS: Mapping[str, str] = {
    "auc": "ranking",
    "brier": "risks",
    "error": "answers",
    "rmse": "values",
    "concordance": "ranking",
    "integrated_brier": "risks",
}
"""The metrics that get a verdict in every run that reports them, and the question of each."""

_ALSO = {"log_loss": "risks", "balanced_accuracy": "answers", "macro_f1": "answers"}
_ALSO |= {"mae": "values", "r2": "values", "horizon_auc": "ranking"}
_ALSO |= {"brier_skill": "risks", "average_precision": "ranking", "integrated_brier_skill": "risks"}
_PAIRED = {"brier": "brier_skill", "integrated_brier": "integrated_brier_skill"}


def verdict(estimate: Estimate | None, baseline: float | None, metric: MetricInfo) -> Verdict:
    """Even the interval's worse end must be better than the baseline."""
    if estimate is None or baseline is None:
        return "not_shown"
    beats = estimate.low > baseline if metric.greater_is_better else estimate.high < baseline
    return "beats_baseline" if beats else "not_shown"


def verdicts(
    estimates: Mapping[str, Estimate],
    baseline: Mapping[str, float],
    metrics: Mapping[str, MetricInfo],
    headline: str,
) -> dict[str, Verdict]:
    """By metric, for each question and the headline. Without estimates there are none."""
    found = {}
    for name in [*QUESTIONS, headline]:
        if name in metrics and estimates:
            own = evidence(name, estimates)
            found[name] = verdict(estimates.get(own), baseline.get(own), metrics[own])
    return found


def evidence(metric: str, estimates: Mapping[str, Estimate]) -> str:
    """The metric whose interval gives this one's verdict: its paired form, if the run has that."""
    paired = _PAIRED.get(metric, metric)
    return paired if paired in estimates else metric


def question(metric: str) -> str:
    """What a metric judges. A plugin's metric is a question of its own."""
    return QUESTIONS.get(metric) or _ALSO.get(metric, metric)


def deciding(verdicts: Mapping[str, Verdict]) -> list[str]:
    """A metric for each question. The headline, which is last, replaces the usual one."""
    return list({question(name): name for name in verdicts}.values())

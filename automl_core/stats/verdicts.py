"""What a model is shown to be good for. This module imports nothing heavy."""

from collections.abc import Mapping
from typing import get_args

from automl_core.core.outcome import MetricInfo, Question, Verdict
from automl_core.core.records import Estimate


def verdicts(
    estimates: Mapping[str, Estimate],
    baseline: Mapping[str, float],
    metrics: Mapping[str, MetricInfo],
    headline: str,
) -> dict[str, Verdict]:
    """A verdict for each question's usual metric, then the headline's. None without estimates.

    A metric beats the baseline if even the worse end of its interval does.
    """
    usual = [metric for metric in metrics.values() if metric.role == "verdict"]
    usual.sort(key=lambda metric: get_args(Question).index(metric.question))
    found: dict[str, Verdict] = {}
    for metric in [*usual, metrics[headline]] if estimates else ():
        judged = metrics[evidence(metric, estimates)]
        estimate, plain = estimates.get(judged.name), baseline.get(judged.name)
        beats = estimate and plain is not None and _beats(estimate, plain, judged)
        found[metric.name] = "beats_baseline" if beats else "not_shown"
    return found


def _beats(estimate: Estimate, baseline: float, metric: MetricInfo) -> bool:
    return estimate.low > baseline if metric.greater_is_better else estimate.high < baseline


def evidence(metric: MetricInfo, estimates: Mapping[str, Estimate]) -> str:
    """The metric whose interval gives this one's verdict: its paired form, if the run has that."""
    return metric.paired if metric.paired in estimates else metric.name


def deciding(
    verdicts: Mapping[str, Verdict], metrics: Mapping[str, MetricInfo]
) -> list[MetricInfo]:
    """One metric for each question. The headline, which is last, replaces the usual one."""
    return list({metrics[name].question or name: metrics[name] for name in verdicts}.values())

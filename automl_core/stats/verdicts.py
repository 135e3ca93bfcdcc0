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
    if not estimates:
        return {}
    usual = [metric for metric in metrics.values() if metric.role == "verdict"]
    usual.sort(key=lambda metric: get_args(Question).index(metric.question))

    def verdict(name: str) -> Verdict:
        if name not in estimates or name not in baseline:
            return "not_shown"
        if metrics[name].greater_is_better:
            return "beats_baseline" if estimates[name].low > baseline[name] else "not_shown"
        return "beats_baseline" if estimates[name].high < baseline[name] else "not_shown"

    return {each.name: verdict(evidence(each, estimates)) for each in (*usual, metrics[headline])}


def evidence(metric: MetricInfo, estimates: Mapping[str, Estimate]) -> str:
    """The metric whose interval gives this one's verdict: its paired form, if the run has that."""
    return metric.paired if metric.paired in estimates else metric.name


def deciding(
    verdicts: Mapping[str, Verdict], metrics: Mapping[str, MetricInfo]
) -> list[MetricInfo]:
    """One metric for each question. The headline, which is last, replaces the usual one."""
    return list({metrics[name].question or name: metrics[name] for name in verdicts}.values())

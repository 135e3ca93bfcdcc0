"""What the records of the built-in metrics have in common."""

from collections.abc import Callable
from typing import Any

from automl_core.plugin import Estimate, Metric, Predictions

MEAN_LOSS = "derived from a t interval for the log of the mean loss"

# The traits of three kinds of metric, whatever the task.
RANKING = {"baseline": lambda predictions: 0.5, "greater_is_better": True, "question": "ranking"}
BRIER = {"proper": True, "squared": True, "question": "risks"}
SKILL = {
    "baseline": lambda predictions: 0.0,
    "greater_is_better": True,
    "method": "a t interval on each row's gain over the baseline",
}


def metric(
    estimate: Callable[[Predictions], Estimate | None], summary: str, **traits: Any
) -> Metric:
    """Return the record of a metric that allows for weights, under its function's name."""
    name = estimate.__name__
    return Metric(name=name, summary=summary, estimate=estimate, weighted=True, **traits)

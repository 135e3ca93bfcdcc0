"""What yes-or-no answers cost for each row, where a miss counts as several false alarms."""

import math
from collections.abc import Callable

import numpy as np

from automl_core.plugin import Estimate, Metric, Predictions

COMBINED = "combined from the Wilson score intervals of the misses and the false alarms"


def cost(predictions: Predictions) -> Estimate:
    """Without a cost rule a miss counts as 1, so this is the error."""
    wrong, event = _wrong_and_event(predictions)
    return _total(predictions, wrong & event, _miss(predictions), wrong & ~event, 1)


def cost_saved(predictions: Predictions) -> Estimate | None:
    """The saving on the cheaper of flagging everyone and no one, paired with each row by row."""
    if predictions.classes != 2:
        return None
    (wrong, event), miss = _wrong_and_event(predictions), _miss(predictions)
    on_everyone = _total(predictions, wrong & event, -miss, ~wrong & ~event, 1)
    on_no_one = _total(predictions, ~wrong & event, miss, wrong & ~event, -1)
    ends = zip(vars(on_everyone).values(), vars(on_no_one).values(), strict=True)
    return Estimate(*map(min, ends))


def _miss(predictions: Predictions) -> float:
    """The N of the run's rule `cost:N`, or 1."""
    kind, _, number = (getattr(predictions.task, "threshold_rule", None) or "").partition(":")
    return float(number) if kind == "cost" else 1.0


def _wrong_and_event(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    return predictions.predicted != predictions.actual, predictions.actual == predictions.positive


def _total(
    predictions: Predictions, first: np.ndarray, a: float, second: np.ndarray, b: float
) -> Estimate:
    """a × the share of `first` + b × the share of `second`, two kinds of (repeats, rows) cell.

    No cell is of both kinds, so the shares are negatively correlated. Each brings its own distance
    to its interval's end (Zou and Donner), so a miss that was never seen still counts.
    """
    p, q = map(predictions.sampling.proportion, (first, second))
    odds = p.value * q.value / max((1 - p.value) * (1 - q.value), 1e-12)
    correlation = -math.copysign(math.sqrt(min(odds, 1)), a * b)
    value = a * p.value + b * q.value
    moves = (sorted(k * (end - s.value) for end in (s.low, s.high)) for k, s in ((a, p), (b, q)))
    below, above = (
        math.sqrt(max(x * x + y * y + 2 * correlation * x * y, 0))
        for x, y in zip(*moves, strict=True)
    )
    return Estimate(value, value - below, value + above)


def _of_flagging(everyone: bool) -> Callable[[Predictions], Estimate | None]:
    def estimate(predictions: Predictions) -> Estimate | None:
        if predictions.classes != 2:
            return None
        each = 1 if everyone else _miss(predictions)
        wrong = (predictions.actual == predictions.positive) != everyone
        share = predictions.sampling.proportion(wrong[None])
        return Estimate(*(end * each for end in vars(share).values()))

    return estimate


METRICS = [
    Metric(
        name="cost",
        label="cost per row",
        summary="the false alarms plus the misses at their cost, over all the rows",
        estimate=cost,
        method=COMBINED,
        default=False,
        question="answers",
        role="cost",
        paired="cost_saved",
    ),
    Metric(
        name="cost_saved",
        label="saving per row",
        summary="the cost that is saved on the cheaper of flagging everyone and no one",
        estimate=cost_saved,
        baseline=lambda predictions: 0.0,
        greater_is_better=True,
        method=COMBINED,
        default=False,
        question="answers",
        role="cost",
    ),
    *(
        Metric(
            name=name,
            label=f"cost of flagging {who}",
            summary=f"the cost per row of acting on {who}",
            estimate=_of_flagging(who == "everyone"),
            plain=f"flagging {who}",
            default=False,
            selectable=False,
            role="cost",
        )
        for name, who in (("cost_of_all", "everyone"), ("cost_of_none", "no one"))
    ),
]

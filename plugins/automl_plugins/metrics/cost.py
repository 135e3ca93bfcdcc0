"""What yes-or-no answers cost for each row, where a miss counts as several false alarms."""

import math
from dataclasses import astuple
from functools import partial

import numpy as np

from automl_core.plugin import Estimate, Predictions
from automl_plugins.metrics.records import metric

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
    return Estimate(*map(min, astuple(on_everyone), astuple(on_no_one)))


def cost_of_all(predictions: Predictions) -> Estimate | None:
    return _of_one_answer(predictions, predictions.actual != predictions.positive, 1)


def cost_of_none(predictions: Predictions) -> Estimate | None:
    missed = predictions.actual == predictions.positive
    return _of_one_answer(predictions, missed, _miss(predictions))


def _of_one_answer(predictions: Predictions, wrong: np.ndarray, price: float) -> Estimate | None:
    if predictions.classes != 2:
        return None
    share = predictions.sampling.proportion(wrong[None])
    return Estimate(share.value * price, share.low * price, share.high * price)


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


_metric = partial(metric, default=False, role="cost")

METRICS = [
    _metric(
        cost,
        "the false alarms plus the misses at their cost, over all the rows",
        label="cost per row",
        method=COMBINED,
        question="answers",
        paired="cost_saved",
    ),
    _metric(
        cost_saved,
        "the cost that is saved on the cheaper of flagging everyone and no one",
        label="saving per row",
        baseline=lambda predictions: 0.0,
        greater_is_better=True,
        method=COMBINED,
        question="answers",
    ),
    *(
        _metric(
            estimate,
            f"the cost per row of acting on {who}",
            label=f"cost of flagging {who}",
            plain=f"flagging {who}",
            selectable=False,
        )
        for estimate, who in ((cost_of_all, "everyone"), (cost_of_none, "no one"))
    ),
]

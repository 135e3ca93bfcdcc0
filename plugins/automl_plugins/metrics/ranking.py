"""How often the right one of two rows had the higher risk, among pairs that one model scored."""

import math
from collections.abc import Callable
from dataclasses import astuple
from typing import TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from automl_core.plugin import Estimate, Floats, Ints, Predictions, censoring_weights

PER_EVENT = 3  # an event ranked among very many rows is worth this many independent pairs
CERTAIN = 1 - 1e-12  # a risk above this has too few digits left to rank by
DEPENDENCE = 0.75  # of the usual allowance for folds; pairs within folds already add some variance

OfOneClass: TypeAlias = Callable[[np.ndarray, Floats, Predictions], Estimate | None]
"""A measure, from the (rows,) marks of a class and the (repeats, rows) probabilities of it."""


def auc(predictions: Predictions) -> Estimate | None:
    return against_the_rest(_area, predictions)


def concordance(predictions: Predictions) -> Estimate | None:
    """Harrell's. A pair counts if one row had its event while the other was still event-free."""
    y = predictions.actual
    order = 2 * np.unique(y["time"], return_inverse=True)[1] + ~y["event"]
    return _agreement(predictions, order, y["event"].astype(float), np.ones(len(y)))


def horizon_auc(predictions: Predictions) -> Estimate | None:
    """Rows with an event by the horizon against those without, weighted for censoring."""
    happened, weights = at_horizon(predictions)
    order = (happened == 0).astype(np.intp)
    return _agreement(predictions, order, weights * happened, weights * (1 - happened))


def against_the_rest(measure: OfOneClass, predictions: Predictions) -> Estimate | None:
    """Return the measure of the positive class or, of more than two, the mean over the classes."""
    labels = [predictions.positive] if predictions.classes == 2 else range(predictions.classes)
    found = []
    for label in labels:
        events, risks = predictions.actual == label, predictions.probabilities[:, :, label]
        if events.any() and not events.all() and (estimate := measure(events, risks, predictions)):
            found.append(astuple(estimate))
    return Estimate(*np.mean(found, axis=0).tolist()) if found else None


def at_horizon(predictions: Predictions) -> tuple[Floats, Floats]:
    """Return whether each row's event had come by the horizon, and the weight of knowing that."""
    y, horizon = predictions.actual, predictions.times[-1:]
    happened, weights = censoring_weights(y, horizon, predictions.weights)
    return happened[:, 0], weights[:, 0]


def _area(events: np.ndarray, risks: Floats, predictions: Predictions) -> Estimate:
    """The interval holds every θ within z of its own Hanley-McNeil standard errors of the area."""
    sampling, others = predictions.sampling, ~events
    wins, pairs = _pairs(predictions, risks, others.astype(np.intp), 1.0 * events, 1.0 * others)
    area = min(sampling.mean(wins) / sampling.mean(pairs), 1.0)
    n1, n0 = (sampling.worth(rows, wins - area * pairs) for rows in (events, others))
    scale = sampling.inflation * sampling.quantile**2 / (n0 * n1)

    def excess(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return (area - theta) ** 2 - scale * theta * (1 - theta) * (1 + ((n0 + n1) / 2 - 1) * shape)

    inside = min(max(area, 1e-12), 1 - 1e-12)
    low = brentq(excess, 0, inside) if area > 0 else 0.0
    high = brentq(excess, inside, 1) if area < 1 else 1.0
    return Estimate(area, low, high)


def _agreement(
    predictions: Predictions, order: Ints, first: Floats, second: Floats
) -> Estimate | None:
    """The interval is Wilson's, on as many independent pairs as give the jackknife's variance.

    A few events can agree by luck, so their count limits that number.
    """
    sampling, groups = predictions.sampling, predictions.sampling.groups
    weights = sampling.relative_weights(len(order))
    wins, pairs = weights * _pairs(predictions, _ranks(predictions), order, first, second).sum(1)
    if not pairs.any():
        return None
    value = float(np.clip(wins.sum() / pairs.sum(), 0, 1))
    influence = 2 * (wins - value * pairs) / pairs.sum()  # both rows counted each pair
    units = np.arange(len(order)) if groups is None else np.unique(groups, return_inverse=True)[1]
    count = min(len(np.unique(units[weights * side > 0])) for side in (first, second))
    variance = float((np.bincount(units, influence) ** 2).sum())
    size = float(PER_EVENT * count)
    if variance > 1e-20:
        size = min(value * (1 - value) / variance, size if groups is None else math.inf)
    size /= 1 + DEPENDENCE * (sampling.inflation - 1)
    pull = float(stdtrit(max(count - 1, 1), (1 + sampling.confidence) / 2)) ** 2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0.0), value), max(min(centre + half, 1.0), value))


def _ranks(predictions: Predictions) -> Ints:
    """(repeats × rows,) by the risk at the horizon. Risks that tie at 1 go by the earlier ones."""
    latest_first = predictions.probabilities.reshape(predictions.predicted.size, -1)[:, ::-1]
    risks = predictions.predicted.ravel()
    ranks, certain = np.unique(risks, return_inverse=True)[1], risks >= CERTAIN
    if certain.any():
        capped = np.minimum(latest_first[certain], CERTAIN)
        ranks[certain] = len(ranks) + np.unique(capped, axis=0, return_inverse=True)[1].ravel()
    return ranks


def _pairs(
    predictions: Predictions, risks: np.ndarray, order: Ints, first: Floats, second: Floats
) -> Floats:
    """Return the (2, repeats, rows) weight of each row's concordant pairs, and of all its pairs.

    The row that is earlier in `order` should have the higher risk, and a tie counts half. A pair
    weighs its earlier row's `first`, times its later row's `second`, times the other row's weight.
    Folds' models differ in their offsets, so pairs across folds are the last resort, for when no
    fold has one, as in leave-one-out.
    """
    folds, weights = predictions.folds, predictions.sampling.relative_weights(len(order))
    repeats = np.indices(folds.shape)[0]
    tiled: list[np.ndarray] = [
        np.tile(each, len(folds)) for each in (order, first, second, weights)
    ]
    for blocks in (repeats * (folds.max() + 1) + folds, repeats):
        if (found := _count_in_blocks(blocks.ravel(), risks.ravel(), *tiled)).any():
            break
    return found.reshape(2, *folds.shape)


def _count_in_blocks(
    blocks: Ints, risks: np.ndarray, order: Ints, first: Floats, second: Floats, weights: Floats
) -> Floats:
    """Two places in the order first differ at one bit, so a sort counts each bit's pairs."""
    n, bits = len(order), int(order.max()).bit_length()
    ranks, totals = np.unique(risks, return_inverse=True)[1], np.zeros((2, n))
    for bit in range(bits):
        bases, late = ((blocks << bits | order) >> (bit + 1)) * n, (order >> bit & 1) == 1
        early = ~late & (first > 0)
        for rows, others, ours, theirs, keys in (
            (early, late, first, second, bases + ranks),
            (late, early, second, first, bases + n - 1 - ranks),
        ):
            sorting = np.argsort(keys[others])
            sums = np.append(0.0, np.cumsum((theirs * weights)[others][sorting]))
            asked = np.array([bases[rows], bases[rows] + n, keys[rows], keys[rows] + 1])
            start, end, below, up_to = sums[np.searchsorted(keys[others][sorting], asked)]
            totals[:, rows] += ours[rows] * np.stack([(below + up_to) / 2 - start, end - start])
    return totals

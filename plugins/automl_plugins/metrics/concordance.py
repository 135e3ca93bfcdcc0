"""How often the earlier event had the higher risk, among pairs of rows that one model scored."""

import math

import numpy as np
from scipy.special import stdtrit

from automl_core.plugin import Estimate, Floats, Ints, Predictions, censoring_weights

PER_EVENT = 3  # an event ranked among very many rows is worth this many independent pairs
CERTAIN = 1 - 1e-12  # a risk above this has too few digits left to rank by
DEPENDENCE = 0.75  # of the usual allowance for folds; pairs within folds already add some variance


def concordance(predictions: Predictions) -> Estimate | None:
    """Harrell's. A pair counts if one row had its event while the other was still event-free."""
    y = predictions.actual
    order = 2 * np.unique(y["time"], return_inverse=True)[1] + ~y["event"]
    return _agreement(predictions, order, y["event"].astype(float), np.ones(len(y)))


def horizon_auc(predictions: Predictions) -> Estimate | None:
    """Rows with an event by the horizon against those without, weighted for censoring."""
    happened, weights = (
        own[:, 0]
        for own in censoring_weights(
            predictions.actual, predictions.times[-1:], predictions.weights
        )
    )
    order = (happened == 0).astype(np.intp)
    return _agreement(predictions, order, weights * happened, weights * (1 - happened))


def _agreement(
    predictions: Predictions, order: Ints, first: Floats, second: Floats
) -> Estimate | None:
    """A pair weighs its earlier row's `first` times its later row's `second`.

    Folds' models differ in their offsets, so pairs across folds are the last resort, for when no
    fold has one, as in leave-one-out.
    """
    repeats, folds = len(predictions.folds), predictions.folds
    weights = predictions.sampling.relative_weights(len(order))
    first, second = first * weights, second * weights
    layers = np.broadcast_to(np.arange(repeats)[:, None], folds.shape)
    tiled: list[np.ndarray] = [np.tile(own, repeats) for own in (order, first, second)]
    for blocks in (layers * (folds.max() + 1) + folds, layers):
        found = _count_pairs(blocks.ravel(), _ranks(predictions), *tiled)
        wins, pairs = found.reshape(2, repeats, -1).sum(axis=1)
        if pairs.any():
            value = float(np.clip(wins.sum() / pairs.sum(), 0, 1))
            influence = 2 * (wins - value * pairs) / pairs.sum()  # both rows counted each pair
            return _interval(value, influence, [first > 0, second > 0], predictions)
    return None


def _ranks(predictions: Predictions) -> Ints:
    """(repeats × rows,) by the risk at the horizon. Risks that tie at 1 go by the earlier ones."""
    latest_first = predictions.probabilities.reshape(predictions.predicted.size, -1)[:, ::-1]
    risks = predictions.predicted.ravel()
    ranks, certain = np.unique(risks, return_inverse=True)[1], risks >= CERTAIN
    if certain.any():
        capped = np.minimum(latest_first[certain], CERTAIN)
        ranks[certain] = len(ranks) + np.unique(capped, axis=0, return_inverse=True)[1].ravel()
    return ranks


def _count_pairs(blocks: Ints, risks: Ints, order: Ints, first: Floats, second: Floats) -> Floats:
    """(2, rows) the weight of each row's concordant pairs (ties count half), and of all its pairs.

    Two places in the order first differ at one bit, so each bit's pairs are counted by a sort.
    """
    n, bits = len(order), int(order.max()).bit_length()
    ranks, totals = np.unique(risks, return_inverse=True)[1], np.zeros((2, n))
    for bit in range(bits):
        bases, late = ((blocks << bits | order) >> (bit + 1)) * n, (order >> bit & 1) == 1
        early = ~late & (first > 0)
        for own, others, weights, partners, keys in (
            (early, late, first, second, bases + ranks),
            (late, early, second, first, bases + n - 1 - ranks),
        ):
            sorting = np.argsort(keys[others])
            sums = np.append(0.0, np.cumsum(partners[others][sorting]))
            asked = bases[own] + np.array([[0], [n]]), keys[own] + np.array([[0], [1]])
            start, end, below, up_to = sums[
                np.searchsorted(keys[others][sorting], np.vstack(asked))
            ]
            totals[:, own] += weights[own] * np.stack([(below + up_to) / 2 - start, end - start])
    return totals


def _interval(
    value: float, influence: Floats, sides: list[np.ndarray], predictions: Predictions
) -> Estimate:
    """Wilson's, on the number of independent pairs that would give the jackknife's variance.

    A few events can agree by luck, so their count limits that number.
    """
    sampling, groups = predictions.sampling, predictions.sampling.groups
    units = np.arange(len(influence)) if groups is None else np.unique(groups, False, True)[1]
    count = min(len(np.unique(units[side])) for side in sides)
    variance = float((np.bincount(units, influence) ** 2).sum())
    size = float(PER_EVENT * count)
    if variance > 1e-20:
        size = min(value * (1 - value) / variance, size if groups is None else math.inf)
    size /= 1 + DEPENDENCE * (sampling.inflation - 1)
    pull = float(stdtrit(max(count - 1, 1), (1 + sampling.confidence) / 2)) ** 2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0.0), value), max(min(centre + half, 1.0), value))

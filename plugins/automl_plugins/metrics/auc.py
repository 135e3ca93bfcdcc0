"""The area under the ROC curve, from pairs of rows that one model scored."""

import numpy as np
from scipy.optimize import brentq

from automl_core.plugin import Estimate, Floats, Ints, Predictions


def auc(predictions: Predictions) -> Estimate | None:
    """With more than two classes, the mean of each class against the rest."""
    labels = [predictions.positive] if predictions.classes == 2 else range(predictions.classes)
    found = [_one_against_rest(predictions, label) for label in labels]
    areas = [(area.value, area.low, area.high) for area in found if area]
    return Estimate(*np.mean(areas, axis=0).tolist()) if areas else None


def _one_against_rest(predictions: Predictions, label: int) -> Estimate | None:
    positive = predictions.actual == label
    if positive.all() or not positive.any():
        return None
    repeats = np.arange(len(predictions.folds))[:, None]
    scores, marks = predictions.probabilities[:, :, label].ravel(), np.tile(positive, len(repeats))
    weights = np.tile(predictions.sampling.relative_weights(len(positive)), len(repeats))
    # Folds' models differ in their offsets, so pairs across folds bias the area. They are the
    # last resort, for when no fold holds both classes, as in leave-one-out.
    folds = (repeats * (predictions.folds.max() + 1) + predictions.folds).ravel()
    for blocks in (folds, np.repeat(repeats, len(positive))):
        found = _pairs(scores, marks, blocks, weights) + _pairs(-scores, ~marks, blocks, weights)
        wins, pairs = found.reshape(2, len(repeats), -1)
        if pairs.any():
            break
    area = min(predictions.sampling.mean(wins) / predictions.sampling.mean(pairs), 1.0)
    return _interval(area, wins - area * pairs, predictions, positive)


def _pairs(scores: Floats, own: np.ndarray, folds: Ints, weights: Floats) -> Floats:
    """(2, rows) the weight of others in its fold that an own row beats (ties half), and meets."""
    keys = folds * len(scores) + np.unique(scores, return_inverse=True)[1]
    order, found = np.argsort(keys[~own]), np.zeros((2, len(scores)))
    others, sums = keys[~own][order], np.append(0.0, np.cumsum(weights[~own][order]))
    asked = folds[own] * len(scores), (folds[own] + 1) * len(scores), keys[own], keys[own] + 1
    first, last, below, up_to = sums[np.searchsorted(others, np.array(asked))]
    found[:, own] = (below + up_to) / 2 - first, last - first
    return found


def _interval(
    area: float, influence: Floats, predictions: Predictions, positive: np.ndarray
) -> Estimate:
    """Every θ within z of its own Hanley-McNeil standard errors from the area."""
    sampling = predictions.sampling
    n1, n0 = (sampling.worth(rows, influence) for rows in (positive, ~positive))
    scale = sampling.inflation * sampling.quantile**2 / (n0 * n1)

    def excess(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return (area - theta) ** 2 - scale * theta * (1 - theta) * (1 + ((n0 + n1) / 2 - 1) * shape)

    inside = min(max(area, 1e-12), 1 - 1e-12)
    low = brentq(excess, 0, inside) if area > 0 else 0.0
    high = brentq(excess, inside, 1) if area < 1 else 1.0
    return Estimate(area, low, high)

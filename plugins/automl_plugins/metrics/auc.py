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
    # Folds' models differ in their offsets, so pairs across folds bias the area. They are the
    # last resort, for when no fold holds both classes, as in leave-one-out.
    folds = (repeats * (predictions.folds.max() + 1) + predictions.folds).ravel()
    wins, pairs = _concordance(scores, marks, folds)
    if not pairs:
        wins, pairs = _concordance(scores, marks, np.repeat(repeats, len(positive)))
    return _interval(wins / pairs, predictions, positive)


def _concordance(scores: Floats, positive: np.ndarray, folds: Ints) -> tuple[float, float]:
    """Within folds: the pairs that the positive row wins (ties count half), and all pairs."""
    keys = folds * len(scores) + np.unique(scores, return_inverse=True)[1]
    negatives, positives = np.sort(keys[~positive]), keys[positive]
    first = np.searchsorted(negatives, folds[positive] * len(scores))
    last = np.searchsorted(negatives, (folds[positive] + 1) * len(scores))
    below = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float((below / 2 - first).sum()), float((last - first).sum())


def _interval(area: float, predictions: Predictions, positive: np.ndarray) -> Estimate:
    """Every θ within z of its own Hanley-McNeil standard errors from the area."""
    groups = predictions.sampling.groups
    n1, n0 = (
        int(rows.sum()) if groups is None else len(np.unique(groups[rows]))
        for rows in (positive, ~positive)
    )
    scale = predictions.sampling.inflation * predictions.sampling.quantile**2 / (n0 * n1)

    def excess(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return (area - theta) ** 2 - scale * theta * (1 - theta) * (1 + ((n0 + n1) / 2 - 1) * shape)

    inside = min(max(area, 1e-12), 1 - 1e-12)
    low = brentq(excess, 0, inside) if area > 0 else 0.0
    high = brentq(excess, inside, 1) if area < 1 else 1.0
    return Estimate(area, low, high)

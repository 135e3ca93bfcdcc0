"""From probabilities to classes: the answer is the class with the largest weighted probability."""

import numpy as np

from automl_core.arrays import Floats, Targets
from automl_core.stats.metrics import METRICS


def decide(output: Floats, weights: Floats | None) -> Targets:
    """Class codes for (rows, classes) probabilities. A regression's values pass through."""
    if output.ndim == 1:
        return output
    return np.asarray((output if weights is None else output * weights).argmax(axis=1))


def threshold(weights: Floats | None, positive: int) -> float | None:
    """The probability above which the positive one of two classes is the answer."""
    if weights is None or len(weights) != 2:
        return None
    return float(weights[1 - positive] / weights.sum())


def choose_weights(metric: str, actual: Targets, output: Floats) -> Floats | None:
    """The weights that do best on these predictions, if the metric needs any.

    Two classes try every threshold. More try a few powers of the inverse class shares.

    Predictions that do no better than guessing get equal weights. A threshold at their class
    shares would turn on the count of each class, which under leave-one-out gives away the label.
    """
    if not METRICS[metric].thresholded:
        return None
    sizes = np.bincount(actual, minlength=output.shape[1])
    if len(sizes) > 2:
        options = np.maximum(sizes, 1) ** -np.array([[1], [0.5], [0]])
        answers = [decide(output, weights) for weights in options]
        hits = np.array([np.bincount(actual, answer == actual, len(sizes)) for answer in answers])
        named = np.array([np.bincount(answer, minlength=len(sizes)) for answer in answers])
    else:
        distinct, share = np.unique(output[:, 1]), sizes[1] / len(actual)
        cuts = np.append((distinct[1:] + distinct[:-1]) / 2, share)
        cuts = cuts[np.argsort(np.abs(cuts - share), kind="stable")]  # ties go to the class share
        below = [np.searchsorted(np.sort(output[actual == k, 1]), cuts, "right") for k in (0, 1)]
        options = np.column_stack([cuts, 1 - cuts])
        hits = np.column_stack([below[0], sizes[1] - below[1]])
        named = np.column_stack([below[0] + below[1], len(actual) - below[0] - below[1]])
    out_of = sizes if metric == "balanced_accuracy" else (sizes + named) / 2
    totals = (hits / np.where(out_of, out_of, 1)).sum(axis=1).round(12)  # guessing makes 1
    return np.asarray(options[totals.argmax()]) if totals.max() > 1 else np.ones(len(sizes))

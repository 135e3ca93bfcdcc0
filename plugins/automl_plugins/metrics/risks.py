"""Average precision and, where there are two classes, the calibration of the positive one's risk.

Each pools the held-out rows of a repeat, as one model's risks would be, and averages the repeats.
"""

import math
from collections.abc import Callable
from dataclasses import astuple
from functools import partial, wraps

import numpy as np
from scipy.special import expit, log_expit, logit

from automl_core.plugin import Estimate, Floats, Predictions
from automl_plugins.metrics.ranking import OfOneClass, against_the_rest
from automl_plugins.metrics.records import metric

SMALLEST = 1e-15  # stands for a probability of zero
MOST_STEPS = 100  # of Newton's method


def _of_two_classes(measure: OfOneClass) -> Callable[[Predictions], Estimate | None]:
    @wraps(measure)
    def estimate(predictions: Predictions) -> Estimate | None:
        return against_the_rest(measure, predictions) if predictions.classes == 2 else None

    return estimate


@_of_two_classes
def calibration_slope(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    """It is infinite where the risks separate the classes, and undefined where they are equal."""
    scores = _logits(risks)
    for repeat, folds in zip(scores, held.folds, strict=True):
        if not overlap(repeat[events], repeat[~events]) or _one_value_a_fold(repeat, folds):
            return None
    designs = [np.column_stack([np.ones(len(repeat)), repeat - repeat.mean()]) for repeat in scores]
    return _last_coefficient([_logistic(X, 0.0, events, held) for X in designs], held)


@_of_two_classes
def calibration_intercept(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    ones = np.ones((len(events), 1))
    return _last_coefficient([_logistic(ones, each, events, held) for each in _logits(risks)], held)


@_of_two_classes
def observed_expected(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    """The interval is in logs, where the ratio is a difference of two means."""
    weights = held.sampling.relative_weights(len(events))
    observed, expected = held.sampling.mean(events), (risks * weights).mean(axis=1, keepdims=True)
    if expected.min() < SMALLEST:
        return None
    binomial = held.sampling.mean(risks * (1 - risks)) / (expected.mean() * observed * len(events))
    half = held.sampling.half_width(events / observed - risks / expected, binomial)
    ratio, factor = float((observed / expected).mean()), math.exp(min(half, 100))
    return Estimate(ratio, ratio / factor, ratio * factor)


def average_precision(predictions: Predictions) -> Estimate | None:
    """The mean, over a class's rows, of the PPV with the cut-off at that row's probability."""
    return against_the_rest(_precision, predictions)


def overlap(cases: Floats, others: Floats) -> bool:
    """Return whether no cut-off parts the two sets of scores, so that a slope is finite."""
    if not (len(cases) and len(others)):
        return False
    return bool(cases.min() < others.max() and others.min() < cases.max())


def _precision(events: np.ndarray, probabilities: Floats, held: Predictions) -> Estimate:
    """The wider of Wilson's interval on the class's rows, and a t interval on rows' influence.

    Each row also moves the PPV of the class's rows below it, which Wilson's alone would miss.
    """
    sampling, precisions, influences = held.sampling, [], []
    weights = sampling.relative_weights(len(events))
    for risks in probabilities:
        rank = np.unique(-risks, return_inverse=True)[1]
        found, flagged = np.bincount(rank, weights * events), np.bincount(rank, weights).cumsum()
        ppv = found.cumsum() / flagged
        pull, drag = (np.cumsum((found * each / flagged)[::-1])[::-1] for each in (1, ppv))
        precisions.append(ppv[rank][events])
        influences.append(events * (ppv + pull - found @ ppv / found.sum())[rank] - drag[rank])
    value, low, high = astuple(sampling.where(events).proportion(np.array(precisions)))
    half = sampling.half_width(np.array(influences) / sampling.mean(events))
    return Estimate(value, max(min(low, value - half), 0), min(max(high, value + half), 1))


def _logits(risks: Floats) -> Floats:
    return np.asarray(logit(np.clip(risks, SMALLEST, 1 - SMALLEST)))


def _one_value_a_fold(scores: Floats, folds: np.ndarray) -> bool:
    """Whether no model told its rows apart, though it had several."""
    return len(np.unique(scores.round(9))) <= len(np.unique(folds)) < len(scores)


def _logistic(
    X: Floats, offset: Floats | float, events: np.ndarray, held: Predictions
) -> tuple[float, float, Floats] | None:
    """The last coefficient of an unpenalised fit, its variance, and each row's influence on it."""
    weights = held.sampling.relative_weights(len(X))

    def likelihood(beta: Floats) -> float:
        return float(weights @ log_expit(np.where(events, 1, -1) * (X @ beta + offset)))

    beta = np.zeros(X.shape[1])
    for _ in range(MOST_STEPS):
        fitted = expit(X @ beta + offset)
        covariance = np.linalg.pinv(X.T @ (X * (weights * fitted * (1 - fitted))[:, None]))
        pulls = (X * (events - fitted)[:, None]) @ covariance
        step, before = weights @ pulls, likelihood(beta)
        if np.abs(X @ step).max() < 1e-7:
            return float(beta[-1] + step[-1]), float(covariance[-1, -1]), len(X) * pulls[:, -1]
        while likelihood(beta + step) < before - 1e-9 * (1 - before):
            step /= 2
        beta = beta + step
    return None


def _last_coefficient(
    fits: list[tuple[float, float, Floats] | None], held: Predictions
) -> Estimate | None:
    if not all(fits):
        return None
    values, variances, influences = map(np.array, zip(*filter(None, fits), strict=True))
    value, half = float(values.mean()), held.sampling.half_width(influences, variances.mean())
    return Estimate(value, value - half, value + half)


_calibration = partial(
    metric,
    format="decimals",
    method="a t interval on the larger of the model's and the sandwich variance",
    selectable=False,
    role="calibration",
)

METRICS = [
    metric(
        average_precision,
        "the PPV, averaged over the cut-offs at which each positive row is found",
        greater_is_better=True,
        format="decimals",
        method="the wider of a Wilson score interval and a jackknife t interval",
        question="ranking",
        of_positive=True,
    ),
    _calibration(
        calibration_slope, "ideally 1; below it, risks are too extreme; above, too cautious"
    ),
    _calibration(calibration_intercept, "ideally 0; below it, risks are too high; above, too low"),
    _calibration(
        observed_expected,
        "ideally 1: the positive rows, over the sum of the risks",
        label="observed / expected",
        role="level",
        of_positive=True,
    ),
]

"""Metrics of the positive class's probability, where there are two classes.

Each pools the held-out rows of a repeat, as one model's risks would be, and averages the repeats.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logit

from automl_core.plugin import Estimate, Floats, Metric, Predictions

SMALLEST = 1e-15  # stands for a probability of zero
MOST_STEPS = 100  # of Newton's method
WALD = "a t interval on the larger of the model's and the sandwich variance"


def calibration_slope(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    """It is infinite where the risks separate the classes, and undefined where they are equal."""
    scores = _logits(risks)
    for own, folds in zip(scores, held.folds, strict=True):
        overlap = own[events].min() < own[~events].max() and own[~events].min() < own[events].max()
        if not overlap or _one_value_a_fold(own, folds):
            return None
    designs = [np.column_stack([np.ones(len(own)), own - own.mean()]) for own in scores]
    return _last_coefficient([_logistic(X, 0.0, events) for X in designs], held)


def calibration_intercept(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    ones = np.ones((len(events), 1))
    return _last_coefficient([_logistic(ones, own, events) for own in _logits(risks)], held)


def observed_expected(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate | None:
    """The interval is in logs, where the ratio is a difference of two means."""
    observed, expected = events.mean(), risks.mean(axis=1, keepdims=True)
    if expected.min() < SMALLEST:
        return None
    binomial = float((risks * (1 - risks)).mean() / (expected.mean() * events.sum()))
    half = held.sampling.half_width(events / observed - risks / expected, binomial)
    ratio, factor = float((observed / expected).mean()), math.exp(min(half, 100))
    return Estimate(ratio, ratio / factor, ratio * factor)


def average_precision(events: np.ndarray, risks: Floats, held: Predictions) -> Estimate:
    """The mean, over the events, of the PPV with the cut-off at that event's risk."""

    def at_least(among: Floats, cuts: Floats) -> Floats:
        return np.asarray(len(among) - np.searchsorted(np.sort(among), cuts), dtype=float)

    precisions = [at_least(r[events], r[events]) / at_least(r, r[events]) for r in risks]
    return held.sampling.where(events).proportion(np.array(precisions))


def _logits(risks: Floats) -> Floats:
    return np.asarray(logit(np.clip(risks, SMALLEST, 1 - SMALLEST)))


def _one_value_a_fold(scores: Floats, folds: np.ndarray) -> bool:
    """Whether no model told its rows apart, though it had several."""
    return len(np.unique(scores.round(9))) <= len(np.unique(folds)) < len(scores)


def _logistic(
    X: Floats, offset: Floats | float, events: np.ndarray
) -> tuple[float, float, Floats] | None:
    """The last coefficient of an unpenalised fit, its variance, and each row's influence on it."""

    def likelihood(beta: Floats) -> float:
        return float(log_expit(np.where(events, 1, -1) * (X @ beta + offset)).sum())

    beta = np.zeros(X.shape[1])
    for _ in range(MOST_STEPS):
        fitted = expit(X @ beta + offset)
        covariance = np.linalg.pinv(X.T @ (X * (fitted * (1 - fitted))[:, None]))
        pulls = (X * (events - fitted)[:, None]) @ covariance
        step, before = pulls.sum(axis=0), likelihood(beta)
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


def _of_risks(
    measure: Callable[[np.ndarray, Floats, Predictions], Estimate | None], **fields: Any
) -> Metric:
    def estimate(predictions: Predictions) -> Estimate | None:
        events = predictions.actual == predictions.positive
        if predictions.classes != 2 or events.all() or not events.any():
            return None
        return measure(events, predictions.probabilities[:, :, predictions.positive], predictions)

    return Metric(
        name=measure.__name__, estimate=estimate, format="decimals", replaceable=True, **fields
    )


METRICS = [
    _of_risks(
        average_precision,
        summary="the PPV, averaged over the cut-offs at which each positive row is found",
        greater_is_better=True,
        method="a Wilson score interval on the number of positive rows",
    ),
    _of_risks(
        calibration_slope,
        summary="ideally 1; below that the risks are too extreme, and above it too cautious",
        method=WALD,
        selectable=False,
    ),
    _of_risks(
        calibration_intercept,
        summary="ideally 0; below that the risks are too high, and above it too low",
        method=WALD,
        selectable=False,
    ),
    _of_risks(
        observed_expected,
        label="observed / expected",
        summary="ideally 1: the positive rows, over the sum of the risks",
        method=WALD,
        selectable=False,
    ),
]

"""Metrics of the risks of an event. Censoring is undone by the curve of the rows being scored."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from automl_core.plugin import Estimate, Floats, Metric, Predictions, censoring_weights
from automl_plugins.metrics.concordance import concordance, horizon_auc
from automl_plugins.metrics.regression import MEAN_LOSS

PAIRS = "a Wilson score interval, on as many pairs as give the jackknife's variance"
SANDWICH = "a normal interval with a sandwich variance"
NEWTON_STEPS = 50
SURE = 1e-9  # risks are kept this far from 0 and 1


def integrated_brier(predictions: Predictions) -> Estimate:
    actual, task = predictions.actual, predictions.task
    losses = np.stack([task.squared_errors(actual, own) for own in predictions.probabilities])
    found = predictions.sampling.mean_loss(losses)
    return replace(found, high=max(min(found.high, 1.0), found.value))


def observed_expected(predictions: Predictions) -> Estimate | None:
    """The weighted share of events is Kaplan-Meier's risk."""
    happened, weights = _at_horizon(predictions)
    risks = predictions.predicted.mean(axis=0)
    if not (happened.any() and risks.any()):
        return None
    observed = float(weights @ happened) / len(risks)
    influence = weights * (happened / observed - 1) - (risks / risks.mean() - 1)
    ratio, half = observed / float(risks.mean()), _half_width(influence / len(risks), predictions)
    factor = math.exp(min(half, 100))
    return Estimate(ratio, ratio / factor, ratio * factor)


def calibration_slope(predictions: Predictions) -> Estimate | None:
    """Of a weighted regression of the event on the risk, both on the scale log(−log(1 − risk)).

    It is undefined where the risks are all alike, or separate the events from the rest.
    """
    repeats = len(predictions.predicted)
    happened, weights = (np.tile(own, repeats) for own in _at_horizon(predictions))
    scores = np.log(-np.log1p(-np.clip(predictions.predicted.ravel(), SURE, 1 - SURE)))
    cases, others = scores[happened > 0], scores[(happened == 0) & (weights > 0)]
    if not (
        len(cases) and len(others) and cases.min() < others.max() and others.min() < cases.max()
    ):
        return None
    design = np.stack([np.ones_like(scores), scores - scores.mean()])
    coef = np.array([math.log(-math.log1p(-np.average(happened, weights=weights))), 0.0])
    for _ in range(NEWTON_STEPS):
        hazards = np.exp(np.clip(coef @ design, -30, 3))
        gains = weights * hazards / -np.expm1(-hazards)
        inverse = np.linalg.pinv(design * (gains * hazards * np.exp(-hazards)) @ design.T)
        influence = inverse @ (design * gains * (happened + np.expm1(-hazards)))
        step = influence.sum(axis=1)
        coef += step / max(np.abs(step @ design).mean(), 1)
        if np.abs(step).max() < 1e-7:
            slope = float(coef[1])
            half = _half_width(influence[1].reshape(repeats, -1).sum(axis=0), predictions)
            return Estimate(slope, slope - half, slope + half)
    return None


def _at_horizon(predictions: Predictions) -> tuple[Floats, Floats]:
    happened, weights = censoring_weights(predictions.actual, predictions.times[-1:])
    return happened[:, 0], weights[:, 0]


def _half_width(influence: Floats, predictions: Predictions) -> float:
    """From each row's share of the estimate's error. A group's rows count together."""
    sampling = predictions.sampling
    if sampling.groups is not None:
        codes = np.unique(sampling.groups, return_inverse=True)[1]
        influence = np.bincount(codes, influence).astype(float)
    return sampling.quantile * math.sqrt(sampling.inflation * influence @ influence)


def _metric(name: str, label: str, summary: str, **traits: Any) -> Metric:
    return Metric(
        name=name,
        label=label,
        summary=summary,
        tasks=("survival",),
        format="decimals",
        replaceable=True,
        **traits,
    )


METRICS = [
    _metric(
        "concordance",
        "",
        "how often, of two rows, the one whose event came first was given the higher risk",
        estimate=concordance,
        baseline=lambda predictions: 0.5,
        greater_is_better=True,
        method=PAIRS,
    ),
    _metric(
        "integrated_brier",
        "integrated Brier score",
        "the squared error of the risks, averaged over time up to the horizon",
        estimate=integrated_brier,
        method=MEAN_LOSS,
        proper=True,
        squared=True,
    ),
    _metric(
        "horizon_auc",
        "AUC at the horizon",
        "how often a row with an event by the horizon is ranked above a row without",
        estimate=horizon_auc,
        baseline=lambda predictions: 0.5,
        greater_is_better=True,
        method=PAIRS,
    ),
    _metric(
        "horizon_observed_expected",
        "observed/expected at the horizon",
        "Kaplan-Meier's risk over the mean predicted risk; above 1, the risks are too low",
        estimate=observed_expected,
        method=SANDWICH,
        selectable=False,
    ),
    _metric(
        "horizon_calibration_slope",
        "calibration slope at the horizon",
        "1 if the risks are as spread as they should be; below 1, they are too extreme",
        estimate=calibration_slope,
        method=SANDWICH,
        selectable=False,
    ),
]

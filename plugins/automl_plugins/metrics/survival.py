"""Metrics of the risks of an event. Censoring is undone by the curve of the rows being scored."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from automl_core.plugin import Estimate, Predictions, censoring_weights
from automl_plugins.metrics.ranking import at_horizon, concordance, horizon_auc
from automl_plugins.metrics.records import BRIER, MEAN_LOSS, RANKING, SKILL, metric
from automl_plugins.metrics.risks import overlap

PAIRS = "a Wilson score interval, on as many pairs as give the jackknife's variance"
NEWTON_STEPS = 50
SURE = 1e-9  # risks are kept this far from 0 and 1


def integrated_brier(predictions: Predictions) -> Estimate | None:
    if not censoring_weights(predictions.actual, predictions.times[:1])[1].any():
        return None
    found = predictions.sampling.mean_loss(predictions.squared_errors())
    return replace(found, high=max(min(found.high, 1.0), found.value))


def integrated_brier_skill(predictions: Predictions) -> Estimate | None:
    """Each row is paired with its own loss under Kaplan-Meier's curve."""
    losses, plain = predictions.squared_errors(), next(predictions.constants()).squared_errors()
    if not (baseline := predictions.sampling.mean(plain)):
        return None
    ratio = predictions.sampling.mean(losses) / baseline
    half = predictions.sampling.half_width(losses - ratio * plain) / baseline
    return Estimate(1 - ratio, 1 - ratio - half, min(1 - ratio + half, 1.0))


def horizon_observed_expected(predictions: Predictions) -> Estimate | None:
    """The weighted share of events is Kaplan-Meier's risk."""
    happened, weights = at_horizon(predictions)
    risks = predictions.predicted.mean(axis=0)
    if not (weights @ happened and risks.any()):
        return None
    observed, expected = map(predictions.sampling.mean, (weights * happened, risks))
    influence = weights * (happened / observed - 1) - (risks / expected - 1)
    ratio, half = observed / expected, predictions.sampling.half_width(influence[None])
    factor = math.exp(min(half, 100))
    return Estimate(ratio, ratio / factor, ratio * factor)


def horizon_calibration_slope(predictions: Predictions) -> Estimate | None:
    """Of a weighted regression of the event on the risk, both on the scale log(−log(1 − risk)).

    Folds' models differ in their baseline hazards, so each fold's scores are centred. It is
    undefined where the risks in every fold are alike, or separate the events from the rest.
    """
    repeats = len(predictions.predicted)
    happened, weights = (np.tile(each, repeats) for each in at_horizon(predictions))
    stands_for = predictions.sampling.relative_weights(len(predictions.actual))
    counts = np.tile(stands_for, repeats)
    weights = weights * counts
    scores = np.log(-np.log1p(-np.clip(predictions.predicted.ravel(), SURE, 1 - SURE)))
    folds = (predictions.folds * repeats + np.arange(repeats)[:, None]).ravel()
    centres = np.bincount(folds, counts * scores)[folds] / np.bincount(folds, counts)[folds]
    scores = (scores - centres).round(9)
    if not overlap(scores[happened * weights > 0], scores[(happened == 0) & (weights > 0)]):
        return None
    design = np.stack([np.ones_like(scores), scores])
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
            by_row = influence[1].reshape(repeats, -1).sum(axis=0, keepdims=True)
            half = predictions.sampling.half_width(by_row * by_row.size / stands_for)
            return Estimate(slope, slope - half, slope + half)
    return None


_metric = partial(metric, tasks=("survival",), format="decimals")
_calibration = partial(_metric, method="a t interval with a sandwich variance", selectable=False)

METRICS = [
    _metric(
        concordance,
        "how often, of two rows, the one whose event came first was given the higher risk",
        method=PAIRS,
        role="verdict",
        **RANKING,
    ),
    _metric(
        integrated_brier,
        "the squared error of the risks, averaged over time up to the horizon",
        label="integrated Brier score",
        method=MEAN_LOSS,
        role="verdict",
        paired="integrated_brier_skill",
        **BRIER,
    ),
    _metric(
        integrated_brier_skill,
        "the share of Kaplan-Meier's integrated Brier score that the model removes",
        label="integrated Brier skill",
        format="percent",
        **SKILL | BRIER,
    ),
    _metric(
        horizon_auc,
        "how often a row with an event by the horizon is ranked above a row without",
        label="AUC at the horizon",
        method=PAIRS,
        **RANKING,
    ),
    _calibration(
        horizon_observed_expected,
        "Kaplan-Meier's risk over the mean predicted risk; above 1, the risks are too low",
        label="observed/expected at the horizon",
        role="level",
    ),
    _calibration(
        horizon_calibration_slope,
        "1 if the risks are as spread as they should be; below 1, they are too extreme",
        label="calibration slope at the horizon",
        role="calibration",
    ),
]

"""Metrics of predicted numbers."""

import math
from functools import partial

import numpy as np
from scipy.special import kl_div

from automl_core.plugin import Estimate, Floats, Predictions, quantiles
from automl_plugins.metrics.records import MEAN_LOSS, SKILL, metric

LEAST = 1e-3  # of the mean target; a prediction of zero would have an infinite deviance


def rmse(predictions: Predictions) -> Estimate:
    mse = _mean((predictions.predicted - predictions.actual) ** 2, predictions)
    return Estimate(math.sqrt(mse.value), math.sqrt(mse.low), math.sqrt(mse.high))


def mae(predictions: Predictions) -> Estimate:
    return _mean(np.abs(predictions.predicted - predictions.actual), predictions)


def r2(predictions: Predictions) -> Estimate | None:
    actual = predictions.actual
    plain = (actual - predictions.sampling.mean(actual)) ** 2
    return _skill((predictions.predicted - actual) ** 2, plain, predictions)


def mae_skill(predictions: Predictions) -> Estimate | None:
    actual = predictions.actual
    plain = np.abs(actual - quantiles(actual, 0.5, predictions.weights))
    return _skill(np.abs(predictions.predicted - actual), plain, predictions)


def mape(predictions: Predictions) -> Estimate | None:
    """It needs a target that is never zero or negative."""
    actual = predictions.actual
    if actual.min() <= 0:
        return None
    return _mean(np.abs(predictions.predicted / actual - 1), predictions)


def poisson_deviance(predictions: Predictions) -> Estimate | None:
    """It needs a target that is never negative."""
    actual = predictions.actual
    if actual.min() < 0 or not actual.any():
        return None
    predicted = np.maximum(predictions.predicted, LEAST * predictions.sampling.mean(actual))
    return _mean(2 * kl_div(actual, predicted).clip(0), predictions)


def _skill(losses: Floats, plain: Floats, predictions: Predictions) -> Estimate | None:
    """The share of the baseline's (rows,) losses that (repeats, rows) losses remove.

    Each row is paired with its own loss under the baseline, so the target's spread, which is most
    of the doubt in either mean, cancels. The interval is for the log of their ratio.
    """
    if not plain.any():
        return None
    if not losses.any():
        return Estimate(1.0, 1.0, 1.0)
    loss, baseline = map(predictions.sampling.mean, (losses, plain))
    ratio = predictions.sampling.unbounded_loss(loss / baseline, losses / loss - plain / baseline)
    return Estimate(1 - ratio.value, 1 - ratio.high, 1 - ratio.low)


def _mean(losses: Floats, predictions: Predictions) -> Estimate:
    mean = predictions.sampling.mean(losses)
    return predictions.sampling.unbounded_loss(mean, losses / (mean or 1))


_metric = partial(metric, tasks=("regression",), question="values")
_loss = partial(_metric, method=f"{MEAN_LOSS}, allowing for its skew and heavy tail")

METRICS = [
    _loss(
        rmse,
        "the typical error in the target's units, stressing large ones",
        label="RMSE",
        squared=True,
        role="verdict",
        paired="r2",
    ),
    _loss(mae, "the mean size of an error, in the target's units", label="MAE", paired="mae_skill"),
    _metric(
        mae_skill,
        "the share of the baseline's MAE that the model removes",
        label="MAE skill",
        format="percent",
        default=False,
        **SKILL,
    ),
    _loss(
        mape,
        "the mean size of an error, as a share of a positive target",
        label="percentage error",
        format="percent",
        default=False,
    ),
    _loss(
        poisson_deviance,
        "the error of a count or an amount, which may miss large ones by more",
        label="Poisson deviance",
        default=False,
    ),
    _metric(
        r2,
        "the share of the target's variance that is explained",
        label="R²",
        format="decimals",
        squared=True,
        **SKILL,
    ),
]

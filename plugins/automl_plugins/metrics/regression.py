"""Metrics of predicted numbers."""

import math

import numpy as np

from automl_core.plugin import Estimate, Metric, Predictions

MEAN_LOSS = "derived from a t interval for the log of the mean loss"


def rmse(predictions: Predictions) -> Estimate:
    mse = predictions.sampling.mean_loss((predictions.predicted - predictions.actual) ** 2)
    return Estimate(math.sqrt(mse.value), math.sqrt(mse.low), math.sqrt(mse.high))


def mae(predictions: Predictions) -> Estimate:
    return predictions.sampling.mean_loss(np.abs(predictions.predicted - predictions.actual))


def r2(predictions: Predictions) -> Estimate | None:
    error, variance = rmse(predictions), float(predictions.actual.var())
    if variance == 0:
        return None
    return Estimate(*(1 - root**2 / variance for root in (error.value, error.high, error.low)))


METRICS = [
    Metric(
        name="rmse",
        label="RMSE",
        summary="the typical error in the target's units, stressing large ones",
        tasks=("regression",),
        estimate=rmse,
        method=MEAN_LOSS,
        squared=True,
    ),
    Metric(
        name="mae",
        label="MAE",
        summary="the mean size of an error, in the target's units",
        tasks=("regression",),
        estimate=mae,
        method=MEAN_LOSS,
    ),
    Metric(
        name="r2",
        label="R²",
        summary="the share of the target's variance that is explained",
        tasks=("regression",),
        estimate=r2,
        baseline=lambda predictions: 0.0,
        greater_is_better=True,
        format="decimals",
        method=MEAN_LOSS,
        squared=True,
    ),
]

"""Metrics of predicted classes and their probabilities."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from automl_core.plugin import Estimate, Metric, Predictions
from automl_plugins.metrics import risks
from automl_plugins.metrics.auc import auc
from automl_plugins.metrics.regression import MEAN_LOSS

WILSON = "a Wilson score interval"
BOUNDED_LOSS = f"{MEAN_LOSS}, with an upper end no lower than the error's interval implies"


def error(predictions: Predictions) -> Estimate:
    return predictions.sampling.proportion(predictions.predicted != predictions.actual)


def recall(predictions: Predictions, label: int) -> Estimate | None:
    rows = predictions.actual == label
    if not rows.any():
        return None
    return predictions.sampling.where(rows).proportion(predictions.predicted[:, rows] == label)


def precision(predictions: Predictions, label: int) -> Estimate | None:
    return _correct_among(predictions, predictions.predicted == label)


def balanced_accuracy(predictions: Predictions) -> Estimate:
    recalls = [own for label in range(predictions.classes) if (own := recall(predictions, label))]
    value = sum(own.value for own in recalls) / len(recalls)
    below = math.hypot(*(own.value - own.low for own in recalls)) / len(recalls)
    above = math.hypot(*(own.high - own.value for own in recalls)) / len(recalls)
    return Estimate(value, max(value - below, 0.0), min(value + above, 1.0))


def macro_f1(predictions: Predictions) -> Estimate:
    """A class's F1 is 2J/(1 + J), with J the accuracy on rows that have or were given it."""
    overlaps = [
        _correct_among(predictions, (predictions.predicted == own) | (predictions.actual == own))
        for own in range(predictions.classes)
    ]
    j = np.array([(overlap.value, overlap.low, overlap.high) for overlap in overlaps if overlap])
    return Estimate(*(2 * j / (1 + j)).mean(axis=0).tolist())


def brier(predictions: Predictions) -> Estimate:
    loss, worst = predictions.sampling.mean_loss(predictions.squared_errors()), _worst(predictions)
    found = _with_unseen_errors(loss, predictions, worst / 4)
    return replace(found, high=min(found.high, worst))


def brier_skill(predictions: Predictions) -> Estimate | None:
    """Each row is paired with its own loss under the class shares.

    So the luck of how many events there were cancels, which is most of the doubt in a rare
    outcome's Brier score. The interval is never wider than that score's allows.
    """
    losses, plain = predictions.squared_errors(), next(predictions.constants()).squared_errors()
    if not (baseline := predictions.sampling.mean(plain)):
        return None
    alone = brier(predictions)
    half = predictions.sampling.half_width(losses - plain * alone.value / baseline)
    paired = Estimate(
        alone.value, max(alone.value - half, alone.low), min(alone.value + half, alone.high)
    )
    found = _with_unseen_errors(paired, predictions, _worst(predictions) / 4)
    return Estimate(*(1 - loss / baseline for loss in (found.value, found.high, found.low)))


def _worst(predictions: Predictions) -> float:
    """The greatest squared error of one row."""
    return 1.0 if predictions.classes == 2 else 2.0


def log_loss(predictions: Predictions) -> Estimate:
    given = predictions.probabilities[:, np.arange(len(predictions.actual)), predictions.actual]
    loss = predictions.sampling.mean_loss(-np.log(np.clip(given, 1e-15, 1)))
    return _with_unseen_errors(loss, predictions, math.log(2))


def _with_unseen_errors(loss: Estimate, predictions: Predictions, cost: float) -> Estimate:
    """Rows that were all easy cannot rule out errors, and an error costs at least this much."""
    wrong = predictions.probabilities.argmax(axis=2) != predictions.actual
    return replace(loss, high=max(loss.high, cost * predictions.sampling.proportion(wrong).high))


def _correct_among(predictions: Predictions, counted: np.ndarray) -> Estimate | None:
    correct = predictions.predicted == predictions.actual
    return predictions.sampling.proportion(correct, counted) if counted.any() else None


def _guessing(predictions: Predictions) -> float:
    """Guessing at the classes' own rates gives a macro F1 of 1/K, more than any constant does."""
    return 1 / len(np.unique(predictions.actual))


def _of_one_class(
    name: str,
    label: str,
    plain: str,
    summary: str,
    measure: Callable[[Predictions, int], Estimate | None],
    positive: bool,
) -> Metric:
    def estimate(predictions: Predictions) -> Estimate | None:
        own = predictions.positive if positive else 1 - predictions.positive
        return measure(predictions, own) if predictions.classes == 2 else None

    return Metric(
        name=name,
        label=label,
        summary=summary,
        estimate=estimate,
        greater_is_better=True,
        format="percent",
        method=WILSON,
        selectable=False,
        plain=plain,
        role="cut_off",
        of_positive=positive,
    )


METRICS = [
    Metric(
        name="error",
        summary="the share of rows given the wrong class",
        estimate=error,
        format="percent",
        method=WILSON,
        question="answers",
        role="verdict",
    ),
    Metric(
        name="balanced_accuracy",
        summary="the share of each class that is found, averaged over the classes",
        estimate=balanced_accuracy,
        baseline=_guessing,
        per_class=lambda hits, rows, named: hits / rows,
        greater_is_better=True,
        format="percent",
        method="combined from each class's Wilson score interval",
        question="answers",
    ),
    Metric(
        name="auc",
        label="AUC",
        summary="how often a row of a class is ranked above a row of another",
        estimate=auc,
        baseline=lambda predictions: 0.5,
        greater_is_better=True,
        format="decimals",
        method="a score interval with Hanley and McNeil's variance",
        question="ranking",
        role="verdict",
    ),
    Metric(
        name="log_loss",
        summary="the error of the probabilities, harsh on confident mistakes",
        estimate=log_loss,
        format="decimals",
        method=BOUNDED_LOSS,
        proper=True,
        question="risks",
    ),
    Metric(
        name="brier",
        label="Brier score",
        summary="the squared error of the probabilities",
        estimate=brier,
        format="decimals",
        method=BOUNDED_LOSS,
        proper=True,
        squared=True,
        question="risks",
        role="verdict",
        paired="brier_skill",
    ),
    Metric(
        name="brier_skill",
        label="Brier skill",
        summary="the share of the baseline's Brier score that the model removes",
        estimate=brier_skill,
        baseline=lambda predictions: 0.0,
        greater_is_better=True,
        format="percent",
        method="a t interval on each row's gain over the baseline",
        proper=True,
        squared=True,
        question="risks",
    ),
    Metric(
        name="macro_f1",
        label="macro F1",
        summary="precision and recall together, averaged over the classes",
        estimate=macro_f1,
        baseline=_guessing,
        per_class=lambda hits, rows, named: 2 * hits / (rows + named),
        greater_is_better=True,
        format="decimals",
        method="averaged from each class's Wilson score interval",
        question="answers",
    ),
    _of_one_class(
        "sensitivity", "", "cases found", "the share of positive rows that are found", recall, True
    ),
    _of_one_class(
        "specificity",
        "",
        "others cleared",
        "the share of negative rows that are cleared",
        recall,
        False,
    ),
    _of_one_class(
        "ppv",
        "PPV",
        "right when it flags",
        "the share of positive answers that are right, at this prevalence",
        precision,
        True,
    ),
    _of_one_class(
        "npv",
        "NPV",
        "right when it clears",
        "the share of negative answers that are right, at this prevalence",
        precision,
        False,
    ),
    *risks.METRICS,
]

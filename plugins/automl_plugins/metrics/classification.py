"""Metrics of predicted classes and their probabilities."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from automl_core.plugin import Estimate, Predictions
from automl_plugins.metrics import risks
from automl_plugins.metrics.ranking import auc
from automl_plugins.metrics.records import BRIER, MEAN_LOSS, RANKING, SKILL, metric

WILSON = "a Wilson score interval"
BOUNDED_LOSS = f"{MEAN_LOSS}, with an upper end no lower than the error's interval implies"


def error(predictions: Predictions) -> Estimate:
    return predictions.sampling.proportion(predictions.predicted != predictions.actual)


def sensitivity(predictions: Predictions) -> Estimate | None:
    return _recall(predictions, predictions.positive) if predictions.classes == 2 else None


def specificity(predictions: Predictions) -> Estimate | None:
    return _recall(predictions, 1 - predictions.positive) if predictions.classes == 2 else None


def ppv(predictions: Predictions) -> Estimate | None:
    flagged = predictions.predicted == predictions.positive
    return _correct_among(predictions, flagged) if predictions.classes == 2 else None


def npv(predictions: Predictions) -> Estimate | None:
    cleared = predictions.predicted != predictions.positive
    return _correct_among(predictions, cleared) if predictions.classes == 2 else None


def balanced_accuracy(predictions: Predictions) -> Estimate:
    found = (_recall(predictions, label) for label in range(predictions.classes))
    recalls = [recall for recall in found if recall]
    value = sum(recall.value for recall in recalls) / len(recalls)
    below = math.hypot(*(recall.value - recall.low for recall in recalls)) / len(recalls)
    above = math.hypot(*(recall.high - recall.value for recall in recalls)) / len(recalls)
    return Estimate(value, max(value - below, 0.0), min(value + above, 1.0))


def macro_f1(predictions: Predictions) -> Estimate:
    """A class's F1 is 2J/(1 + J), with J the accuracy on rows that have or were given it."""
    overlaps = [
        _correct_among(predictions, (predictions.predicted == k) | (predictions.actual == k))
        for k in range(predictions.classes)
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


def _recall(predictions: Predictions, label: int) -> Estimate | None:
    rows = predictions.actual == label
    if not rows.any():
        return None
    return predictions.sampling.where(rows).proportion(predictions.predicted[:, rows] == label)


def _correct_among(predictions: Predictions, counted: np.ndarray) -> Estimate | None:
    correct = predictions.predicted == predictions.actual
    return predictions.sampling.proportion(correct, counted) if counted.any() else None


def _guessing(predictions: Predictions) -> float:
    """Guessing at the classes' own rates gives a macro F1 of 1/K, more than any constant does."""
    return 1 / len(np.unique(predictions.actual))


_decimal = partial(metric, format="decimals")
_percent = partial(metric, format="percent", method=WILSON)
_at_cut_off = partial(_percent, greater_is_better=True, selectable=False, role="cut_off")
_OVER_CLASSES = {"baseline": _guessing, "greater_is_better": True, "question": "answers"}

METRICS = [
    _percent(error, "the share of rows given the wrong class", question="answers", role="verdict"),
    _percent(
        balanced_accuracy,
        "the share of each class that is found, averaged over the classes",
        per_class=lambda hits, rows, named: hits / rows,
        method="combined from each class's Wilson score interval",
        **_OVER_CLASSES,
    ),
    _decimal(
        auc,
        "how often a row of a class is ranked above a row of another",
        label="AUC",
        method="a score interval with Hanley and McNeil's variance",
        role="verdict",
        **RANKING,
    ),
    _decimal(
        log_loss,
        "the error of the probabilities, harsh on confident mistakes",
        method=BOUNDED_LOSS,
        proper=True,
        question="risks",
    ),
    _decimal(
        brier,
        "the squared error of the probabilities",
        label="Brier score",
        method=BOUNDED_LOSS,
        role="verdict",
        paired="brier_skill",
        **BRIER,
    ),
    _percent(
        brier_skill,
        "the share of the baseline's Brier score that the model removes",
        label="Brier skill",
        **SKILL | BRIER,
    ),
    _decimal(
        macro_f1,
        "precision and recall together, averaged over the classes",
        label="macro F1",
        per_class=lambda hits, rows, named: 2 * hits / (rows + named),
        method="averaged from each class's Wilson score interval",
        **_OVER_CLASSES,
    ),
    _at_cut_off(
        sensitivity,
        "the share of positive rows that are found",
        plain="cases found",
        of_positive=True,
    ),
    _at_cut_off(specificity, "the share of negative rows that are cleared", plain="others cleared"),
    _at_cut_off(
        ppv,
        "the share of positive answers that are right, at this prevalence",
        label="PPV",
        plain="right when it flags",
        of_positive=True,
    ),
    _at_cut_off(
        npv,
        "the share of negative answers that are right, at this prevalence",
        label="NPV",
        plain="right when it clears",
    ),
    *risks.METRICS,
]

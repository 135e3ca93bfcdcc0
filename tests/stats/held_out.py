"""Held-out predictions made by hand."""

import numpy as np
from hypothesis import settings

from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.trials import HeldOut
from automl_core.stats.scoring import Scoring
from automl_core.tasks import task_of
from plugins.builtin import METRICS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


def noisy(actual, classes, noise=1.0, repeats=1, seed=0):
    """(repeats, rows, classes) probabilities, or (repeats, rows) values, that follow `actual`."""
    rng = np.random.default_rng(seed)
    if not classes:
        return actual + noise * rng.normal(size=(repeats, len(actual)))
    odds = np.exp(
        np.eye(classes)[actual] + noise * rng.normal(size=(repeats, len(actual), classes))
    )
    return odds / odds.sum(axis=2, keepdims=True)


def folds_of(actual, outputs, assignment, groups=None):
    """Every repeat holds out its rows in the folds that `assignment` numbers from 0."""
    folds = []
    for repeat, output in enumerate(outputs, 1):
        for fold in np.unique(assignment).tolist():
            rows = np.flatnonzero(assignment == fold)
            own = output[rows]
            answers = (own, None) if own.ndim == 1 else (own.argmax(axis=1), own)
            own_groups = None if groups is None else groups[rows]
            folds.append(
                HeldOut(repeat, fold + 1, rows, RowInfo(actual[rows], own_groups), *answers)
            )
    return folds


def labels(outputs):
    return tuple("abcdefgh"[: outputs.shape[2]]) if outputs.ndim == 3 else ()


def predictions_of(actual, outputs, assignment=None, groups=None, **options):
    """With no assignment, the rows are one holdout set."""
    assignment = np.zeros(len(actual), dtype=int) if assignment is None else assignment
    folds = folds_of(actual, outputs, assignment, groups)
    return scoring_for(labels(outputs), **options).predictions(folds)


def scoring_for(classes, **options):
    settings = Settings(**options)
    task = task_of("classification" if classes else "regression", classes, settings)
    return Scoring.choose(task, settings, METRICS)


def estimate_all(predictions):
    return scoring_for(predictions.task.classes).estimates(predictions)


def baselines(predictions):
    return scoring_for(predictions.task.classes).baselines(predictions)


def ends(estimate):
    return estimate.low, estimate.high

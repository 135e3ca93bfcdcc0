"""A linear model's intercepts and coefficients, taken only where they give its predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.plugin import calls
from automl_core.plugin.encoding import ONE_HOT, Input
from automl_core.tasks import Task

CHECKED_ROWS = 20
ROUNDING = 1e-5  # wide enough for a plugin that computes in single precision


@dataclass(frozen=True, eq=False)
class LinearScores:
    """Scores are intercepts + X @ coefficientsᵀ, where X is the estimator's encoded matrix.

    It is the working behind an `Equation`, and is shown to no one.
    """

    intercepts: Floats  # (scores,) two classes have one score: the second's log odds
    coefficients: Floats  # (scores, columns)
    presence: bool = False  # whether X counts as 1 wherever it is above 0, as a term can
    ceiling: float | None = None  # under a log link, the prediction is exp(score) up to this

    @property
    def used(self) -> Ints:
        return np.flatnonzero(self.coefficients.any(axis=0))


def linear_scores(
    estimator: Any, X: Matrix, input: Input, task: Task, present: Ints
) -> LinearScores | None:
    """The scores that `coef_` gives, or None if they are not behind the predictions.

    `coef_` can mean other things: a three-class SVC has a row for each pair of classes.
    """
    found = getattr(estimator, "coef_", None)
    if found is None or input not in ONE_HOT:
        return None
    coef = np.atleast_2d(found.toarray() if sp.issparse(found) else found).astype(float)
    coef = coef[1:] - coef[:1] if len(coef) == len(present) == 2 else coef
    X = X[:CHECKED_ROWS]
    output = calls.predict(estimator, X, task, present)
    output = output[:, present] if len(present) else output
    ceiling = getattr(estimator, "ceiling_", None)
    scores = task.to_scores(np.log(output) if ceiling else output)
    if coef.shape != (scores.shape[1], X.shape[1]):
        return None
    output = task.from_scores(scores)  # the part of it that scores determine
    tolerance = ROUNDING * np.abs(output).max()
    if ceiling:  # the lowest row is the last to reach it
        row, most = scores.argmin(), np.log(ceiling)
    else:  # the row with the smallest scores has lost least to rounding
        row, most = np.abs(scores).max(axis=1).argmin(), np.inf
    for presence in (False, True) if sp.issparse(X) else (False,):
        terms = (X > 0 if presence else X) @ coef.T
        intercepts = scores[row] - terms[row]
        if len(coef) > 1 and not coef[0].any():  # the first class is the reference
            intercepts -= intercepts[0]
        rebuilt = task.from_scores(np.minimum(terms + intercepts, most))
        if np.allclose(rebuilt, output, rtol=0, atol=tolerance):
            return LinearScores(intercepts, coef, presence, ceiling)
    return None

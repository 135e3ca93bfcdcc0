"""A recalibration's estimate rests on rows that it was not fitted to."""

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoClassifier
from automl_core.analysis import recalibrate as module
from automl_core.tasks.classification import Classification

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 2)), columns=["a", "b"])
Y = (X.a + RNG.normal(size=60) > 0).astype(int)
SPLITS = [
    ((1, k + 1), np.delete(np.arange(60), np.s_[k::3]), np.arange(60)[k::3]) for k in range(3)
]


@pytest.fixture(scope="module")
def model():
    options = {"models": "l2_logistic", "strategies": "all", "trials": 1, "outer": None}
    return AutoClassifier(**options, threshold="sensitivity:0.8").fit(X + 1, Y)


def first_fold(model, y, leak):
    """The answers for the rows of the first fold, as the estimate has them."""
    seen, judge, fit = [], module.judge, Classification.decide
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_splits", lambda *_: SPLITS)
        patch.setattr(
            module, "judge", lambda folds, *rest: judge(seen.extend(folds) or folds, *rest)
        )
        if leak:  # the first fit is to every row
            fits = []
            patch.setattr(
                Classification, "decide", lambda *a, **k: fits.append(fit(*a, **k)) or fits[0]
            )
        model.recalibrate(X, y, method="slope", prevalence=0.3)
    return seen[0].predicted.tolist(), seen[0].probabilities.round(9).tolist()


@pytest.mark.parametrize("leak", [False, True])
def test_rewriting_held_out_labels_changes_their_risks_only_through_a_leak(model, leak):
    rewritten = Y.where(Y.index % 3 > 0, 0)
    assert (first_fold(model, Y, leak) != first_fold(model, rewritten, leak)) == leak

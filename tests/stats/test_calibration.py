import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from automl_core.tasks.calibration import Calibration


@pytest.mark.parametrize("shrinkage", [10, 1, 0.1, 0.02])
def test_a_rare_class_s_shrunken_risks_come_back_as_logistic_regression_s(shrinkage):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 1.2, 5000)
    y = (rng.random(5000) < expit(scores - 3.6)).astype(int)
    output = expit(np.outer(shrinkage * scores - 3, [-1, 1]))
    expected = LogisticRegression(C=1e9).fit(scores[:, None], y).predict_proba(scores[:, None])
    assert Calibration.fit(y, output).apply(output) == pytest.approx(expected, rel=0.06)

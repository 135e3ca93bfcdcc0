"""Recursive elimination against scikit-learn's."""

import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge

from automl_plugins.scorers import elimination
from plugins.builtin import quantities, scorer


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("width", [8, 40])
def test_one_at_a_time_it_ranks_as_scikit_learn_does(monkeypatch, classes, width):
    monkeypatch.setattr(elimination, "DROPPED", 0)
    X, y = quantities(classes, rows=25, width=width)
    target = np.eye(classes)[y] if classes else y
    oracle = RFE(Ridge(alpha=2.5), n_features_to_select=1).fit(X, target).ranking_
    assert list(oracle) != sorted(oracle)
    assert list(scorer("recursive_elimination", X, y)(np.arange(width))) == list(width - oracle)

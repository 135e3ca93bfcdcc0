"""Extra trees against scikit-learn's, which they equal in distribution."""

import json

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from plugins.builtin import estimator, quantities

SETTING = {"max_features": 0.5, "min_samples_leaf": 1, "random_state": 0}


def fitted(X, y, **params):
    task = "classification" if y.dtype.kind == "i" else "regression"
    return estimator("extra_trees", task, **SETTING | params).fit(X, y)


@pytest.mark.parametrize(("classes", "smallest"), [(3, 1), (0, 1), (0, 4)])
def test_many_trees_predict_as_scikit_learn_s_do(classes, smallest):
    X, y = quantities(classes, rows=90)
    params = {"n_estimators": 150, "min_samples_leaf": smallest}
    family, method = (ExtraTreesRegressor, "predict")
    if classes:
        family, method = (ExtraTreesClassifier, "predict_proba")
    found, expected, reseeded = (
        getattr(forest, method)(X[60:])
        for forest in (
            fitted(X[:60], y[:60], **params),
            family(**SETTING | params).fit(X[:60], y[:60]),
            family(**SETTING | params | {"random_state": 1}).fit(X[:60], y[:60]),
        )
    )
    noise = (reseeded - expected).std()
    assert noise < 0.2 * expected.std()
    assert (found - expected).std() < 1.5 * noise


def test_leaves_of_one_row_give_back_the_training_targets_in_any_units():
    X, y = quantities(0)
    for unit in (1e-9, 1, 1e9):
        assert fitted(X, unit * y).predict(X) / unit == pytest.approx(y, rel=1e-4)


def test_values_closer_than_a_threshold_s_rounding_are_still_parted():
    X, y = 1e-6 * np.arange(20.0)[:, None], np.arange(20.0)
    assert fitted(X, y).predict(X) == pytest.approx(y)


def test_no_class_is_called_impossible():
    X, y = quantities(3)
    risks = fitted(X, y).predict_proba(X)
    assert (risks.argmax(axis=1) == y).all()
    assert 0 < risks.min() < 0.002


def test_a_limit_on_the_leaves_prunes_the_smallest_nodes(monkeypatch):
    monkeypatch.setattr("automl_plugins.trees.extra.MOST_LEAVES", 40)
    X = np.linspace(0, 1, 400)[:, None]
    forest = fitted(X, X[:, 0], n_estimators=1)
    _, sizes = np.unique(forest.predict(X), return_counts=True)
    assert len(sizes) == 40
    assert sizes.max() < 30


def test_a_tree_with_no_split_predicts_its_leaf():
    X, y = np.zeros((4, 1)), np.arange(4.0)
    forest = fitted(X, y, n_estimators=2)
    forest.load(json.loads(json.dumps(forest.dump())))
    assert forest.predict(X).tolist() == [1.5] * 4

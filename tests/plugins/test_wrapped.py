"""The baseline and the tree ensembles equal scikit-learn's own."""

import pytest
from sklearn import ensemble
from sklearn.dummy import DummyClassifier, DummyRegressor

from plugins.builtin import estimator, quantities

tasks = pytest.mark.parametrize(
    ("task", "classes", "method"),
    [("classification", 3, "predict_proba"), ("regression", 0, "predict")],
)


def outputs(estimators, classes, method):
    X, y = quantities(classes)
    return [getattr(each.fit(X, y), method)(X) for each in estimators]


@tasks
def test_the_baseline_gives_the_class_shares_or_the_mean(task, classes, method):
    reference = DummyClassifier() if classes else DummyRegressor()
    found, expected = outputs([estimator("baseline", task), reference], classes, method)
    assert found == pytest.approx(expected)


@tasks
@pytest.mark.parametrize(
    ("name", "family", "params"),
    [
        ("random_forest", "RandomForest", {"n_estimators": 3, "max_features": 0.5}),
        ("extra_trees", "ExtraTrees", {"n_estimators": 3, "min_samples_leaf": 2}),
        ("hist_gradient_boosting", "HistGradientBoosting", {"max_iter": 3, "learning_rate": 0.3}),
    ],
)
def test_an_ensemble_gets_its_parameters(task, classes, method, name, family, params):
    reference = getattr(ensemble, family + ("Classifier" if classes else "Regressor"))
    both = [estimator(name, task, **params, random_state=0), reference(**params, random_state=0)]
    found, expected = outputs(both, classes, method)
    assert found == pytest.approx(expected)

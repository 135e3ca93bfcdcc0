"""The baseline and the tree ensembles equal scikit-learn's own."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse as sp
from sklearn import ensemble
from sklearn.dummy import DummyClassifier, DummyRegressor

from automl_core.plugin.storage import dump_estimator, load_estimator
from plugins.builtin import MODELS, estimator, quantities

tasks = pytest.mark.parametrize(
    ("task", "classes", "method"),
    [
        ("classification", 2, "predict_proba"),
        ("classification", 3, "predict_proba"),
        ("regression", 0, "predict"),
    ],
)
RELEASED = json.loads((Path(__file__).parent / "skops_0.1.0/ensembles.json").read_text())


def outputs(estimators, classes, method):
    X, y = quantities(classes)
    return [getattr(each.fit(X[:45], y[:45]), method)(X) for each in estimators]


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
        ("hist_gradient_boosting", "HistGradientBoosting", {"max_iter": 3, "learning_rate": 0.3}),
    ],
)
def test_an_ensemble_gets_its_parameters(task, classes, method, name, family, params):
    reference = getattr(ensemble, family + ("Classifier" if classes else "Regressor"))
    both = [estimator(name, task, **params, random_state=0), reference(**params, random_state=0)]
    found, expected = outputs(both, classes, method)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("random_forest", ensemble.RandomForestClassifier),
        ("extra_trees", ensemble.ExtraTreesClassifier),
    ],
)
def test_a_forest_reads_sparse_rows_in_batches(name, family, monkeypatch):
    monkeypatch.setattr("automl_plugins.trees.ensemble.BATCH", 20)
    X, y = quantities(3)
    X, params = sp.csr_array(X * (X > 0)), {"n_estimators": 3, "random_state": 0}
    expected = family(**params).fit(X, y).predict_proba(X)
    assert estimator(name, **params).fit(X, y).predict_proba(X) == pytest.approx(expected)


def test_a_stored_tree_with_a_cycle_is_refused():
    forest = estimator("random_forest", n_estimators=1).fit(*quantities(2))
    document = forest.dump()
    document["children"][1] = [0, 0]
    with pytest.raises(ValueError, match="children must come after"):
        forest.load(document)


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: f"{case['model']}-{case['classes']}")
def test_an_ensemble_stored_with_skops_predicts_the_same_without_scikit_learn(case, monkeypatch):
    for name in [*sys.modules, "sklearn", "skops"]:
        if name.partition(".")[0] in ("sklearn", "skops"):
            monkeypatch.setitem(sys.modules, name, None)  # an import of it now fails
    model, document = MODELS[case["model"]], case["document"]
    for form in ("skops", "json"):
        assert list(document) == [form]
        loaded = load_estimator(model, case["task"], case["params"], document)
        output = (loaded.predict_proba if case["classes"] else loaded.predict)(np.array(case["X"]))
        assert np.ptp(output, axis=0).all()
        assert output == pytest.approx(np.array(case["output"]), abs=1e-12)
        document = dump_estimator(loaded)

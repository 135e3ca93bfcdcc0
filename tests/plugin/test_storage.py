"""An estimator without `dump` is stored with skops, and opened only if its classes are known."""

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import make_column_transformer
from sklearn.datasets import fetch_openml
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_selection import RFE, SelectKBest, f_classif, mutual_info_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC

from automl_core import AutoMLError
from automl_core.plugin import Model
from automl_core.plugin.storage import dump_estimator, load_estimator


class Own:
    def __init__(self, params):
        self.weights = np.arange(3.0)


def halve(X):
    return X / 2


def reopened(estimator, build):
    return load_estimator(
        Model(name="mine", build=build), "regression", {}, dump_estimator(estimator)
    )


def test_a_class_of_the_plugin_s_own_is_opened():
    stored = Own({})
    stored.weights += 1
    assert reopened(stored, Own).weights.tolist() == [1, 2, 3]


def test_a_class_of_another_package_is_not():
    with pytest.raises(AutoMLError, match=r"holds .*Own.*`dump` and `load`"):
        reopened(Own({}), dict)


@pytest.mark.parametrize("function", [halve, fetch_openml, np.load, eval])
def test_a_function_that_is_no_score_is_not(function):
    def build(params):
        return make_pipeline(FunctionTransformer(function), DummyRegressor())

    with pytest.raises(AutoMLError, match=rf"holds .*{function.__name__}"):
        reopened(build({}), build)


@pytest.mark.parametrize(
    "steps",
    [
        [SelectKBest(f_classif, k=2), LogisticRegression()],
        [SelectKBest(mutual_info_classif, k=2), KNeighborsClassifier()],
        [SimpleImputer(), SplineTransformer(), PCA(2), CalibratedClassifierCV(LinearSVC(), cv=2)],
        [
            FeatureAgglomeration(),
            GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="f1", cv=2),
        ],
        [
            make_column_transformer((StandardScaler(), [0]), remainder="passthrough"),
            RFE(GradientBoostingClassifier(n_estimators=2)),
        ],
    ],
    ids=lambda steps: type(steps[-1]).__name__,
)
def test_an_ordinary_pipeline_is_opened(steps):
    X = np.random.default_rng(0).normal(size=(30, 3))
    pipeline = make_pipeline(*steps).fit(X, X[:, 0] > 0)
    assert (reopened(pipeline, dict).predict_proba(X) == pipeline.predict_proba(X)).all()


@pytest.mark.parametrize("stored", ["1.0.2", sklearn.__version__])
def test_a_failure_under_another_scikit_learn_names_both_versions(stored, monkeypatch):
    def fail(self, state):
        raise KeyError("a new field")

    monkeypatch.setattr("sklearn.base.__version__", stored)
    monkeypatch.setattr(DummyRegressor, "__setstate__", fail)
    both = f"under scikit-learn 1.0.2, and cannot be opened under {sklearn.__version__}"
    kind, message = (AutoMLError, both) if stored == "1.0.2" else (KeyError, "a new field")
    with pytest.raises(kind, match=message):
        reopened(DummyRegressor(), dict)

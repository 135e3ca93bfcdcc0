"""An estimator without `dump` is stored with skops, and opened only if its classes are known."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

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


def test_a_function_is_not():
    def build(params):
        return make_pipeline(FunctionTransformer(halve), DummyRegressor())

    with pytest.raises(AutoMLError, match=r"holds .*halve"):
        reopened(build({}), build)

"""The engine as scikit-learn estimators."""

from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.loaded import load_model
from automl_core.estimators.regressor import AutoRegressor
from automl_core.estimators.survival import AutoSurvival

__all__ = ["AutoClassifier", "AutoRegressor", "AutoSurvival", "load_model"]

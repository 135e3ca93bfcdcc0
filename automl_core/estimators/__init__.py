"""The engine as scikit-learn estimators."""

from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.regressor import AutoRegressor

__all__ = ["AutoClassifier", "AutoRegressor"]

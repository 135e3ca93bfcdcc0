"""The engine as scikit-learn estimators.

Each class builds on the one before: `Arguments`, `Inputs`, `Results`, `AutoEstimator`, then a task.
"""

from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.comparison import compare
from automl_core.estimators.loading import load_model, load_run
from automl_core.estimators.regressor import AutoRegressor
from automl_core.estimators.survival import AutoSurvival

__all__ = ["AutoClassifier", "AutoRegressor", "AutoSurvival", "compare", "load_model", "load_run"]

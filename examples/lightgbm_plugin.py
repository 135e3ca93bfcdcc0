"""LightGBM as a plugin model, stored in LightGBM's own text format.

pip install lightgbm
automl search DATA --target COLUMN --plugin examples/lightgbm_plugin.py
"""

from functools import partial

import lightgbm
import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, hookimpl

FIXED = {"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbosity": -1}


class LightGBM:
    def __init__(self, task, params):
        self.task, self.params = task, {**FIXED, **params}
        self.rounds = int(self.params.pop("rounds"))

    def set_columns(self, columns):
        self.categorical = np.flatnonzero(columns.levels).tolist()

    def fit(self, X, y):
        self._start(X, y)
        self._grow(self.rounds)
        return self

    def predict(self, X):
        output = self.booster.predict(X, num_threads=1)
        is_binary = self.task == "classification" and output.ndim == 1
        return np.column_stack([1 - output, output]) if is_binary else output

    predict_proba = predict

    def predict_path(self, X, y, X_new, values):
        """Grows only as many trees as the search asks for."""
        self._start(X, y)
        for more in np.diff([0, *values]):
            self._grow(int(more))
            yield self.predict(X_new)

    def dump(self):
        return {"model": self.booster.model_to_string()}

    def load(self, document):
        self.booster = lightgbm.Booster(model_str=document["model"])

    def _start(self, X, y):
        if self.task == "regression":
            objective = {"objective": "regression"}
        elif y.max() == 1:
            objective = {"objective": "binary"}
        else:
            objective = {"objective": "multiclass", "num_class": int(y.max()) + 1}
        params = {**self.params, **objective, "feature_pre_filter": False}
        rows = lightgbm.Dataset(X, y, categorical_feature=self.categorical, params=params)
        self.booster = lightgbm.Booster(params, rows)

    def _grow(self, rounds):
        for _ in range(rounds):
            self.booster.update()


@hookimpl
def automl_models():
    tasks = ("classification", "regression")
    return [
        Model(
            name="lightgbm",
            summary="LightGBM's gradient boosting",
            build={task: partial(LightGBM, task) for task in tasks},
            space={
                "learning_rate": FloatDistribution(0.03, 0.3, log=True),
                "num_leaves": IntDistribution(3, 32, log=True),
                "min_data_in_leaf": IntDistribution(3, 30, log=True),
                "feature_fraction_bynode": FloatDistribution(0.2, 1.0, log=True),
            },
            path=ParameterPath("rounds", (10, 20, 40, 80, 160, 320)),
            tasks=tasks,
            input="values",
            complexity=8,
        )
    ]

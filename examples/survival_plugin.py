"""A survival model as a plugin: each row has a constant hazard, fitted by Poisson regression."""

import numpy as np
from optuna.distributions import FloatDistribution
from sklearn.linear_model import PoissonRegressor

from automl_core.plugin import Model, hookimpl


class Exponential:
    def __init__(self, params):
        self.alpha = params["alpha"]

    def fit(self, X, y):
        unit = y["time"].mean()
        exposure = np.maximum(y["time"] / unit, 1e-3)
        poisson = PoissonRegressor(alpha=self.alpha).fit(X, y["event"] / exposure, exposure)
        self.coef_, self.intercept = poisson.coef_, poisson.intercept_ - np.log(unit)
        return self

    def predict_risk(self, X, times):
        return -np.expm1(-np.outer(np.exp(X @ self.coef_ + self.intercept), times))

    def dump(self):
        return {"coef": self.coef_.tolist(), "intercept": float(self.intercept)}

    def load(self, document):
        self.coef_, self.intercept = np.array(document["coef"]), document["intercept"]


@hookimpl
def automl_models():
    space = {"alpha": FloatDistribution(0.001, 10.0, log=True)}
    return [Model(name="exponential", build=Exponential, space=space, tasks=("survival",))]

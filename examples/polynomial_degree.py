"""A higher degree fits the training rows better. On new rows it helps, and then it harms."""

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error as rmse

from automl_core import AutoRegressor


def simulate(rows, rng):
    """A cubic, plus noise that leaves an RMSE of 0.3 at best."""
    x = rng.uniform(-1, 1, rows)
    return x[:, None], 4 * x**3 - 3 * x + rng.normal(0, 0.3, rows)


def errors(degrees=(1, 2, 3, 4, 6, 8, 10, 12), rows=30, repeats=20):
    """RMSE by degree. It is the median, since a search falls back to the mean now and then."""
    rng, results = np.random.default_rng(0), []
    for _ in range(repeats):
        samples = {"training": simulate(rows, rng), "test": simulate(1000, rng)}
        for degree in degrees:
            params = {"ridge_poly": {"degree": degree, "lambda": 1e-9}}  # next to no penalty
            model = AutoRegressor(models="ridge_poly", params=params, strategies="all", outer=None)
            model.fit(*samples["training"])
            scores = {name: rmse(y, model.predict(X)) for name, (X, y) in samples.items()}
            results.append({"degree": degree, **scores})
    return pd.DataFrame(results).groupby("degree").median()


if __name__ == "__main__":
    print(errors().round(3))

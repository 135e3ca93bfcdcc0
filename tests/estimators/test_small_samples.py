"""What a few rows must not make a model say."""

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLError, AutoRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": RNG.uniform(0, 3, 120), "ward": RNG.choice(["a", "b"], 120)})
QUICK = {"outer": None, "strategies": "all", "trials": 2}


def test_a_missing_level_gets_the_mean_effect_and_not_that_of_two_odd_rows():
    rows = X.assign(ward=["odd", "odd", *X.ward[2:]])
    y = rows.x + 2 * (rows.ward == "b") + 9 * (rows.ward == "odd") + RNG.normal(0, 0.1, 120)
    model = AutoRegressor(models="least_squares", **QUICK).fit(rows, y)
    a, b, missing = model.predict(pd.DataFrame({"x": 1.0, "ward": ["a", "b", None]}))
    assert b - a == pytest.approx(2, abs=0.3)
    assert missing == pytest.approx((a + b) / 2)


def test_a_simple_model_that_would_give_negative_prices_takes_the_log_link():
    price = 1 + 100 * np.maximum(X.x - 0.6, 0)
    model = AutoRegressor(models=["lasso", "l1_poisson"], **QUICK).fit(X, price)
    assert model.trials_.sort_values("inner_score").model.iloc[0] == "lasso"
    assert model.simple_model_["name"] == "l1_poisson"


@pytest.mark.parametrize(("metric", "least"), [("mape", 0), ("poisson_deviance", -1)])
def test_a_metric_that_the_target_cannot_have_is_refused(metric, least):
    with pytest.raises(AutoMLError, match=f"undefined for 'x', which runs from {least}"):
        AutoRegressor(metric=metric, **QUICK).fit(X[["ward"]], X.x - X.x.min() + least)

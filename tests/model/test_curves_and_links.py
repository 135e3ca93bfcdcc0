"""Kept columns, splines and the log link, in the models that a search chooses among."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse as sp

from automl_core.plugin.splines import Spline
from automl_plugins.linear.estimators import LogLink
from censored import censored_table
from plugins.builtin import columns, estimator, quantities
from search.engine import dataset, plan_for, search
from search.test_leakage_steps import before_and_after


@pytest.mark.parametrize("form", ["narrow", "wide", "sparse"])
@pytest.mark.parametrize(
    ("name", "classes"),
    [("ridge", 0), ("lasso", 0), ("l1_cox", 0), ("l2_cox", 0)]
    + [(name, classes) for name in ("l1_logistic", "l2_logistic") for classes in (2, 3)],
)
def test_the_strongest_penalty_leaves_kept_columns_their_plain_fit(name, classes, form):
    width = 250 if form == "wide" else 8
    X, y = censored_table(80, width) if name.endswith("cox") else quantities(classes, 80, width)
    X[:, 5] = X[:, 5] > 0
    X[:, 6] = 1 - X[:, 5]  # the two levels of a category
    model = estimator(
        name, **{"lambda": 10_000 if name in ("ridge", "l2_cox", "l2_logistic") else 5}
    )
    model.set_columns(replace(columns([0] * width), kept=np.isin(range(width), [1, 5, 6])))
    coef = model.fit(sp.csr_array(X) if form == "sparse" else X, y).coef_
    coef = coef[1:] - coef[0] if classes == 3 else coef
    if name.endswith("cox"):
        expected = sm.PHReg(y["time"], X[:, [1, 5]], y["event"]).fit().params[None]
    else:
        plain = (sm.MNLogit if classes else sm.OLS)(y, sm.add_constant(X[:, [1, 5]]))
        expected = plain.fit(disp=0).params[1:].T.reshape(-1, 2)
    found = np.column_stack([coef[:, 1], coef[:, 5] - coef[:, 6]])
    assert found == pytest.approx(expected, 0.03, 0.01)
    assert np.abs(np.delete(coef, [1, 5, 6], axis=1)).max() < 0.01


def test_kept_noise_is_in_the_equation_and_only_a_forced_curve_with_it():
    X, y = quantities(2, rows=120)
    asked = {"keep": ("x04",), "spline": ("x05",), "params": {"l1_logistic_spline": {"lambda": 9}}}
    equation = search(dataset(X, y), models=("l1_logistic_spline",), **asked).simple.equation
    assert (set(equation.features), equation.curved) == ({"x04", "x05"}, {"x05"})


def test_the_l1_path_under_a_log_link_is_that_of_statsmodels():
    X, y = quantities(0, rows=80)
    y = np.floor(np.exp((y - 40) / 20))
    glm = sm.GLM(y / y.mean(), sm.add_constant(X), sm.families.Poisson())
    expected = glm.fit_regularized(alpha=np.append(0, [0.05] * 6), cnvrg_tol=1e-9).params[1:]
    assert 0 < np.count_nonzero(expected) < 6
    model = estimator("l1_poisson", **{"lambda": 0.05}).fit(X, y)
    assert model.coef_[0] == pytest.approx(expected, abs=2e-3)
    assert model.predict(X).mean() == pytest.approx(y.mean(), 1e-3)
    assert model.predict(1000 * X).max() == pytest.approx(2 * y.max() - np.quantile(y, 0.95), 1e-3)


def test_the_simple_model_of_a_cost_has_its_ratios():
    X = np.random.default_rng(0).normal(size=(400, 4))
    cost = np.exp(6 + X @ [0.8, 0.5, 0.3, 0.12])
    defaults = plan_for(dataset(X[:, :3], cost), stored=False).space.linear
    assert not {"l1_poisson"} & plan_for(dataset(X[:, :3], cost - 99), stored=False).space.linear
    simple = search(dataset(X[:, :3], cost), models=tuple(defaults), stored=False).simple
    assert simple.equation.link.ratio == "mean ratio"
    found = [term.coefficients[0] for term in simple.equation.terms]
    assert found == pytest.approx([0.8, 0.5, 0.3], abs=0.03)


def test_a_model_whose_fitted_values_reach_the_ceiling_has_an_equation():
    X = np.linspace(3, 0, 60)[:, None]
    choice = search(dataset(X, np.minimum(X[:, 0], 2) / 10), models=("poisson",)).choice
    assert choice.equation.link.steps == {"amount": "min(exp(score), 0.2)"}


def test_the_simple_model_bends_where_no_line_will_do():
    X = np.random.default_rng(0).normal(size=(300, 3))
    data = dataset(X[:, :2], (X[:, 0] ** 2 + X[:, 2] / 2 > 1).astype(int))
    simple = search(data, models=tuple(plan_for(data, stored=False).space.linear), trials=5).simple
    assert simple.equation.features == ("x00",)
    assert simple.inner["auc"] > 0.9


def knots_leak(patch, data, held_out):
    fit = Spline.fit
    patch(Spline, "fit", lambda values, *scale: fit(data.table.dense[:, 0], *scale))


def link_leak(patch, data, held_out):
    """Takes the ceiling from every row's target."""
    loss = LogLink._loss

    def on_every_row(self, y, weights):
        found, self.ceiling_ = loss(self, y, weights), data.y.mean()
        return found

    patch(LogLink, "_loss", on_every_row)


@pytest.mark.parametrize(
    ("settings", "leak"),
    [
        ({"models": ("l1_logistic_spline",)}, knots_leak),
        ({"models": ("logistic",), "spline": ("x00",)}, knots_leak),
        ({"models": ("l1_poisson",), "task": "regression"}, link_leak),
    ],
)
def test_knots_and_links_learn_nothing_from_held_out_rows(settings, leak):
    before, after = before_and_after(settings | {"trials": 1})
    assert before == after
    before, after = before_and_after(settings | {"trials": 1}, leak)
    assert before != after

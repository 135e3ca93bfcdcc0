"""Permutation importance and the score by size, against scikit-learn and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from automl_core.analysis.features import study_features
from automl_core.plugin import Model
from automl_core.search import importance, nested
from automl_core.search.nested import run_search
from search.engine import FIRST, dataset, plan_for, run
from search.fits import signal

OLS = Model(name="ols", build=lambda params: LinearRegression(), tasks=("regression",))
PLAIN = {"plugins": [OLS], "models": ("ols",), "strategies": ("all",), "trials": 1}


def studied(data, **settings):
    _, results = run(data, **settings)
    return study_features(results, data, plan_for(data, **settings).space.scoring)


def linear(rows, columns=3, seed=0):
    """Shuffling a feature with the coefficient b adds 2b² to the squared error."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, 2 * X[:, 0] - X[:, 1] + rng.normal(size=rows)


@pytest.mark.parametrize("outer", ["1x3", "2x5", "holdout:0.5"])
def test_a_linear_model_loses_twice_its_squared_coefficient(outer):
    X, y = linear(1500)
    found = studied(dataset(X, y), **PLAIN, outer=outer).importances
    assert list(found) == ["x00", "x01", "x02"]
    for own, expected in zip(found.values(), np.array([8, 2, 0]) / 6, strict=True):
        assert own.value == pytest.approx(expected, rel=0.2, abs=0.005)
        assert own.high - own.low < 0.4 * expected + 0.01


def test_a_feature_that_is_constant_in_the_held_out_group_still_counts():
    X, _ = linear(200)
    groups = np.arange(200) % 20
    X[:, 0] = X[groups, 0]
    data = dataset(X, X[:, 0] + X[:, 1] / 10, groups)
    for outer in ("loo", "1x10"):
        assert studied(data, **PLAIN, outer=outer).importances["x00"].value > 1.4


def test_a_model_without_coefficients_finds_an_interaction_and_a_category():
    rng = np.random.default_rng(0)
    X, colours = rng.normal(size=(240, 3)), rng.choice(["red", "green", "blue"], 240)
    X[::9, 2] = np.nan
    y = (X[:, 0] * X[:, 1] + (colours == "red") > 0.3).astype(int)
    data = dataset(X, y, categorical={"colour": colours})
    found = studied(data, models=("l2_logistic_rbf",), strategies=("all",), trials=1).importances
    assert {name for name, own in found.items() if own.low > 0} == {"x00", "x01", "colour"}


@pytest.mark.parametrize("model", ["ridge", "ridge_rbf"])
def test_of_many_features_the_folds_shuffle_those_that_matter(model):
    X, y = linear(300, 110)
    found = studied(dataset(X, y), models=(model,), strategies=("all",), trials=1).importances
    assert list(found)[:2] == ["x00", "x01"]
    assert importance.SCREENED <= len(found) <= 3 * importance.SCREENED


def test_a_term_is_shuffled_as_if_the_texts_were_rewritten():
    texts = ["win cash now", "see you now", "win win", "", "you"]
    data = dataset(np.arange(5.0)[:, None], np.arange(5) % 2, text={"note": texts})
    names = list(data.table.layout.features)
    features = np.array([names.index(name) for name in ("note:win", "note:cash", "x00")])
    found = importance._with_cells(data.table.take(np.arange(5)), features, np.array([0, 2, 9.0]))
    texts[:2] = ["cash now", "see you now cash cash"]
    expected = dataset(np.array([[0, 1, 9, 3, 4.0]]).T, data.y, text={"note": texts}).table
    assert (found.dense == expected.dense).all()
    assert (found.sparse != expected.sparse).nnz == 0


def test_each_size_is_chosen_and_fitted_on_the_fold_s_training_rows():
    X, y = linear(90, 12)
    options = PLAIN | {"strategies": ("all", "top_k"), "scorers": ("f_test",), "trials": 3}
    data = dataset(X, y)
    plan, points = plan_for(data, **options), studied(data, **options).sizes
    assert [point.x for point in points] == [1, 2, 5, 10, 12]
    for point in points:
        oracle, errors = make_pipeline(SelectKBest(f_regression, k=point.x), LinearRegression()), []
        for train, test in (plan.splits[fold] for fold in plan.splits.held_out):
            errors += list(oracle.fit(X[train], y[train]).predict(X[test]) - y[test])
        assert point.value == pytest.approx(np.sqrt(np.mean(np.square(errors))))
        assert point.low < point.value < point.high


SIZED = {"models": ("l2_logistic",), "scorers": ("f_test",), "strategies": ("all", "top_k")}


def test_studying_the_features_changes_no_trial_and_no_choice():
    data = dataset(*signal(columns=12))
    plan = plan_for(data, **SIZED, blend=None)
    plain, full = (run_search(plan, data, FIRST, measure_features=study) for study in (False, True))
    assert full.choice.shuffled.rises
    assert full.sizes
    assert (plain.trials, plain.choice.weights) == (full.trials, full.choice.weights)
    assert (plain.choice.held_out.probabilities == full.choice.held_out.probabilities).all()


@pytest.mark.parametrize("leak", [False, True])
def test_held_out_labels_do_not_reach_the_models_of_each_size(monkeypatch, leak):
    data = dataset(*signal(columns=12, shift=0.5))
    plan, found = plan_for(data, **SIZED), []
    flipped = data.y.copy()
    flipped[plan.splits[FIRST].held_out] ^= 1
    for own in (data, data.having(y=flipped)):

        def on_every_row(search, own=own, sized=nested.trials_by_size):
            search.fitter = plan.search(own, FIRST).fitter
            return sized(search)

        with monkeypatch.context() as patch:
            if leak:
                patch.setattr(nested, "trials_by_size", on_every_row)
            sizes = run_search(plan, own, FIRST, measure_features=True).sizes
        found.append(np.array([held_out.probabilities for held_out in sizes.values()]))
    assert np.array_equal(*found) != leak


def test_a_model_that_fails_on_shuffled_rows_costs_only_its_importances():
    class Fussy(LinearRegression):
        def predict(self, X):
            if len(X) > 60:
                raise ValueError("too many")
            return super().predict(X)

    plugins = [replace(OLS, build=lambda params: Fussy())]
    outcome, _ = run(dataset(*linear(60)), **PLAIN | {"plugins": plugins}, stored=False)
    assert outcome.verdict == "beats_baseline"
    assert any("importance is missing" in problem.message for problem in outcome.problems)

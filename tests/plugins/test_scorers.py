"""Each scorer against scikit-learn, SciPy or a plain loop."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse as sp
from scipy import stats
from sklearn.feature_selection import RFE, f_classif, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from automl_plugins.bayes.classifier import NaiveBayes
from automl_plugins.scorers import elimination, wrapper
from plugins.builtin import (
    STRATEGIES,
    codes,
    folds,
    quantities,
    scorer,
)

LEVELS = [2, 3, 4, 3, 2]
EVERY = np.arange(5)
both = pytest.mark.parametrize("classes", [2, 3])
forms = pytest.mark.parametrize("form", [np.asarray, sp.csr_array])


@forms
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_f_test(form, classes):
    X, y = quantities(classes, width=5)
    X = np.maximum(X, 0)
    expected, _ = (f_classif if classes else f_regression)(X, y)
    assert scorer("f_test", form(X), y)(EVERY) == pytest.approx(expected)


def welch(X, members, others):
    return np.abs(stats.ttest_ind(X[members], X[others], equal_var=False).statistic)


@forms
@both
def test_t_test_takes_the_class_that_stands_out_most(form, classes):
    X, y = quantities(classes, width=5)
    expected = np.max([welch(X, y == c, y != c) for c in range(classes)], axis=0)
    assert scorer("t_test", form(X), y)(EVERY) == pytest.approx(expected)


def test_t_test_against_a_reference_class():
    X, y = quantities(3, width=5)
    expected = np.maximum(welch(X, y == 0, y == 1), welch(X, y == 2, y == 1))
    assert scorer("t_test", X, y, reference="b")(EVERY) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["f_test", "t_test"])
def test_a_constant_column_scores_nothing_and_a_perfect_one_most(name):
    X, y = quantities(2, width=5)
    X[:, 3], X[:, 4] = 0, y
    scores = scorer(name, X, y)(EVERY)
    assert (scores[3], scores.argmax(), np.isfinite(scores).all()) == (0, 4, True)


@forms
@both
def test_mutual_information(form, classes):
    X, y = codes(classes)
    expected = [mutual_info_score(column, y) for column in X.T]
    assert scorer("mutual_information", form(X), y, LEVELS)(EVERY) == pytest.approx(expected)


def test_a_numeric_target_is_cut_into_quartiles():
    X, y = codes(3)
    y = y + np.random.default_rng(0).normal(size=len(y))
    expected = [mutual_info_score(column, pd.qcut(y, 4).codes) for column in X.T]
    assert scorer("mutual_information", X, y, LEVELS)(EVERY) == pytest.approx(expected)


@forms
def test_conditional_information_is_the_least_added_to_any_other_given_feature(form):
    X, y = codes(3)
    score = scorer("mutual_information", form(X), y, LEVELS)

    def added(candidate, other):
        pair = 10 * X[:, candidate] + X[:, other]
        return mutual_info_score(pair, y) - mutual_info_score(X[:, other], y)

    for candidates, given in [([1, 2], [0]), ([0, 3, 4], [2, 1]), ([0, 1, 4], [0, 1, 4])]:
        expected = [min(added(c, g) for g in given if g != c) for c in candidates]
        assert score(np.array(candidates), np.array(given)) == pytest.approx(expected)


@forms
@both
def test_chi2_is_the_normal_deviate_of_pearson_s_test(form, classes):
    X, y = codes(classes)
    tests = [stats.chi2_contingency(pd.crosstab(column, y), correction=False) for column in X.T]
    statistic, df, p = np.array([(test.statistic, test.dof, test.pvalue) for test in tests]).T
    found = scorer("chi2", form(X), y, LEVELS)(EVERY)
    assert df * (1 - 2 / (9 * df) + found * np.sqrt(2 / (9 * df))) ** 3 == pytest.approx(statistic)
    assert stats.norm.sf(found) == pytest.approx(p, abs=0.02)


def test_chi2_puts_a_constant_column_last():
    X, y = codes(2)
    X[:, 0] = 1
    assert scorer("chi2", X, y, LEVELS)(EVERY).argmin() == 0


@forms
@both
def test_reverse_error(form, classes):
    X, y = codes(classes)

    def misses(values):
        return np.sum(values != stats.mode(values).mode)

    gains = [misses(x) - sum(misses(x[y == c]) for c in range(classes)) for x in X.T]
    assert max(gains) > 0
    found = scorer("reverse_error", form(X), y, LEVELS)(EVERY)
    assert found == pytest.approx(np.divide(gains, len(y)))


@forms
def test_document_frequency_counts_rows_and_takes_level_zero_as_present(form):
    X = np.array([[0, 5, -1, 0, 0], [0, 1, np.nan, 0, 1], [0, 2, 0, 3, np.nan]])
    found = scorer("document_frequency", form(X), np.array([0, 1, 0]), [0, 0, 0, 0, 2])(EVERY)
    assert found.tolist() == [0, 3, 1, 1, 2]


@both
@pytest.mark.parametrize("coded", [False, True])
def test_cv_accuracy_is_what_a_feature_adds_to_refitted_models(classes, coded):
    X, y = codes(classes) if coded else quantities(classes, width=5)
    reference = CategoricalNB() if coded else GaussianNB(var_smoothing=0)
    options = {"smoothing": 1, "variance_smoothing": 0}
    score = scorer("cv_accuracy", X.astype(float), y, LEVELS if coded else None, **options)

    def accuracy(subset):
        if not subset:
            return sum(np.sum(y[b] == stats.mode(y[a]).mode) for a, b in folds(len(y))) / len(y)
        return np.mean(cross_val_predict(reference, X[:, sorted(subset)], y, cv=folds(len(y))) == y)

    for given in ([], [0, 3]):
        expected = [accuracy({*given, c}) - accuracy({*given} - {c}) for c in range(5)]
        assert np.any(expected)
        assert score(EVERY, np.array(given, dtype=int)) == pytest.approx(expected)


def test_on_a_tall_table_a_greedy_search_fits_each_fold_once_to_a_sample(monkeypatch):
    fits, fit = [], NaiveBayes.fit
    monkeypatch.setattr(wrapper, "BLOCK", 30_000)
    monkeypatch.setattr(NaiveBayes, "fit", lambda *given: fits.append(len(given[2])) or fit(*given))
    score = scorer("cv_accuracy", *quantities(2, rows=5000))
    *_, chosen = STRATEGIES["forward"].search(score, 6, 3)
    assert sorted(chosen) == [0, 1, 2]
    assert fits == pytest.approx([1500] * 4, abs=60)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("width", [8, 40])
def test_elimination_one_at_a_time_ranks_as_scikit_learn_does(monkeypatch, classes, width):
    monkeypatch.setattr(elimination, "DROPPED", 0)
    X, y = quantities(classes, rows=25, width=width)
    target = np.eye(classes)[y] if classes else y
    oracle = RFE(Ridge(alpha=2.5), n_features_to_select=1).fit(X, target).ranking_
    assert list(oracle) != sorted(oracle)
    assert list(scorer("recursive_elimination", X, y)(np.arange(width))) == list(width - oracle)

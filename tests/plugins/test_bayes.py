"""Each Naive Bayes variant against scikit-learn, SciPy or counts by hand."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse as sp
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from plugins.builtin import MODELS, codes, estimator, quantities

both = pytest.mark.parametrize("classes", [2, 3])


def risks(name, X, y, new=None, temperature=1.0, **params):
    fitted = estimator(name, temperature=temperature, **params).fit(X, y)
    return fitted.predict_proba(X if new is None else new)


def assert_like(reference, X, y, found):
    expected = reference.fit(X, y).predict_proba(X)
    assert expected.std(axis=0).max() > 0.05
    assert found == pytest.approx(expected, abs=1e-7)


@both
@pytest.mark.parametrize("smoothing", [0, 0.3])
def test_gaussian(classes, smoothing):
    X, y = quantities(classes)
    found = risks("gaussian_nb", X, y, smoothing=smoothing)
    assert_like(GaussianNB(var_smoothing=smoothing), X, y, found)


@both
def test_shared_variance_pools_the_classes(classes):
    X, y = quantities(classes)
    means = np.array([X[y == label].mean(axis=0) for label in range(classes)])
    densities = norm.logpdf(X[:, None], means, (X - means[y]).std(axis=0)).sum(axis=2)
    expected = softmax(np.log(np.bincount(y)) + densities, axis=1)
    assert risks("shared_gaussian_nb", X, y, smoothing=0) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("name", ["gaussian_nb", "shared_gaussian_nb"])
def test_units_offsets_and_constant_columns_change_nothing(name):
    X, y = quantities(3)
    awkward = np.column_stack([X * [1e9, 1e-9, 1, 1, 1, 1] + [0, 0, 1e6, 0, 0, 0], [0.1] * len(y)])
    expected = risks(name, X, y, smoothing=0.1)
    assert risks(name, awkward, y, smoothing=0.1) == pytest.approx(expected, abs=1e-7)


@both
def test_categorical(classes):
    X, y = codes(classes)
    assert_like(CategoricalNB(alpha=0.5), X, y, risks("categorical_nb", X, y, smoothing=0.5))


def test_a_level_that_training_never_showed_is_skipped():
    X, y = codes(3)
    new = np.column_stack([np.full(len(y), 7), X[:, 1:]])
    assert_like(CategoricalNB(), X[:, 1:], y, risks("categorical_nb", X, y, new, smoothing=1))


@both
def test_mixed_multiplies_densities_and_shares_and_skips_missing_cells(classes):
    levels = [2, 0, 4, 0, 2]
    X, y = codes(classes)
    rng = np.random.default_rng(1)
    X = X + rng.normal(size=X.shape) * np.equal(levels, 0)
    X[rng.random(X.shape) < 0.2] = np.nan
    logs = np.log(np.tile(np.bincount(y), (len(y), 1)))
    for (row, column), value in np.ndenumerate(X):
        for label in range(classes if np.isfinite(value) else 0):
            seen = X[(y == label) & np.isfinite(X[:, column]), column]
            if levels[column]:
                chance = (np.sum(seen == value) + 2) / (len(seen) + 2 * levels[column])
            else:
                chance = np.exp(-(((value - seen.mean()) / seen.std()) ** 2) / 2) / seen.std()
            logs[row, label] += np.log(chance)
    found = risks("mixed_nb", X, y, levels=levels, smoothing=2, variance_smoothing=0)
    assert found == pytest.approx(softmax(logs, axis=1), abs=1e-7)


@both
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("bernoulli_nb", BernoulliNB),
        ("multinomial_nb", MultinomialNB),
        ("complement_nb", ComplementNB),
    ],
)
def test_models_of_counts(classes, form, name, reference):
    X, y = codes(classes)
    found = risks(name, form(X.astype(float)), y, smoothing=0.4, threshold=0)
    assert_like(reference(alpha=0.4), X, y, found)


def test_the_bernoulli_threshold_is_a_share_of_each_column_s_range():
    X, y = quantities(2)
    pixels = 255 * (X - X.min(axis=0)) / np.ptp(X, axis=0)
    found = risks("bernoulli_nb", X, y, smoothing=1, threshold=0.4)
    assert_like(BernoulliNB(binarize=0.4 * 255), pixels, y, found)


# Class 0 has 3 rows and class 1 has 5. The columns are on in 1 and 2 of 3, and in 4 and 1 of 5.
SWITCHES = np.array([[1, 1], [0, 1], [0, 0], [1, 0], [1, 0], [1, 0], [1, 1], [0, 0]])
LABELS = np.array([0, 0, 0, 1, 1, 1, 1, 1])
ON_AND_OFF = (3 * 1 / 3 * 1 / 3, 5 * 4 / 5 * 4 / 5)


@pytest.mark.parametrize(
    ("name", "params", "odds"),
    [
        ("categorical_nb", {}, ON_AND_OFF),
        ("mixed_nb", {"levels": [2, 2], "variance_smoothing": 0}, ON_AND_OFF),
        ("bernoulli_nb", {"threshold": 0.5}, ON_AND_OFF),
        ("multinomial_nb", {}, (3 * 1 / 3, 5 * 4 / 5)),
        ("pairwise_nb", {"count": 1}, (0, 3)),
    ],
)
def test_zero_smoothing_gives_the_plain_counts(name, params, odds):
    [found] = risks(name, SWITCHES, LABELS, np.array([[1, 0]]), smoothing=0, **params)
    assert found == pytest.approx(np.divide(odds, sum(odds)))


def test_a_row_that_is_impossible_in_every_class_still_gets_probabilities():
    X, y = np.array([[0, 0], [1, 1]]), np.array([0, 1])
    [found] = risks("categorical_nb", X, y, np.array([[0, 1]]), smoothing=0)
    assert found == pytest.approx([0.5, 0.5])


def joined(X, pairs):
    singles = np.delete(X, np.ravel(pairs), axis=1)
    joint = [np.unique(X[:, pair], axis=0, return_inverse=True)[1] for pair in pairs]
    return np.column_stack([*joint, singles])


def test_named_pairs_become_one_feature():
    X, y = codes(2)
    params = {"levels": X.max(axis=0) + 1, "smoothing": 1, "count": 1, "pairs": "x0+x3, x4+x1"}
    found = risks("pairwise_nb", X, y, **params)
    assert_like(CategoricalNB(), joined(X, [[0, 3], [4, 1]]), y, found)


@pytest.mark.parametrize("count", [1, 2])
def test_picked_pairs_are_those_that_share_most_within_the_classes(count):
    X, y = codes(3)

    def shared(pair):
        return sum(np.mean(y == c) * mutual_info_score(*X[y == c][:, pair].T) for c in range(3))

    picked = []
    for pair in sorted(map(list, combinations(range(5), 2)), key=shared, reverse=True):
        if len(picked) < count and not np.isin(pair, picked).any():
            picked.append(pair)
    found = risks("pairwise_nb", X, y, smoothing=1, count=count)
    assert_like(CategoricalNB(), joined(X, picked), y, found)


def test_a_pair_solves_exclusive_or():
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    y = X[:, 1] ^ X[:, 3]
    assert (risks("pairwise_nb", X, y, smoothing=1, count=1).argmax(axis=1) == y).all()


@pytest.mark.parametrize("name", ["gaussian_nb", "shared_gaussian_nb", "categorical_nb"])
def test_ten_copies_of_a_feature_at_temperature_ten_are_one_copy(name):
    X, y = codes(2)
    one = X[:, :1] if name == "categorical_nb" else X[:, :1].astype(float)
    ten = np.tile(one, 10)
    assert risks(name, ten, y, smoothing=0.1).max(axis=1).min() > 0.99
    assert 10 in MODELS[name].path.values
    tempered = risks(name, ten, y, smoothing=0.1, temperature=10)
    assert tempered == pytest.approx(risks(name, one, y, smoothing=0.1))


@both
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("shared_gaussian_nb", np.asarray),
        ("multinomial_nb", np.asarray),
        ("complement_nb", sp.csr_array),
        ("bernoulli_nb", sp.csr_array),
    ],
)
def test_a_weight_is_what_one_unit_adds_to_the_log_odds(classes, name, form):
    X, y = codes(classes)
    fitted = estimator(name, smoothing=0.5, threshold=0, temperature=3).fit(form(1.0 * X), y)
    logs = np.log(fitted.predict_proba(form(np.eye(6)[:, 1:])))  # nothing, then each column alone
    added = np.diff(logs[1:] - logs[0], axis=1).T
    assert np.abs(added).max() > 0.05
    assert np.diff(fitted.coef_, axis=0) == pytest.approx(added)


@pytest.mark.parametrize("name", ["gaussian_nb", "categorical_nb", "bernoulli_nb"])
def test_a_model_that_is_no_straight_line_has_no_weights(name):
    X, y = codes(2)
    X = X if name == "categorical_nb" else 1.0 * X
    fitted = estimator(name, smoothing=0.5, threshold=0.5, temperature=1).fit(X, y)
    assert not hasattr(fitted, "coef_")

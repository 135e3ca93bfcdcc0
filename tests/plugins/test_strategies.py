"""Each strategy against a plain loop."""

from functools import cache

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from plugins.builtin import STRATEGIES, folds, quantities, scorer


def subsets(name, score, n_features, max_size):
    """Smallest first."""
    found = STRATEGIES[name].search(score, n_features, max_size)
    return sorted((set(map(int, subset)) for subset in found), key=len)


def fixed(scores):
    return lambda candidates, given=(): np.asarray(scores, dtype=float)[candidates]


def test_all_takes_every_feature_without_scores():
    assert subsets("all", None, 4, 4) == [{0, 1, 2, 3}]


@pytest.mark.parametrize("max_size", [1, 7, 40])
def test_top_k_is_a_stable_sort(max_size):
    scores = np.random.default_rng(0).choice([-np.inf, -1, 0, 2, 3], 40)
    order = sorted(range(40), key=lambda feature: -scores[feature])
    expected = [set(order[: size + 1]) for size in range(max_size)]
    assert subsets("top_k", fixed(scores), 40, max_size) == expected


@pytest.mark.parametrize("classes", [2, 3])
def test_greedy_naive_bayes_equals_refitting_every_subset(classes):
    X, y = quantities(classes, rows=80)
    everything = frozenset(range(6))

    @cache
    def correct(subset):
        chosen = X[:, sorted(subset)]
        fits = [(GaussianNB(var_smoothing=0).fit(chosen[a], y[a]), b) for a, b in folds(len(y))]
        return sum(np.sum(fitted.predict(chosen[b]) == y[b]) for fitted, b in fits)

    growing, shrinking = [frozenset()], [everything]
    for _ in range(6):
        growing.append(
            max((growing[-1] | {f} for f in sorted(everything - growing[-1])), key=correct)
        )
    for _ in range(5):
        shrinking.append(max((shrinking[-1] - {f} for f in sorted(shrinking[-1])), key=correct))

    score = scorer("cv_accuracy", X, y, variance_smoothing=0)
    assert subsets("forward", score, 6, 6) == growing[1:]
    assert subsets("backward", score, 6, 6) == shrinking[::-1]
    assert subsets("top_k", score, 6, 6) != growing[1:]


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_a_greedy_strategy_passes_over_a_copy_that_top_k_takes(name):
    X = np.random.default_rng(0).integers(2, size=(300, 4))
    y = 2 * X[:, 0] + (X[:, 2] & X[:, 3])
    X[:, 1] = X[:, 0]
    score = scorer("mutual_information", X, y, [2] * 4)
    assert subsets("top_k", score, 4, 2)[-1] == {0, 1}
    assert len(subsets(name, score, 4, 2)[-1] & {0, 1}) == 1


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_on_wide_data_a_greedy_strategy_screens_once_and_keeps_the_best(name):
    scores, asked = np.random.default_rng(0).permutation(5000), []

    def score(candidates, given=()):
        asked.append(len(candidates))
        return fixed(scores)(candidates)

    assert subsets(name, score, 5000, 3)[-1] == set(np.argsort(scores)[-3:])
    assert asked[0] == 5000
    assert max(asked[1:]) < 200

from collections import Counter

import numpy as np
import pytest

from automl_core.analysis.permute import p_value, run_permutation, shuffled_labels
from plugins.builtin import METRICS
from search.engine import dataset, plan_for, run
from search.fits import LINEAR, signal

DATA = dataset(*signal(shift=3))
GROUPS = np.random.default_rng(0).permutation(np.repeat(np.arange(12), [2, 3, 7] * 4))


def permutations(numbers):
    plan = plan_for(DATA, **LINEAR)
    return [run_permutation(plan, DATA, number) for number in numbers]


def test_shuffled_labels_score_at_chance_and_real_ones_beat_them_all():
    scores = [permutation.score for permutation in permutations(range(9))]
    observed = run(DATA, **LINEAR)[0].estimates["error"].value
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)
    assert len(set(scores)) > 1
    assert p_value(observed, scores, METRICS["error"]) == 0.1


def test_a_shuffle_depends_on_its_number_alone():
    assert permutations([2]) == permutations([1, 2])[1:]


@pytest.mark.parametrize(("metric", "expected"), [("error", 3 / 6), ("auc", 5 / 6)])
def test_the_p_value_counts_ties_and_the_run_itself(metric, expected):
    assert p_value(0.3, [0.2, 0.1 + 0.2, 0.4, 0.5, 0.6], METRICS[metric]) == pytest.approx(expected)


def _sets_of_labels(y):
    return Counter(tuple(sorted(y[group == GROUPS])) for group in range(12))


def _shuffled(y):
    return shuffled_labels(dataset(np.zeros((len(y), 1)), y, GROUPS), np.random.default_rng(1)).y


def test_groups_with_one_label_exchange_it():
    shuffled = _shuffled(GROUPS % 2)
    assert (shuffled != GROUPS % 2).any()
    labels = [set(shuffled[group == GROUPS]) for group in range(12)]
    assert (labels.count({0}), labels.count({1})) == (6, 6)


def test_mixed_groups_exchange_their_sets_of_labels():
    y = np.random.default_rng(2).integers(3, size=len(GROUPS))
    shuffled = _shuffled(y)
    assert _sets_of_labels(shuffled) == _sets_of_labels(y)
    assert (np.bincount(GROUPS, shuffled) != np.bincount(GROUPS, y)).any()

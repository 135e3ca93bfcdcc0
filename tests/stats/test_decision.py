from functools import partial

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

from automl_core.core.rows import RowInfo
from plugins.builtin import METRICS
from stats.held_out import noisy, scoring_for

SCORES = {
    "balanced_accuracy": balanced_accuracy_score,
    "macro_f1": partial(f1_score, average="macro"),
}


def decided(metric, actual, output):
    task = scoring_for(tuple("abcd"[: output.shape[1]])).task
    return task.decide(RowInfo(actual), output, METRICS[metric].per_class)


@pytest.mark.parametrize("metric", SCORES)
@pytest.mark.parametrize("seed", range(2))
def test_the_threshold_is_the_best_of_all(metric, seed):
    actual = (np.arange(80) % 5 == 0).astype(int)
    risks = (noisy(actual, 2, seed=seed)[0, :, 1] ** 3).round(2)
    output = np.column_stack([1 - risks, risks])
    decision = decided(metric, actual, output)
    best = max(SCORES[metric](actual, risks > cut) for cut in np.unique(risks)[:-1])
    assert SCORES[metric](actual, decision.answer(output)[0]) == pytest.approx(best)
    assert (decision.answer(output)[0] == (risks > decision.threshold(1))).all()
    assert decision.threshold(0) == pytest.approx(1 - decision.threshold(1))


def test_weights_lift_the_rare_ones_of_three_classes():
    actual = np.minimum(np.arange(200) % 10, 2)
    output = noisy(actual, 3, 0.5)[0] * np.bincount(actual)
    decision = decided("balanced_accuracy", actual, output)
    weighted, plain = (
        balanced_accuracy_score(actual, own)
        for own in (decision.answer(output)[0], output.argmax(axis=1))
    )
    assert weighted > plain + 0.2
    assert decision.threshold(1) is None


def test_other_metrics_take_the_likeliest_class():
    actual = np.arange(10) % 2
    assert decided("error", actual, noisy(actual, 2)[0]).multipliers is None


@pytest.mark.parametrize("metric", SCORES)
@pytest.mark.parametrize("classes", [2, 3])
def test_predictions_no_better_than_guessing_get_equal_weights(metric, classes):
    actual = np.minimum(np.arange(15) % 5, classes - 1)
    shares = np.tile(np.bincount(actual) / len(actual), (len(actual), 1))
    assert decided(metric, actual, shares).multipliers.tolist() == [1] * classes

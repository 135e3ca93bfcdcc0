import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from plugins.builtin import METRICS
from stats.held_out import ends, noisy, predictions_of

auc = METRICS["auc"].estimate
ROWS = np.arange(60)
ACTUAL = (ROWS % 3 == 0).astype(int)


def test_only_rows_of_one_fold_are_paired_and_ties_count_half():
    outputs, folds = noisy(ACTUAL, 2, repeats=2).round(1), ROWS % 7
    wins = [
        (1 + np.sign(risks[i] - risks[j])) / 2
        for risks in outputs[:, :, 1]
        for i in ROWS[ACTUAL == 1]
        for j in ROWS[ACTUAL == 0]
        if folds[i] == folds[j]
    ]
    assert 0.5 in wins
    assert auc(predictions_of(ACTUAL, outputs, folds)).value == pytest.approx(np.mean(wins))


def test_offsets_between_the_folds_models_are_not_mistaken_for_skill():
    folds = ROWS % 7
    risks = (np.bincount(folds, ACTUAL) / np.bincount(folds))[folds]
    assert roc_auc_score(ACTUAL, risks) > 0.52
    assert (
        auc(predictions_of(ACTUAL, np.column_stack([1 - risks, risks])[None], folds)).value == 0.5
    )


def test_leave_one_out_pairs_all_the_rows():
    outputs = noisy(ACTUAL, 2)
    expected = roc_auc_score(ACTUAL, outputs[0, :, 1])
    assert auc(predictions_of(ACTUAL, outputs, ROWS)).value == pytest.approx(expected)


def test_each_end_lies_z_of_its_own_standard_errors_away():
    found = auc(predictions_of(ACTUAL, noisy(ACTUAL, 2), confidence=0.9))
    for end in ends(found):
        q1, q2 = end / (2 - end), 2 * end**2 / (1 + end)  # Hanley and McNeil's
        variance = (end * (1 - end) + 29 * (q1 + q2 - 2 * end**2)) / (20 * 40)
        assert abs(found.value - end) / np.sqrt(variance) == pytest.approx(norm.ppf(0.95))


def test_on_independent_rows_the_interval_covers_the_true_area():
    draws = [auc(predictions_of(ACTUAL, noisy(ACTUAL, 2, seed=seed))) for seed in range(300)]
    truth = norm.cdf(1)  # the classes' log odds lie 2 apart, each with variance 2
    assert 0.93 < np.mean([found.low <= truth <= found.high for found in draws]) < 0.995


def test_copies_in_a_group_add_nothing_but_a_site_s_rows_count():
    actual = np.tile(ACTUAL, 8)
    outputs, rows = noisy(actual, 2), np.repeat(np.arange(len(actual)), 3)
    alone = auc(predictions_of(actual, outputs))
    copied = auc(predictions_of(actual[rows], outputs[:, rows], groups=rows))
    assert ends(copied) == pytest.approx(ends(alone), abs=0.002)
    sites = auc(predictions_of(actual, outputs, groups=np.arange(len(actual)) // 120))
    assert 0.65 < sites.low < alone.low

import numpy as np
import pytest
from scipy import stats

from automl_core import AutoMLError
from automl_core.stats.compare import compare
from plugins.builtin import METRICS
from stats.held_out import ends, folds_of, noisy, scoring_for

ROWS = np.arange(200)
ACTUAL, FOLDS = ROWS % 2, ROWS % 5


def leaderboard(outputs, metric="error", folds=FOLDS):
    procedures = {name: folds_of(ACTUAL, own, folds) for name, own in outputs.items()}
    return compare(procedures, METRICS[metric], scoring_for(("a", "b")))


def test_a_difference_takes_nadeau_and_bengio_s_interval():
    poor, good = noisy(ACTUAL, 2, 3, repeats=2), noisy(ACTUAL, 2, 0.5, repeats=2, seed=1)
    wrong = (poor.argmax(axis=2) != ACTUAL) * 1.0 - (good.argmax(axis=2) != ACTUAL)
    gaps = np.ravel([wrong[:, fold == FOLDS].mean(axis=1) for fold in range(5)])
    expected = stats.t.interval(0.95, 9, gaps.mean(), gaps.std(ddof=1) * np.sqrt(1 / 10 + 1 / 4))
    best, other = leaderboard({"poor": poor, "good": good})
    assert (best.model, best.tied, ends(best.difference)) == ("good", True, (0, 0))
    assert ends(other.difference) == pytest.approx(expected)
    assert not other.tied


@pytest.mark.parametrize("metric", ["error", "auc", "brier", "balanced_accuracy"])
@pytest.mark.parametrize("folds", [FOLDS, ROWS, 0 * ROWS], ids=["folds", "loo", "holdout"])
def test_equals_are_tied_and_a_worse_one_is_not(metric, folds):
    noises = {"worse": 9, "one": 0.6, "other": 0.6}
    outputs = {name: noisy(ACTUAL, 2, noises[name], seed=at) for at, name in enumerate(noises)}
    found = leaderboard(outputs, metric, folds)
    assert [ranking.tied for ranking in found] == [True, True, False]
    assert found[-1].model == "worse"


def test_folds_that_lack_a_class_are_passed_over():
    folds = np.where(ROWS < 40, 5 + ACTUAL, FOLDS)
    outputs = {"one": noisy(ACTUAL, 2), "other": noisy(ACTUAL, 2, seed=1)}
    low, high = ends(leaderboard(outputs, "auc", folds)[1].difference)
    assert -1 < low < high < 1


@pytest.mark.parametrize(
    ("actual", "folds"), [(ACTUAL, ROWS // 40), (1 - ACTUAL, FOLDS), (ACTUAL[:50], FOLDS[:50])]
)
def test_other_folds_or_rows_are_refused(actual, folds):
    procedures = {
        "one": folds_of(ACTUAL, noisy(ACTUAL, 2), FOLDS),
        "other": folds_of(actual, noisy(actual, 2), folds),
    }
    with pytest.raises(AutoMLError, match="not scored on the same folds"):
        compare(procedures, METRICS["error"], scoring_for(("a", "b")))


def test_a_few_folds_that_agree_by_luck_prove_no_difference():
    one_miss_in_each_fold = np.eye(2)[ACTUAL ^ (ROWS < 5)][None]
    _, other = leaderboard({"right": np.eye(2)[ACTUAL][None], "other": one_miss_in_each_fold})
    assert other.tied  # five discordant rows: McNemar's exact p is 0.0625


def test_blocks_that_cannot_see_a_difference_do_not_prove_it():
    actual = np.r_[np.zeros(10, dtype=int), 1, 1]  # only the first two blocks hold both classes
    risks = {"right": actual, "other": np.where(np.arange(12) == 5, 1, actual / 2)}
    procedures = {
        name: folds_of(actual, np.column_stack([1 - risk, risk])[None], 0 * actual)
        for name, risk in risks.items()
    }
    _, other = compare(procedures, METRICS["auc"], scoring_for(("a", "b")))
    assert other.difference.value == pytest.approx(-0.1)
    assert other.tied


def test_two_folds_do_not_hide_a_difference_that_many_rows_show():
    rows = np.arange(20_000)
    actual, folds = rows % 2, rows // 10_000
    wrong = {"better": rows % 100 < 21, "worse": rows % 100 < 25 + 2 * folds}
    procedures = {n: folds_of(actual, np.eye(2)[actual ^ w][None], folds) for n, w in wrong.items()}
    _, other = compare(procedures, METRICS["error"], scoring_for(("a", "b")))
    assert not other.tied
    assert 0.03 < other.difference.low < 0.05 < other.difference.high < 0.07


@pytest.mark.parametrize("seed", range(5))
def test_a_difference_stays_within_what_the_metric_can_be(seed):
    actual, folds = ROWS[:16] % 2, ROWS[:16] // 8
    procedures = {n: folds_of(actual, noisy(actual, 2, 3, seed=seed + n), folds) for n in (0, 9)}
    _, other = compare(procedures, METRICS["auc"], scoring_for(("a", "b")))
    assert -1 < other.difference.low <= other.difference.value <= other.difference.high < 1

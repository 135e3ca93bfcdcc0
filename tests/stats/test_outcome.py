import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from automl_core.core.trials import Choice, SearchResult
from automl_core.stats.intervals import wilson
from automl_core.stats.outcome import summarise
from stats.held_out import ends, estimate_all, folds_of, labels, noisy, predictions_of, scoring_for

ROWS = np.arange(100)
ACTUAL = (ROWS % 5 == 0).astype(int)


def outcome_of(actual, outputs, order=1, **settings):
    results = [
        SearchResult(fold.repeat, fold.fold, 75, (), Choice((), (), (), None, fold), None, (), 0.0)
        for fold in folds_of(actual, outputs, ROWS % 4)
    ]
    return summarise(results[::order], scoring_for(labels(outputs), **settings), ())


def missing(events):
    """Right in every row, but for this many of the 20 events."""
    return np.eye(2)[ACTUAL * (5 * events <= ROWS)][None]


@pytest.mark.parametrize(
    ("events", "metric", "verdict"),
    [
        (2, None, "beats_baseline"),
        (14, None, "not_shown"),  # 14% beats the majority's 20%, but its interval does not
        (20, None, "not_shown"),
        (2, "balanced_accuracy", "beats_baseline"),
        (20, "balanced_accuracy", "not_shown"),
    ],
)
def test_the_verdict_needs_the_whole_interval_to_beat_the_baseline(events, metric, verdict):
    outcome = outcome_of(ACTUAL, missing(events), metric=metric)
    assert (outcome.metric, outcome.verdict) == (metric or "error", verdict)


@pytest.mark.parametrize(("noise", "verdict"), [(5, "beats_baseline"), (27, "not_shown")])
def test_a_regression_is_judged_against_the_mean(noise, verdict):
    outcome = outcome_of(ROWS * 1.0, noisy(ROWS, 0, noise))
    assert outcome.estimates["rmse"].value < outcome.baseline["rmse"]
    assert (outcome.metric, outcome.verdict, outcome.confusion) == ("rmse", verdict, ())


def test_good_ranking_with_useless_answers_gets_a_verdict_for_each():
    risks = 0.01 + 0.02 * ACTUAL
    outcome = outcome_of(ACTUAL, np.column_stack([1 - risks, risks])[None])
    assert outcome.verdicts == {"auc": "beats_baseline", "brier": "not_shown", "error": "not_shown"}
    assert [problem.code for problem in outcome.problems] == ["class_never_predicted"]


@pytest.mark.parametrize(
    ("events", "verdict"), [(2, "not_shown"), (4, "not_shown"), (5, "beats_baseline")]
)
def test_a_few_events_are_no_evidence_even_if_all_are_found(events, verdict):
    actual = (events > ROWS).astype(int)
    outcome = outcome_of(actual, np.eye(2)[actual][None], metric="auc")
    assert outcome.estimates["auc"].value == 1
    assert outcome.verdict == outcome.verdicts["brier"] == verdict
    assert ("few_events" in str(outcome.problems)) == (verdict == "not_shown")


def test_risks_are_judged_row_by_row_against_the_baseline_s():
    risks = 0.1 + 0.2 * ACTUAL
    outcome = outcome_of(ACTUAL, np.column_stack([1 - risks, risks])[None], metric="brier")
    assert outcome.estimates["brier"].high > outcome.baseline["brier"]
    assert outcome.verdicts["brier"] == outcome.verdict == "beats_baseline"


def test_the_confusion_matrix_is_averaged_over_repeats():
    outputs = noisy(ROWS % 3, 3, repeats=2)
    expected = np.mean([confusion_matrix(ROWS % 3, own.argmax(axis=1)) for own in outputs], axis=0)
    assert np.array_equal(outcome_of(ROWS % 3, outputs).confusion, expected)


def test_the_order_in_which_folds_finish_changes_nothing():
    outputs = noisy(ACTUAL, 2, repeats=2)
    assert outcome_of(ACTUAL, outputs, order=-1) == outcome_of(ACTUAL, outputs)


def test_a_test_file_takes_plain_wilson_at_the_run_s_confidence():
    found = estimate_all(predictions_of(ACTUAL, missing(7), confidence=0.8))
    assert ends(found["error"]) == pytest.approx(ends(wilson(7, 100, 0.8)))

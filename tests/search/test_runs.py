"""Whole runs, on tables too awkward to get past the reading of a file, and by each metric."""

import numpy as np
import pytest

from censored import outcomes
from plugins.builtin import METRICS, MODELS, SCORERS
from search.engine import QUICK_MODELS, dataset, failures, run
from search.fits import LINEAR, signal

CLASSES_ONLY = [name for name, m in METRICS.items() if m.selectable and "classification" in m.tasks]


def awkward(classes, censored=False):
    """With a constant, an empty and a gappy column, levels of one row, and a class of one row."""
    X, y = signal(45, 4, classes and classes - 1, shift=4)
    X[:, 1], X[:, 2], X[::3, 3] = 7, np.nan, np.nan
    if classes:
        y = y + 1
        y[0] = 0
    if censored:
        y = outcomes(np.arange(45) % 3 > 0, np.exp(-y).round(1))
    levels = {"colour": [f"once{i}" if i < 9 else "red" for i in range(45)], "void": [None] * 45}
    return dataset(X + 20, y if classes or censored else y - y.min(), categorical=levels)


def assert_sound(outcome, results):
    assert failures(results) == set()
    of_the_data = {"few_events", "short_follow_up", "class_never_predicted"}
    assert {problem.code for problem in outcome.problems} <= of_the_data
    for estimate in outcome.estimates.values():
        assert -np.inf < estimate.low <= estimate.value <= estimate.high < np.inf


@pytest.mark.parametrize("name", [name for name in QUICK_MODELS if name != "logistic"])
def test_each_model_copes_with_an_awkward_table(name):
    """These rows are too few for an unpenalised model of three classes."""
    tasks = MODELS[name].tasks
    data = awkward(3 if "classification" in tasks else 0, tasks == ("survival",))
    outcome, results = run(data, models=(name,), trials=2, outer="1x2")
    assert_sound(outcome, results)
    assert {ranking.model for ranking in outcome.leaderboard} == {name}


@pytest.mark.parametrize("name", SCORERS)
def test_each_scorer_copes_with_an_awkward_table(name):
    censored = SCORERS[name].tasks == ("survival",)
    data, model = (awkward(0, True), "l2_cox") if censored else (awkward(3), "mixed_nb")
    outcome, results = run(data, models=(model,), scorers=(name,), trials=8, outer="1x2")
    assert_sound(outcome, results)
    assert all(name in {trial.candidate.scorer for trial in r.trials} for r in results)


def test_a_class_that_training_lacks_gets_no_probability():
    _, results = run(awkward(3), **LINEAR)
    [fold] = [
        r.choice.held_out for r in results if r.choice.held_out and 0 in r.choice.held_out.actual
    ]
    assert (fold.probabilities[:, 0] == 0).all()
    assert np.mean(fold.predicted == fold.actual) > 0.8


def test_training_rows_of_one_class_predict_that_class():
    X, _ = signal(20)
    outcome, results = run(dataset(X, (np.arange(20) == 0).astype(int)), **LINEAR)
    assert_sound(outcome, results)
    [fold] = [
        r.choice.held_out for r in results if r.choice.held_out and 1 in r.choice.held_out.actual
    ]
    assert (fold.probabilities == [1, 0]).all()


def test_a_table_of_constants_does_not_beat_the_baseline():
    outcome, results = run(dataset(np.ones((30, 2)), np.arange(30) % 2), trials=8, outer="1x2")
    assert_sound(outcome, results)
    assert outcome.verdict == "not_shown"


@pytest.mark.parametrize(
    ("metric", "classes"),
    [(m, classes) for m in CLASSES_ONLY for classes in (2, 3) if (m, classes) != ("cost_saved", 3)]
    + [(m, 0) for m in ("rmse", "mae", "r2")],
)
def test_the_metric_picks_the_winner_and_gives_the_verdict(metric, classes):
    data = dataset(*signal(60, 3, classes, shift=4))
    model = "shared_gaussian_nb" if classes else "ridge"
    outcome, results = run(data, **LINEAR | {"models": (model,)}, metric=metric, outer="1x2")
    assert_sound(outcome, results)
    assert (outcome.metric, outcome.verdict) == (metric, "beats_baseline")
    for result in results:
        losses = [METRICS[metric].sign * trial.inner.value for trial in result.trials]
        assert losses[result.choice.trials[0].number] == pytest.approx(min(losses), abs=1e-6)
        assert {trial.metric for trial in result.trials} == {metric}
        assert (result.choice.threshold is not None) == (
            bool(METRICS[metric].per_class) and classes == 2
        )


def test_a_fold_whose_training_rows_have_no_term_is_searched():
    data = dataset(np.empty((12, 0)), np.arange(12) % 2, text={"note": ["a word", *[None] * 11]})
    outcome, results = run(data, trials=8)
    assert outcome.verdict == "not_shown"
    assert not failures(results)

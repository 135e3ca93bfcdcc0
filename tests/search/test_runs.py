"""Whole runs, on awkward tables and with each option."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score

from automl_core.core.arrays import outcomes
from automl_core.plugin import Model
from search.engine import (
    FIRST,
    LINEAR,
    QUICK_MODELS,
    built_ins,
    dataset,
    failures,
    run,
    search,
    signal,
    winner,
)
from stats.held_out import METRICS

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
    tasks = built_ins().models[name].tasks
    data = awkward(3 if "classification" in tasks else 0, tasks == ("survival",))
    outcome, results = run(data, models=(name,), trials=2, outer="1x2")
    assert_sound(outcome, results)
    assert {ranking.model for ranking in outcome.leaderboard} == {name}


@pytest.mark.parametrize("name", built_ins().scorers)
def test_each_scorer_copes_with_an_awkward_table(name):
    censored = built_ins().scorers[name].tasks == ("survival",)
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


@pytest.mark.parametrize(("outer", "rows"), [("2x3", 24), ("loo", 24), ("holdout:0.5", 12)])
def test_each_scheme_gives_an_estimate(outer, rows):
    data = dataset(*signal(24, 2, shift=8))
    outcome, results = run(data, models=("shared_gaussian_nb",), trials=1, outer=outer)
    assert_sound(outcome, results)
    assert (outcome.verdict, np.sum(outcome.confusion)) == ("beats_baseline", rows)
    assert outcome.estimates["auc"].value == 1


def test_no_outer_folds_give_a_model_and_no_estimate():
    outcome, [final] = run(dataset(*signal()), **LINEAR, outer="none")
    assert (outcome.estimates, outcome.verdict) == ({}, "not_shown")
    assert "x00" in final.choice.features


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


@pytest.mark.parametrize("positive", [0, 1])
def test_the_stored_threshold_is_the_one_that_decides(positive):
    X, _ = signal(300, 2, shift=0)
    y = (np.arange(300) % 10 == 0).astype(int)
    data = dataset(X + y[:, None], y)
    result = search(data, FIRST, **LINEAR, metric="balanced_accuracy", positive="ab"[positive])
    fold = result.choice.held_out
    assert (
        (fold.probabilities[:, positive] > result.choice.threshold) == (fold.predicted == positive)
    ).all()
    answers = (fold.predicted, fold.probabilities.argmax(axis=1))
    tuned, likeliest = (balanced_accuracy_score(fold.actual, answer) for answer in answers)
    assert tuned > likeliest


def test_simplest_takes_fewer_features_for_a_slightly_worse_score():
    X, y = signal(120, 6)
    X[:, 1:3] += 0.7 * y[:, None]
    best, simplest = (
        winner(search(dataset(X, y), **LINEAR, trials=12, inner=5, select=rule))
        for rule in ("best", "simplest")
    )
    assert 0 < simplest.size < best.size
    assert best.inner.value < simplest.inner.value < best.inner.high


def test_a_kept_column_is_in_every_subset():
    subsets = set()

    class Watched(DummyClassifier):
        def set_columns(self, columns):
            subsets.add(frozenset(columns.names))

    data = dataset(*signal(60, 8, shift=4), categorical={"Site": ["p", "q", "r"] * 20})
    plugins = [Model(name="watched", build=lambda params: Watched())]
    settings = {"models": ("watched",), "strategies": ("top_k", "forward"), "trials": 8}
    search(data, FIRST, plugins, **settings, keep=("site", "x05"), stored=False)
    assert len({len(subset) for subset in subsets}) > 1
    assert frozenset.intersection(*subsets) >= {"x05", "Site"}
    assert all("x00" in subset for subset in subsets)


def test_keeping_every_column_leaves_nothing_to_choose():
    result = search(dataset(*signal(columns=2)), **LINEAR, keep=("x00", "x01"), trials=6)
    assert (result.choice.features, failures([result])) == (("x00", "x01"), set())


def test_a_fixed_parameter_is_not_searched():
    fixed = {"gaussian_nb": {"smoothing": 0, "temperature": 2}}
    result = search(dataset(*signal()), models=("gaussian_nb",), params=fixed, trials=12)
    tried = [t.candidate.params for t in result.trials if t.candidate.model == "gaussian_nb"]
    assert len(tried) > 3
    assert all(params == fixed["gaussian_nb"] for params in tried)


def test_stop_words_are_never_features():
    y = np.arange(40) % 2
    notes = [("The good", "a bad")[label] for label in y]
    data = dataset(np.empty((40, 0)), y, text={"note": notes})
    result = search(data, models=("multinomial_nb",), strategies=("all",), stop_words=("THE", "a"))
    assert result.choice.features == ("note:bad", "note:good")


def test_a_search_on_a_sample_refits_on_every_row():
    X, y = signal(200, 1, classes=0)
    result = search(dataset(X, y), models=("baseline",), search_rows=20)
    assert result.choice.predictor.predict(dataset(X, y).table)[0] == pytest.approx(y.mean())
    assert winner(result).inner != winner(search(dataset(X, y), models=("baseline",))).inner


def test_the_search_tempers_ten_copies_of_a_feature():
    X, y = signal(300, 1, shift=1)

    def brier(copies, **fixed):
        settings = {"models": ("gaussian_nb",), "params": {"gaussian_nb": {"smoothing": 0} | fixed}}
        outcome, _ = run(dataset(np.tile(X, copies), y), strategies=("all",), **settings)
        return outcome.estimates["brier"].value

    assert brier(10) == pytest.approx(brier(1), abs=0.01)
    assert brier(10, temperature=1) > brier(10) + 0.04


def test_weights_are_in_the_units_of_the_columns():
    X, _ = signal(80, 2)
    X[:, 1] *= 1000
    size = np.arange(80) % 2
    y = 3 * X[:, 0] - 0.002 * X[:, 1] + 5 * size
    data = dataset(X, y, categorical={"size": np.array(["small", "big"])[size]})
    final = search(data, models=("ridge",), strategies=("all",)).choice
    weights = {term.case or term.feature: term.coefficients[0] for term in final.equation.terms}
    found = (weights["x00"], weights["x01"], weights["big"] - weights["small"])
    assert found == pytest.approx((3, -0.002, 5), rel=0.01)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "macro_f1"])
def test_leave_one_out_cannot_read_a_label_from_the_class_counts(metric):
    data = dataset(np.ones((16, 1)), np.repeat([0, 1], [10, 6]))
    outcome, _ = run(data, models=("baseline",), outer="loo", inner=5, metric=metric)
    assert outcome.estimates[metric].value <= 0.5


def test_a_fold_whose_training_rows_have_no_term_is_searched():
    data = dataset(np.empty((12, 0)), np.arange(12) % 2, text={"note": ["a word", *[None] * 11]})
    outcome, results = run(data, trials=8)
    assert outcome.verdict == "not_shown"
    assert not failures(results)

"""A plugin that fails costs its own trials, and says why."""

import sys
import warnings

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from automl_core import AutoMLError
from automl_core.core.settings import Settings
from automl_core.model.predictor import Predictor
from automl_core.plugin import FeatureScorer, Model, SearchStrategy
from automl_core.plugin.registry import Registry
from automl_core.search.plan import make_plan
from search.engine import built_ins, dataset, failures, plan_for, run, search, signal, winner

DATA = dataset(*signal(shift=4))
STORABLE = {"dump": lambda self: {}, "load": lambda self, document: None}


def model(**methods):
    return Model(name="bad", build=lambda params: type("Bad", (GaussianNB,), STORABLE | methods)())


def answering(row):
    return model(predict_proba=lambda self, X: np.tile(row, (len(X), 1)))


def scorer(score):
    return FeatureScorer(
        name="bad", prepare=lambda rows: lambda candidates, given: score(candidates)
    )


def strategy(*subsets):
    return SearchStrategy(name="bad", search=lambda score, n_features, max_size: subsets)


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        (model(fit=lambda self, X, y: 1 / 0), "ZeroDivisionError"),
        (model(fit=lambda self, X, y: sys.exit(0)), "SystemExit"),
        (scorer(lambda candidates: sys.exit(0)), "SystemExit"),
        (model(fit=lambda self, X, y: X.fill(0)), "read-only"),
        (answering([np.nan, 1]), "NaN"),
        (answering([0.7, 0.7]), "do not sum to 1"),
        (answering([-1, 2]), "negative"),
        (answering([1]), "shape"),
        (scorer(lambda candidates: 1 / 0), "ZeroDivisionError"),
        (scorer(lambda candidates: candidates * np.nan), "NaN"),
        (scorer(lambda candidates: [1.0]), "shape"),
        (strategy(), "must yield subsets"),
        (strategy([0, 0]), "must yield subsets"),
        (strategy([5]), "must yield subsets"),
        (strategy([-1]), "must yield subsets"),
    ],
)
def test_a_failed_trial_keeps_its_message_and_the_search_goes_on(plugin, cause):
    names = {"models": ("shared_gaussian_nb",), "scorers": ("f_test",), "strategies": ("top_k",)}
    kind = {"model": "models", "scorer": "scorers", "strategy": "strategies"}[plugin.kind]
    names[kind] += ("bad",)
    outcome, results = run(DATA, [plugin], **names, trials=8, outer="1x2")
    assert failures(results)
    assert all("bad" in failure and cause in failure for failure in failures(results))
    assert {winner(result).candidate.model for result in results} == {"shared_gaussian_nb"}
    assert outcome.verdict == "beats_baseline"
    [problem] = outcome.problems
    assert (problem.code, cause in problem.message) == ("failed_trials", True)


def test_a_run_in_which_every_trial_fails_fails_clearly():
    with pytest.raises(AutoMLError, match=r"Every trial failed.*bad.*NaN"):
        run(DATA, [answering([np.nan, 1])], models=("bad",))


def test_a_winner_that_fails_on_all_the_rows_is_named():
    fragile = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if len(y) < 60 else 1 / 0)
    with pytest.raises(AutoMLError, match=r"winning model \(bad\).*ZeroDivisionError"):
        search(DATA, plugins=[fragile], models=("bad",))


def test_a_plugin_s_warning_is_reported_once():
    def fit(self, X, y):
        warnings.warn("Did not converge.\nAdvice follows.", stacklevel=1)
        return GaussianNB.fit(self, X, y)

    outcome, _ = run(DATA, [model(fit=fit)], models=("bad",))
    assert [problem.message for problem in outcome.problems] == ["Did not converge."]


def test_a_model_that_cannot_be_stored_is_refused_before_any_search():
    unstorable = model(dump=lambda self: {"w": np.nan})
    with pytest.raises(AutoMLError, match=r"'bad' cannot be stored.*`dump` and `load`"):
        plan_for(DATA, [unstorable])
    assert "bad" in plan_for(DATA, [unstorable], stored=False).settings.models


def test_such_a_model_is_left_out_if_it_is_merely_installed():
    registry = Registry.load([model(dump=lambda self: {"w": np.nan})])
    registry.installed.add("bad")
    plan = make_plan(DATA, Settings(), registry)
    assert "bad" not in plan.settings.models
    assert [problem.code for problem in plan.problems] == ["broken_plugin"]


def test_a_model_that_cannot_be_stored_after_all_does_not_cost_the_estimate():
    late = model(dump=lambda self: {"w": np.nan if self.class_count_.sum() > 70 else 0})
    outcome, results = run(dataset(*signal(80, shift=4)), [late], models=("bad",))
    assert outcome.verdict == "beats_baseline"
    assert "could not be stored" in outcome.problems[0].message
    with pytest.raises(AutoMLError, match="could not be stored"):
        Predictor.load(results[-1].choice.document, built_ins())


@pytest.mark.parametrize("blend", [1, None])
def test_a_winner_that_fails_its_refit_gives_way_to_the_runner_up(blend):
    X, y = signal(shift=0)
    X[:, 0] *= 1 + 9 * y  # only a model of the classes' variances can see this
    fragile = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if len(y) < 60 else 1 / 0)
    result = search(dataset(X, y), plugins=[fragile], models=("bad", "l2_logistic"), blend=blend)
    assert min(result.trials, key=lambda trial: trial.inner.value).candidate.model == "bad"
    assert "bad" not in {t.candidate.model for t in result.choice.trials}
    assert "runner-up" in result.problems[0].message


def test_a_curve_that_fails_is_reported():
    fussy = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if X.shape[1] > 3 else 1 / 0)
    result = search(DATA, plugins=[fussy], models=("bad",), trials=1)
    assert "lack a curve of bad: ZeroDivisionError" in result.problems[0].message

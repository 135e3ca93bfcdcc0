"""A plugin that fails costs its own trials, and says why."""

import sys
import warnings

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from automl_core import AutoMLError, load_run
from automl_core.plugin import FeatureScorer, Model, SearchStrategy
from search.fits import failures, fit, signal, winners

X, Y = signal(shift=3)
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
    found = fit(X, Y, plugins=[plugin], **names, trials=8, outer="1x2")
    assert failures(found)
    assert all("bad" in failure and cause in failure for failure in failures(found))
    assert set(winners(found)["model"]) == {"shared_gaussian_nb"}
    assert found.verdict_ == "beats_baseline"
    [warning] = found.warnings_
    assert (warning["code"], cause in warning["message"]) == ("failed_trials", True)


def test_a_run_in_which_every_trial_fails_fails_clearly():
    with pytest.raises(AutoMLError, match=r"Every trial failed.*bad.*NaN"):
        fit(X, Y, plugins=[answering([np.nan, 1])], models="bad")


def test_a_winner_that_fails_on_all_the_rows_is_named():
    fragile = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if len(y) < 60 else 1 / 0)
    with pytest.raises(AutoMLError, match=r"winning model \(bad\).*ZeroDivisionError"):
        fit(X, Y, plugins=[fragile], models="bad", outer=None)


def test_a_plugin_s_warning_is_reported_once():
    def warning(self, X, y):
        warnings.warn("Did not converge.\nAdvice follows.", stacklevel=1)
        return GaussianNB.fit(self, X, y)

    found = fit(X, Y, plugins=[model(fit=warning)], models="bad")
    assert [each["message"] for each in found.warnings_] == ["Did not converge."]


def test_a_model_that_cannot_be_stored_is_refused_before_any_search(tmp_path):
    options = {"plugins": [model(dump=lambda self: {"w": np.nan})], "models": "bad", "outer": None}
    with pytest.raises(AutoMLError, match=r"'bad' cannot be stored.*`dump` and `load`"):
        fit(X, Y, **options, db=tmp_path / "automl.db")
    assert fit(X, Y, **options).model_["name"] == "bad"


def test_a_model_that_cannot_be_stored_after_all_does_not_cost_the_estimate(tmp_path):
    late = model(dump=lambda self: {"w": np.nan if self.class_count_.sum() > 70 else 0})
    found = fit(*signal(80, shift=3), plugins=[late], models="bad", db=tmp_path / "automl.db")
    assert found.verdict_ == "beats_baseline"
    assert "could not be stored" in found.warnings_[0]["message"]
    with pytest.raises(AutoMLError, match="could not be stored"):
        load_run(db=found.db, plugins=[late])


@pytest.mark.parametrize("blend", [1, None])
def test_a_winner_that_fails_its_refit_gives_way_to_the_runner_up(blend):
    X, y = signal(shift=0)
    X[:, 0] *= 1 + 9 * y  # only a model of the classes' variances can see this
    fragile = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if len(y) < 60 else 1 / 0)
    found = fit(X, y, plugins=[fragile], models=("bad", "l2_logistic"), blend=blend, outer=None)
    assert found.trials_.sort_values("inner_score")["model"].iloc[0] == "bad"
    assert "bad" not in {member["name"] for member in found.model_["members"]}
    assert "runner-up" in found.warnings_[0]["message"]


def test_a_curve_that_fails_is_reported(tmp_path):
    fussy = model(fit=lambda self, X, y: GaussianNB.fit(self, X, y) if X.shape[1] > 3 else 1 / 0)
    found = fit(
        X, Y, plugins=[fussy], models="bad", trials=1, outer=None, db=tmp_path / "automl.db"
    )
    assert "lack a curve of bad: ZeroDivisionError" in found.warnings_[0]["message"]

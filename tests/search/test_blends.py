"""The weighted blend, the simple model, and what is done to their outputs."""

import json
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from automl_core.model.predictor import Predictor
from automl_core.plugin import AutoMLError, Model
from automl_core.plugin.registry import Registry
from automl_core.search import inner
from automl_core.search.nested import run_search
from automl_core.search.outer import FINAL
from automl_core.search.trials import Search
from automl_core.tasks.calibration import Calibration
from search.engine import built_ins, dataset, plan_for, run, search, winner
from search.fits import signal

ALL = {"strategies": ("all",)}


class Doubling:
    """Predicts twice one column."""

    def __init__(self, column, params):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return 2 * X[:, self.column]

    def dump(self):
        return {}

    def load(self, document):
        pass


@pytest.mark.parametrize(("weights", "members"), [((1, 1), 2), ((2, 0), 1)])
def test_a_blend_is_a_mean_that_is_used_where_it_helps_and_survives_storage(weights, members):
    X, _ = signal(60, 2)
    data = dataset(X, X @ weights)
    plugins = [
        Model(name=name, build=partial(Doubling, at), tasks=("regression",), input="values")
        for at, name in enumerate(["left", "right"])
    ]
    result = search(data, plugins=plugins, models=("left", "right"), strategies=("all",), blend=3)
    document = json.loads(json.dumps(result.choice.document))
    assert len(result.choice.trials) == members
    assert Predictor.load(document, Registry.load(plugins)).predict(data.table)[0] == pytest.approx(
        data.y
    )


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_the_weights_are_those_that_fit_and_survive_storage(metric):
    X, _ = signal(60, 3)
    data = dataset(X, X @ (1.5, 0.5, 0))
    plugins = [
        Model(name=name, build=partial(Doubling, at), tasks=("regression",), input="values")
        for at, name in enumerate(["left", "right", "noise"])
    ]
    models = ("left", "right", "noise")
    result = search(data, plugins=plugins, models=models, blend=None, metric=metric, **ALL)
    assert [t.candidate.model for t in result.choice.trials[:2]] == ["left", "right"]
    assert result.choice.weights[:2] == pytest.approx((0.75, 0.25), abs=0.04)
    document = json.loads(json.dumps(result.choice.document))
    loaded = Predictor.load(document, Registry.load(plugins))
    assert loaded.predict(data.table)[0] == pytest.approx(data.y, abs=0.25)


@pytest.mark.parametrize(
    ("settings", "blend"),
    [({}, None), ({"models": ("l2_logistic",)}, 1), ({"select": "simplest"}, 1)],
)
def test_only_a_search_of_several_models_blends_by_default(settings, blend):
    assert plan_for(dataset(*signal()), blend=None, **settings).settings.blend == blend


def test_the_simple_model_has_few_features_and_its_own_estimate():
    X, y = signal(120, 12, shift=3)
    outcome, results = run(
        dataset(X, y), models=("l1_logistic", "l2_logistic_rbf"), blend=None, **ALL
    )
    assert all(result.simple.features == ("x00",) for result in results)
    simple, final = outcome.simple.estimates["error"].value, outcome.estimates["error"].value
    held_out = [result.simple.held_out for result in results[:-1]]
    assert simple == pytest.approx(
        np.mean(np.hstack([own.predicted != own.actual for own in held_out]))
    )
    assert outcome.simple.difference.value == pytest.approx(simple - final)
    assert results[-1].simple.predictor.needed == {"x00"}


def test_a_search_with_no_additive_model_has_no_simple_one():
    outcome, results = run(dataset(*signal()), models=("gaussian_nb",))
    assert outcome.simple is None
    assert {result.simple for result in results} == {None}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_equation_of_a_calibrated_model_gives_its_probabilities(classes):
    data = dataset(*signal(90, 3, classes))
    predictor = search(data, models=("l2_logistic",), metric="auc", **ALL).choice.predictor
    equation, X = predictor.linear, predictor.members[0].encoder.transform(data.table)
    found = predictor.task.from_scores(X @ equation.coefficients.T + equation.intercepts)
    assert predictor.decision.calibration.slope != pytest.approx(1)
    assert found == pytest.approx(predictor.predict(data.table)[1])


class Pairs(SVC):
    def predict_proba(self, X):
        return 0.1 + 0.7 * np.eye(3)[self.predict(X)]


@pytest.mark.parametrize(
    ("kind", "count"), [(partial(Pairs, kernel="linear"), 0), (LogisticRegression, 9)]
)
def test_only_coefficients_that_give_the_predictions_are_reported(kind, count):
    plugin = Model(name="theirs", build=lambda params: kind())
    result = search(
        dataset(*signal(60, 3, 3)), plugins=[plugin], models=("theirs",), stored=False, **ALL
    )
    assert winner(result).candidate.model == "theirs"
    assert len([*result.choice.equation.records()] if result.choice.equation else []) == count


@pytest.mark.parametrize(("shift", "positive"), [(0, True), (-5, False)])
def test_a_target_that_was_always_positive_stays_so(shift, positive):
    X, _ = signal(60, 1)
    final = search(dataset(X, np.exp(X[:, 0]) + shift), models=("ridge",), **ALL).choice
    loaded = Predictor.load(final.document, built_ins())
    assert (loaded.predict(dataset(X - 9, X[:, 0]).table)[0] > 0).all() == positive


def test_calibration_finds_the_slope_of_a_logistic_regression():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=4000)
    y = (rng.random(4000) < 1 / (1 + np.exp(1 - 2.5 * scores))).astype(int)
    found = Calibration.fit(y, 1 / (1 + np.exp(np.outer(scores, [1, -1]))))
    oracle = LogisticRegression(C=1e9).fit(scores[:, None], y)
    expected = (oracle.coef_.item(), oracle.intercept_.item())
    assert (found.slope, np.diff(found.offsets).item()) == pytest.approx(expected, rel=0.02)


def test_threads_change_no_result(monkeypatch):
    monkeypatch.setattr(inner, "THREADED_COST", 0)
    data = dataset(*signal())
    plan = plan_for(data, models=("l1_logistic", "l2_logistic_rbf"), trials=5, inner=3, blend=None)
    one, three = (run_search(plan, data, FINAL, threads=threads) for threads in (1, 3))
    assert (one.trials, one.choice.document) == (three.trials, three.choice.document)


LIMITED = {"models": ("ridge", "ridge_rbf"), "max_features": 4, "trials": 12}


def spread_signal():
    X, _ = signal(70, 12)
    return dataset(X, X[:, :8].sum(axis=1) + np.sin(3 * X[:, 8]))


@pytest.mark.parametrize("options", [{"blend": None}, {"blend": 3}, {"keep": ("x11",)}])
def test_max_features_bounds_all_the_members_together(options):
    for seed in range(3):
        result = search(spread_signal(), **LIMITED, seed=seed, **options)
        assert len(result.choice.features) == 4
        assert max(trial.size for trial in result.trials) == 4
        assert set(options.get("keep", ())) <= set(result.choice.features)


def test_members_that_each_keep_to_the_limit_can_pass_it_together(monkeypatch):
    monkeypatch.setattr(Search, "within_limit", lambda self, trials: True)
    results = (search(spread_signal(), **LIMITED, seed=seed, blend=None) for seed in range(30))
    assert any(len(result.choice.features) > 4 for result in results)


@pytest.mark.parametrize(
    ("options", "message"),
    [(ALL, "'all' cannot keep to"), ({"keep": ("x01", "x02")}, "2 columns are kept")],
)
def test_a_limit_that_cannot_be_kept_is_refused(options, message):
    with pytest.raises(AutoMLError, match=message):
        plan_for(spread_signal(), max_features=1, **options)


def test_a_limit_may_be_filled_by_kept_columns_or_never_reached():
    assert search(spread_signal(), max_features=1, keep=("x01",)).choice.features == ("x01",)
    assert len(search(spread_signal(), max_features=50, **ALL).choice.features) > 7

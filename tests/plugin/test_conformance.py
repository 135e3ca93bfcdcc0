"""Every built-in keeps the contracts, and each rule catches a plugin that breaks only it."""

import threading
import warnings
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.samplers import RandomSampler
from scipy.special import softmax
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import LinearSVC

import automl_core
from automl_core import AutoMLError, check_model
from automl_core.plugin import (
    FeatureScorer,
    Model,
    ParameterPath,
    Sampler,
    SearchStrategy,
    Transformer,
)
from plugins.builtin import METRICS, MODELS, SAMPLERS, SCORERS, SPLITTERS, STRATEGIES, TRANSFORMERS

KINDS = MODELS, TRANSFORMERS, SCORERS, STRATEGIES, SAMPLERS, METRICS, SPLITTERS
BUILT_IN = {f"{each.kind} {each.name}": each for kind in KINDS for each in kind.values()}
DRAWS = np.random.default_rng(0)
SMALL = {"n_estimators": 2, "max_iter": 2}
PATH = ParameterPath("sharpness", (0.1, 1.0))


def check(record):
    getattr(automl_core, f"check_{record.kind}")(record)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_passes(name):
    record = BUILT_IN[name]
    if isinstance(record, Model):
        record = replace(record, options={k: SMALL.get(k, v) for k, v in record.options.items()})
        if path := record.path:
            few = (2, 5) if path.name in ("rounds", "epochs") else path.values[:7:3]
            record = replace(record, path=ParameterPath(path.name, few))
    check(record)


class Centroids:
    """A sound model with every ability. The broken ones each replace a method."""

    def __init__(self, params):
        self.sharpness = params["sharpness"]

    def fit(self, X, y):
        self.means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)]).T
        return self

    def terms(self, X):
        return -self.sharpness * (X[:, :, None] - self.means) ** 2

    def predict_proba(self, X):
        return softmax(self.terms(X).sum(axis=1), axis=1)

    def predict_path(self, X, y, X_new, values):
        return [Centroids({"sharpness": v}).fit(X, y).predict_proba(X_new) for v in values]

    def contributions(self, X):
        return np.zeros(self.means.shape[1]), self.terms(X)

    def dump(self):
        return {"means": self.means.tolist()}

    def load(self, document):
        self.means = np.array(document["means"])


fit, predict = Centroids.fit, Centroids.predict_proba


def model(**methods):
    return Model(name="mine", build=type("Mine", (Centroids,), methods), path=PATH)


def survival(risks):
    """Column 0 of the checks' tables raises the hazard."""
    methods = {"fit": lambda *_: None, "dump": lambda _: {}, "load": lambda *_: None}
    methods["predict_risk"] = lambda self, X, times: risks(np.exp(X[:, :1]), times)
    return Model(name="mine", build=lambda _: type("Mine", (), methods)(), tasks=("survival",))


def signal(rows):
    return np.abs((rows.y - rows.y.mean()) @ rows.X)


def scorer(score=lambda rows, candidates, given: signal(rows)[candidates], **traits):
    def prepare(rows):
        return lambda candidates, given: score(rows, candidates, given)

    return FeatureScorer(name="mine", prepare=prepare, **traits)


def strategy(subsets=lambda n, k: [set(range(k))], **traits):
    return SearchStrategy(name="mine", search=lambda score, n, k: subsets(n, k), **traits)


def transformer(**methods):
    sound = {"transform": lambda self, X: X @ self.means, "__init__": lambda self, params: None}
    return Transformer(
        name="mine", build=type("Mine", (Centroids,), sound | methods), tasks=("classification",)
    )


@pytest.mark.parametrize(
    "record", [model(), transformer(), scorer(), strategy()], ids=lambda record: record.kind
)
def test_the_plugins_that_the_broken_ones_start_from_pass(record):
    check(record)


def test_a_sound_survival_model_passes():
    check(survival(lambda hazards, times: 1 - np.exp(-hazards * times)))


def rewriting(X, values):
    X[:] = values
    return X


def weighted(record):
    return replace(record, weighted=True)


def ignoring(self, X, y, sample_weight=None):
    return fit(self, X, y)


def shifting(self, X, y, sample_weight=None):
    return fit(self, X if sample_weight is None else X * sample_weight[:, None], y)


def path_ignoring(self, X, y, X_new, values, sample_weight=None):
    return Centroids.predict_path(self, X, y, X_new, values)


BROKEN = [
    ("weights", weighted(model())),
    ("weights", weighted(model(fit=ignoring))),
    ("weights", weighted(model(fit=shifting, predict_path=path_ignoring))),
    ("weights", weighted(transformer(fit=ignoring))),
    ("weights", weighted(scorer())),
    ("workers", replace(model(), default=threading.Lock())),
    ("runs", model(fit=lambda self, X, y: 1 / 0)),
    ("runs", model(fit=lambda self, X, y: fit(self, X + 0 * X[:, [1]], y))),
    ("runs", replace(model(), baseline=True, build=lambda params: ExtraTreesClassifier(2))),
    ("unchanged input", model(fit=lambda self, X, y: fit(self, rewriting(X, 2 * X), y))),
    ("read-only input", model(fit=lambda self, X, y: fit(self, rewriting(X, X), y))),
    ("shape", model(predict_proba=lambda self, X: predict(self, X)[:, 1])),
    ("valid predictions", model(predict_proba=lambda self, X: 2 * predict(self, X))),
    ("valid predictions", model(predict_proba=lambda self, X: np.nan * predict(self, X))),
    ("repeatable", model(fit=lambda self, X, y: fit(self, X + DRAWS.random(), y))),
    ("independent rows", model(predict_proba=lambda self, X: predict(self, X - X.mean(axis=0)))),
    ("class order", model(predict_proba=lambda self, X: predict(self, X)[:, ::-1])),
    ("valid predictions", survival(lambda hazards, times: np.exp(-hazards * times))),
    ("risks", survival(lambda hazards, times: 1 - np.exp(-times / hazards))),
    ("risks", survival(lambda hazards, times: 1 - np.exp(-hazards * np.sort(times)))),
    ("path", model(predict_path=lambda self, X, y, new, _: [predict(fit(self, X, y), new)] * 2)),
    ("path", model(predict_path=lambda self, X, y, new, values: [])),
    ("path", replace(model(), path=None, options={"sharpness": 1})),
    ("contributions", model(contributions=lambda self, X: (0, self.terms(X)))),
    ("contributions", model(contributions=lambda self, X: (self.means[0], self.terms(X)))),
    ("storage", model(dump=lambda self: {"means": self.means.round(1).tolist()})),
    ("storage", model(dump=lambda self: {"means": self.means})),
    ("runs", transformer(transform=lambda self, X: X[:, [1]])),
    ("unchanged input", transformer(transform=lambda self, X: rewriting(X, 2 * X))),
    ("shape", transformer(transform=lambda self, X: X[:, 0])),
    ("repeatable", transformer(transform=lambda self, X: X + DRAWS.random())),
    ("independent rows", transformer(transform=lambda self, X: X - X.mean(axis=0))),
    ("storage", transformer(dump=lambda self: {"means": self.means.round(1).tolist()})),
    ("runs", Sampler(name="mine", build=str)),
    ("repeatable", Sampler(name="mine", build=lambda seed: RandomSampler())),
    ("workers", scorer(default=threading.Lock())),
    ("runs", scorer(lambda rows, c, given: 1 / 0)),
    ("unchanged input", scorer(lambda rows, c, given: rewriting(rows.X, 0)[0, c])),
    ("read-only input", scorer(lambda rows, c, given: rewriting(rows.X, rows.X)[0, c])),
    ("shape", scorer(lambda rows, c, given: signal(rows)[c, None])),
    ("valid scores", scorer(lambda rows, c, given: (signal(rows) / rows.X.std(axis=0))[c])),
    ("repeatable", scorer(lambda rows, c, given: signal(rows)[c] + DRAWS.random())),
    ("independent candidates", scorer(lambda rows, c, given: signal(rows)[c] / len(c))),
    ("conditional", scorer(lambda rows, c, given: signal(rows)[c] - len(given))),
    ("higher is better", scorer(lambda rows, c, given: -signal(rows)[c])),
    ("absent class", scorer(lambda rows, c, given: signal(rows)[c] + rows.X[rows.y == 0].max())),
    ("workers", strategy(default=threading.Lock())),
    ("runs", strategy(lambda n, k: [[1 // (n - 1)]])),
    ("valid subsets", strategy(lambda n, k: [[0] * k])),
    ("valid subsets", strategy(lambda n, k: [range(1, k + 1)])),
    ("valid subsets", strategy(lambda n, k: [np.arange(n) < k])),
    ("sizes", strategy(lambda n, k: [])),
    ("sizes", strategy(lambda n, k: [range(n)])),
    ("sizes", strategy(lambda n, k: repeat([0]))),
    ("sizes", strategy(lambda n, k: [range(size + 1) for size in range(n)], scorer="none")),
    ("repeatable", strategy(lambda n, k: [[DRAWS.integers(n)]])),
]


@pytest.mark.parametrize(
    ("rule", "record"), BROKEN, ids=[f"{record.kind}-{rule}" for rule, record in BROKEN]
)
def test_a_broken_rule_is_named(rule, record):
    with pytest.raises(AutoMLError, match=f"The {record.kind} 'mine' breaks the rule '{rule}'"):
        check(record)


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (Model(name="mine", build=lambda params: LinearSVC()), "CalibratedClassifierCV"),
        (Model(name="mine", build=lambda params: DummyRegressor()), r'tasks=\("regression",\)'),
        (FeatureScorer(name="mine", prepare=signal), "must return a function"),
        (strategy(lambda n, k: np.arange(k)), "Yield whole subsets"),
        (scorer(lambda rows, c, given: np.stack([])), r"at test_conformance.py, line \d+\.$"),
    ],
)
def test_a_common_slip_gets_its_mend(record, advice):
    with pytest.raises(AutoMLError, match=advice):
        check(record)


@pytest.mark.parametrize("values", [IntDistribution(0, 9), CategoricalDistribution([1, 9, 2])])
def test_the_far_end_of_a_range_and_every_choice_are_tried(values):
    def build(params):
        return Centroids({"sharpness": 1 / (params["depth"] - 9)} | params)

    with pytest.raises(AutoMLError, match=r"depth=9.*ZeroDivisionError"):
        check(replace(model(), build=build, space={"depth": values}))


def test_a_target_that_validate_refuses_is_not_tried():
    def two_only(options, columns, classes):
        if len(classes) > 2:
            raise AutoMLError("Two classes only.")

    binary = model(fit=lambda self, X, y: fit(self, X, np.minimum(y, 1)))
    check(replace(binary, validate=two_only))
    with pytest.raises(AutoMLError, match="3 classes"):
        check(binary)


def test_warnings_that_the_awkward_tables_provoke_are_not_shown(recwarn):
    check(model(fit=lambda self, X, y: warnings.warn("Constant.", stacklevel=1) or fit(self, X, y)))
    assert not recwarn


def test_a_check_takes_a_record_of_its_own_kind():
    with pytest.raises(AutoMLError, match="takes a Model, not LinearSVC"):
        check_model(LinearSVC())

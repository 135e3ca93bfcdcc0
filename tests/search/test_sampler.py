"""Optuna does the search, and a stranger's model gets its share. Each test has a faulty twin."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import FloatDistribution

from automl_core.plugin import Model, ParameterPath
from automl_core.search import effort, sampler
from search.engine import dataset, plan_for, search, signal, winner

X, _ = signal(40, 2)


def truth(X):
    return 3 * X[:, 0] + 1.3 * np.sin(9 * X[:, 0])


DATA = dataset(X, truth(X))
ALL = {"strategies": ("all",), "stored": False}


class Bowl:
    """Right only at a = 0.85 and b = 0.2, far from the middle of its space."""

    def __init__(self, params):
        self.miss = 4 * np.hypot(params["a"] - 0.85, params["b"] - 0.2)

    def fit(self, X, y):
        return self

    def predict(self, X):
        return truth(X) + self.miss


UNIT = FloatDistribution(0, 1)
BOWL = Model(
    name="bowl", build=Bowl, space={"a": UNIT, "b": UNIT}, tasks=("regression",), input="values"
)


def late_misses():
    """How far the second half of the proposals falls from the best values, over a few seeds."""
    results = (
        search(DATA, plugins=[BOWL], models=("bowl",), trials=24, seed=s, **ALL) for s in range(3)
    )
    return np.median([trial.inner.value for result in results for trial in result.trials[13:]])


def test_the_sampler_closes_in_on_the_best_values():
    assert late_misses() < 1.1


@pytest.mark.parametrize(
    "told",
    [lambda tried: [(point, -loss) for point, loss in tried], lambda tried: []],
    ids=["to maximise", "nothing"],
)
def test_it_does_not_if_it_is_told(monkeypatch, told):
    suggest = sampler.Sampler.suggest

    def misled(own, offered, tried):
        return suggest(own, offered, told(tried))

    monkeypatch.setattr(sampler.Sampler, "suggest", misled)
    assert late_misses() > 1.3


def among_rivals(bowl=BOWL):
    return search(
        DATA, plugins=[bowl], models=("bowl", "ridge", "lasso"), trials=None, stored=False
    )


def test_a_model_with_a_poor_middle_is_tuned_until_it_wins():
    result = among_rivals()
    starts = {t.candidate.model: t.inner.value for t in result.trials if t.origin == "start"}
    assert starts["bowl"] == max(starts.values())
    assert winner(result).candidate.model == "bowl"
    assert winner(result).inner.value < 0.3 * starts["bowl"]


def test_it_loses_if_it_is_starved(monkeypatch):
    monkeypatch.setattr(effort, "OWED_EACH", 0)
    assert winner(among_rivals()).candidate.model != "bowl"


def test_declared_starts_are_tried_first_and_spare_the_long_tuning():
    started = replace(BOWL, starts=[{"a": 0.85, "b": 0.2}, {"a": 0.1}])
    result = among_rivals(started)
    own = [
        t.candidate.params
        for t in result.trials
        if t.origin == "start" and "a" in t.candidate.params
    ]
    assert own == [{"a": 0.85, "b": 0.2}, {"a": 0.1, "b": 0.5}]
    assert len(result.trials) < 15


def test_of_two_equal_models_the_cheaper_gets_more_trials():
    twins = [
        replace(BOWL, name=name, starts=[{}], cost=lambda shape, cost=cost: cost)
        for name, cost in (("dear", 50), ("cheap", 1))
    ]
    result = search(DATA, plugins=twins, models=("dear", "cheap"), trials=14, **ALL)
    counts = Counter(trial.candidate.model for trial in result.trials)
    assert counts["cheap"] > 3 * counts["dear"]


@pytest.mark.parametrize("classes", [0, 2])
def test_by_default_the_sampler_makes_half_of_the_trials(classes):
    result = search(dataset(*signal(50, 8, classes)), trials=None, blend=None, stored=False)
    origins = Counter(trial.origin for trial in result.trials)
    assert 2 * origins["sampler"] >= len(result.trials)
    assert origins["baseline"] == 1


def test_complexity_changes_no_trial():
    def trials(complexity):
        return among_rivals(replace(BOWL, starts=[{}], complexity=complexity)).trials

    assert trials(0) == trials(9)


def test_the_model_that_wins_is_tried_at_many_sizes():
    X, y = signal(60, 300, shift=3)
    result = search(dataset(X, y), models=("l2_logistic",), trials=12, stored=False)
    assert len({trial.k for trial in (own.candidate for own in result.trials)}) >= 6
    assert winner(result).size <= 5


class Drifting:
    """Along its path it gets most rows ever more right, and a few ever more wrong."""

    def __init__(self, params):
        self.step = params["step"]

    def fit(self, X, y):
        return self

    def predict(self, X):
        return truth(X) + np.where(X[:, 1] > 1.3, 0.5 * self.step, 1 / self.step)


@pytest.mark.parametrize(("metric", "best"), [("rmse", 2), ("mae", 3)])
def test_a_path_goes_on_while_the_chosen_metric_improves(metric, best):
    path = ParameterPath("step", (1, 2, 3, 4, 8, 16))
    drifting = Model(
        name="drifting", build=Drifting, path=path, tasks=("regression",), input="values"
    )
    data = dataset(X, truth(X))
    result = search(data, plugins=[drifting], models=("drifting",), metric=metric, trials=1, **ALL)
    assert winner(result).candidate.params["step"] == best


def test_a_dear_model_trains_on_a_sample_and_a_cheap_one_on_every_row():
    sizes = {"dear": set(), "cheap": set()}

    def watched(name, cost):
        kind = type(name, (Bowl,), {"fit": lambda self, X, y: sizes[name].add(len(y))})
        return replace(
            BOWL, name=name, build=kind, starts=[{}], cost=lambda shape: cost * shape.rows
        )

    wide, _ = signal(6000, 2)
    data, plugins = dataset(wide, truth(wide)), [watched("dear", 2), watched("cheap", 0.01)]
    search(data, plugins=plugins, models=tuple(sizes), trials=2, **ALL)
    assert 3000 in sizes["cheap"]
    assert sizes["dear"] == {60, 1800, 6000}  # the rehearsal, the inner folds and the refit
    assert plan_for(data, plugins, stored=False).settings.search_rows is None

"""Optuna runs the search, and a third party's model gets its share."""

from collections import Counter
from dataclasses import replace

import numpy as np
import optuna
import pytest
from optuna.distributions import FloatDistribution
from optuna.samplers import NSGAIISampler, QMCSampler, RandomSampler

from automl_core import AutoMLError
from automl_core.plugin import Model, ParameterPath, Sampler
from search.engine import dataset, plan_for, search, winner
from search.fits import signal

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


def late_misses(**settings):
    """How far the second half of the proposals falls from the best values, over a few seeds."""
    settings |= {"plugins": [BOWL], "models": ("bowl",), "trials": 24, **ALL}
    results = (search(DATA, seed=seed, **settings) for seed in range(3))
    return np.median([trial.inner.value for result in results for trial in result.trials[13:]])


def test_the_sampler_closes_in_on_the_best_values():
    assert late_misses() < 1.1


def test_a_random_sampler_does_not():
    assert late_misses(sampler="random") > 1.3


def test_nor_does_one_that_is_told_the_reverse_of_each_result(monkeypatch):
    tell = optuna.Study.tell

    def reverse(study, trial, value=None, state=None):
        return tell(study, trial, value and -value, state)

    monkeypatch.setattr(optuna.Study, "tell", reverse)
    assert late_misses() > 1.3


@pytest.mark.parametrize(("metric", "best"), [("brier", min), ("auc", max)])
def test_a_search_is_one_study_that_is_told_each_trial_s_score_and_lambda(metric, best):
    studies = []

    class Watched(RandomSampler):
        def after_trial(self, study, *_):
            studies.append(study)

    plugins = [Sampler(name="watched", build=Watched)]
    settings = {"models": ("l1_logistic", "gaussian_nb"), "trials": 8, "metric": metric}
    result = search(dataset(*signal(shift=1)), plugins=plugins, sampler="watched", **settings)
    [study] = set(studies)
    assert len(study.trials) == 8
    trials = [result.trials[number] for number in dict.fromkeys(result.study.asked)]
    told = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    assert [each.value for each in told] == [trial.inner.value for trial in trials]
    assert study.best_value == best(trial.inner.value for trial in trials)
    assert [each.params.get("l1_logistic.lambda") for each in told] == [
        trial.candidate.params.get("lambda") for trial in trials
    ]


@pytest.mark.parametrize("kind", [QMCSampler, NSGAIISampler])
def test_other_samplers_of_optuna_s_work(kind):
    plugins = [BOWL, Sampler(name="theirs", build=lambda seed: kind(seed=seed))]
    result = search(DATA, plugins=plugins, models=("bowl", "ridge"), sampler="theirs", trials=8)
    assert len(result.trials) > 6


def test_a_sampler_that_fails_is_named():
    with pytest.raises(AutoMLError, match=r"sampler 'theirs' failed.*not an Optuna sampler"):
        search(DATA, plugins=[Sampler(name="theirs", build=str)], sampler="theirs")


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


def test_it_stays_far_from_its_best_without_its_extra_trials(monkeypatch):
    tuned = winner(among_rivals()).inner.value
    monkeypatch.setattr("automl_core.search.study.EXTRA_EACH", 0)
    assert winner(among_rivals()).inner.value > 1.5 * tuned


def test_declared_starts_are_tried_first_and_spare_the_long_tuning():
    started = replace(BOWL, starts=[{"a": 0.85, "b": 0.2}, {"a": 0.1}])
    result = among_rivals(started)
    tried = [
        t.candidate.params
        for t in result.trials
        if t.origin == "start" and "a" in t.candidate.params
    ]
    assert tried == [{"a": 0.85, "b": 0.2}, {"a": 0.1, "b": 0.5}]
    assert len(result.trials) < 15


def test_a_larger_budget_goes_to_the_model_that_leads_whatever_it_costs():
    def trailing(params):
        return Bowl({**params, "a": params["a"] - 2})

    leader = replace(BOWL, starts=[{}], cost=lambda shape: 50)
    rivals = [replace(leader, name=n, build=trailing, cost=lambda shape: 1) for n in "abc"]
    result = search(DATA, plugins=[*rivals, leader], models=("bowl", *"abc"), trials=40, **ALL)
    counts = Counter(trial.candidate.model for trial in result.trials)
    assert counts["bowl"] > 2 * max(counts[name] for name in "abc")


def test_costly_models_get_fewer_trials_by_default():
    def trials(cost):
        model = replace(BOWL, starts=[{}], cost=lambda shape: cost)
        return plan_for(
            dataset(*signal(40, 40, 0)), [model], models=("bowl",), trials=None, **ALL
        ).settings.trials

    assert trials(1) > trials(1000) > 1


def test_complexity_changes_no_trial():
    def trials(complexity):
        return among_rivals(replace(BOWL, starts=[{}], complexity=complexity)).trials

    assert trials(0) == trials(9)


def test_the_model_that_wins_is_tried_at_many_sizes():
    X, y = signal(60, 300, shift=3)
    result = search(dataset(X, y), models=("l2_logistic",), trials=12, stored=False)
    assert len({trial.candidate.k for trial in result.trials}) >= 5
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
    assert sizes["dear"] == {60, 1800, 6000}  # the probe, the inner folds and the refit
    assert plan_for(data, plugins, stored=False).settings.search_rows is None

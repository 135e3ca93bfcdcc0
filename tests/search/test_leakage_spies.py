"""What plugins are shown, and what the estimate says of noise. Each test also meets a leak."""

from dataclasses import replace

import numpy as np
import pytest

from automl_core.plugin import FeatureScorer, Model, ParameterPath, Rows, SearchStrategy, calls
from automl_core.plugin.encoding import Encoder
from automl_core.plugin.rows import Split
from automl_core.search.nested import run_search
from automl_core.search.outer import OuterSplits
from search.engine import FIRST, dataset, plan_for, run
from search.fits import LINEAR, signal

ROWS = 90
COLUMNS = 30


class Spies:
    """Every cell holds its row's number. The scorer's nth preparation picks the nth column, so
    the name of a model's column says which rows chose it.
    """

    def __init__(self, groups):
        self.groups = groups
        cells = np.tile(np.arange(ROWS, dtype=float)[:, None], COLUMNS)
        self.data = dataset(cells, np.arange(ROWS) // 3 % 2, groups)
        self.arrays, self.preparations, self.wrapper_folds, self.predictions = [], [], [], []

    def watch(self, path=False, **settings):
        def build(params):
            return (PathSpy if path else Spy)(self)

        plugins = [
            Model(name="spy", build=build, input="values", path=ParameterPath("p", (2.0, 1.0))),
            FeatureScorer(name="peek", prepare=self._prepare, input="values"),
            SearchStrategy(name="best", search=_best_one, max_size=1),
        ]
        names = {"models": ("spy",), "scorers": ("peek",), "strategies": ("best",)}
        plan = plan_for(self.data, plugins, stored=False, inner=3, **names, **settings)
        result = run_search(plan, self.data, FIRST)
        assert not any(trial.failure for trial in result.trials)
        assert len(self.predictions) >= 4
        assert self.wrapper_folds
        self.held_out = result.choice.held_out.rows
        return self

    def leaks(self):
        learners = [*self.preparations, *(fitted for _, fitted, _ in self.predictions)]
        pairs = {
            "outer": [(rows, self.held_out) for rows in learners],
            "model": [(fitted, asked) for _, fitted, asked in self.predictions],
            "scorer": [(chose, asked) for chose, _, asked in self.predictions],
            "wrapper": self.wrapper_folds,
        }
        units = np.arange(ROWS) if self.groups is None else self.groups
        return {
            level
            for level, both in pairs.items()
            if any(set(units[learned]) & set(units[scored]) for learned, scored in both)
        }

    def _prepare(self, rows):
        seen, turn = _numbers(rows.X), len(self.preparations)
        self.arrays += [rows.X, rows.y]
        self.preparations.append(seen)
        self.wrapper_folds += [(seen[train], seen[test]) for train, test in rows.folds()]
        return lambda candidates, given=(): (candidates == turn).astype(float)


class Spy:
    def __init__(self, spies):
        self.spies = spies

    def set_columns(self, columns):
        self.column = int(columns.names[0][1:])

    def fit(self, X, y):
        self.spies.arrays += [X, y]
        self.fitted = _numbers(X)

    def predict_proba(self, X):
        self.spies.arrays.append(X)
        self.spies.predictions.append(
            (self.spies.preparations[self.column], self.fitted, _numbers(X))
        )
        return np.eye(2)[_numbers(X) // 3 % 2]


class PathSpy(Spy):
    def predict_path(self, X, y, X_new, values):
        self.fit(X, y)
        return [self.predict_proba(X_new) for _ in values]


def _numbers(X):
    return X[:, 0].astype(int)


def _best_one(score, n_features, max_size):
    yield [score(np.arange(n_features)).argmax()]


def triples():
    return np.arange(ROWS) // 3


@pytest.mark.parametrize("groups", [None, triples()], ids=["rows", "groups"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"path": True}, {"outer": "loo"}, {"outer": "holdout:0.3"}, {"search_rows": 40}],
    ids=str,
)
def test_plugins_never_learn_from_a_row_or_group_that_they_are_scored_on(groups, settings):
    assert Spies(groups).watch(**{"outer": "1x5"} | settings).leaks() == set()


def test_spies_catch_an_outer_fold_that_trains_on_every_row(monkeypatch):
    def everything(splits, fold):
        return Split(np.arange(ROWS), splits.held_out[fold])

    monkeypatch.setattr(OuterSplits, "__getitem__", everything)
    assert "outer" in Spies(None).watch().leaks()


def test_spies_catch_scores_that_are_shared_between_inner_folds(monkeypatch):
    honest, first = calls.feature_scores, {}

    def shared(scorer, *rest):
        return first.setdefault(scorer.name, honest(scorer, *rest))

    monkeypatch.setattr(calls, "feature_scores", shared)
    assert Spies(None).watch().leaks() == {"scorer"}


@pytest.mark.parametrize(
    ("fewest", "most", "level"),
    [(ROWS, ROWS, "outer"), (55, ROWS - 1, "model"), (0, 54, "wrapper")],
    ids=["outer", "inner", "wrapper"],
)
def test_spies_catch_any_one_loop_that_ignores_groups(monkeypatch, fewest, most, level):
    def careless(count, strata, groups, order):
        return Rows(count, strata, None if fewest <= count <= most else groups, order)

    monkeypatch.setattr("automl_core.search.space.Rows", careless)
    assert level in Spies(triples()).watch().leaks()


def _exposed(array):
    """Whether it can be written to, or is a view of something larger."""
    return array.flags.writeable or (array.base is not None and array.base.size > array.size)


@pytest.mark.parametrize("path", [False, True])
def test_plugins_get_read_only_arrays_with_nothing_behind_them(path):
    assert not any(map(_exposed, Spies(None).watch(path).arrays))


def test_spies_catch_a_view_of_more_rows(monkeypatch):
    transform = Encoder.transform

    def view(encoder, table):
        return np.vstack([transform(encoder, table)] * 2)[: len(table)]

    monkeypatch.setattr(Encoder, "transform", view)
    assert any(map(_exposed, Spies(None).watch().arrays))


def _errors_on_noise(prepare=lambda data: None):
    for seed in range(3):
        data = dataset(*signal(100, 1000, shift=0, seed=seed))
        prepare(data)
        settings = LINEAR | {"strategies": ("top_k",), "max_features": 20, "trials": 2}
        outcome, _ = run(data, **settings, outer="1x4", seed=seed, stored=False)
        yield outcome.estimates["error"].value, outcome.verdict


def test_noise_is_estimated_at_chance():
    errors, verdicts = zip(*_errors_on_noise(), strict=True)
    assert np.mean(errors) == pytest.approx(0.5, abs=0.07)
    assert set(verdicts) == {"not_shown"}


def test_noise_looks_predictable_if_features_are_scored_on_every_row(monkeypatch):
    honest = calls.feature_scores

    def leak(data):
        def on_every_row(scorer, rows, encoder):
            return honest(scorer, replace(rows, X=encoder.transform(data.table), y=data.y), encoder)

        monkeypatch.setattr(calls, "feature_scores", on_every_row)

    errors, verdicts = zip(*_errors_on_noise(leak), strict=True)
    assert np.mean(errors) < 0.3
    assert set(verdicts) == {"beats_baseline"}


def _predicted_rows_of_each_repeat():
    X, _ = signal(100)
    data = dataset(X, (np.arange(100) < 8).astype(int))
    outcome, results = run(data, models=("baseline",), outer="2x10")
    folds = [result.choice.held_out for result in results if result.choice.held_out]
    repeats = [np.concatenate([f.rows for f in folds if f.repeat == r]) for r in (1, 2)]
    return [sorted(rows) for rows in repeats], np.sum(outcome.confusion, axis=1).tolist()


def test_rare_events_give_one_prediction_for_each_row_in_each_repeat():
    assert _predicted_rows_of_each_repeat() == ([list(range(100))] * 2, [92, 8])


def test_counting_predictions_catches_events_that_were_copied_before_the_split(monkeypatch):
    split = OuterSplits.__getitem__

    def oversampled(plan, fold):
        return Split(*(np.concatenate([rows, rows[rows < 8]]) for rows in split(plan, fold)))

    monkeypatch.setattr(OuterSplits, "__getitem__", oversampled)
    rows, counts = _predicted_rows_of_each_repeat()
    assert (len(rows[0]), counts) == (108, [92, 8])

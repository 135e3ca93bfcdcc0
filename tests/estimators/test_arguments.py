"""The estimators' arguments, among them metrics and splitters of the user's own."""

import json
import re
import sqlite3
from contextlib import closing
from inspect import getdoc, isfunction, signature

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit, cross_validate

import automl_core
from automl_core import AutoClassifier, AutoMLError, AutoRegressor, check_metric, check_splitter
from automl_core.plugin import Metric, Model, Splitter, hookimpl
from search.fits import signal

X, Y = signal(classes=0)
RIDGE = {"models": "ridge", "strategies": "all", "trials": 1, "inner": 2, "outer": 3}
NUMBERED = np.arange(60.0)[:, None]


def spy(seen):
    """Notes the numbers of the rows that it is fitted to, and of those that it then predicts."""

    class Spy(DummyRegressor):
        def fit(self, X, y):
            self.rows = X[:, 0]
            return super().fit(X, y)

        def predict(self, X):
            if len(self.rows) < len(NUMBERED) and set(self.rows) != set(X[:, 0]):
                seen.append((self.rows, X[:, 0]))
            return super().predict(X)

    model = Model(name="spy", build=lambda params: Spy(), input="values", tasks=("regression",))
    return RIDGE | {"plugins": [model], "models": "spy"}


def test_help_gives_every_parameter_and_what_is_returned():
    public = [getattr(automl_core, name) for name in automl_core.__all__]
    public += [getattr(each, name) for each in public for name in dir(each) if name[0] != "_"]
    for each in public:
        if getattr(each, "__module__", "").startswith("automl_core.estimators"):
            given, doc = set(signature(each).parameters) - {"self"}, getdoc(each)
            lines = re.findall(r"(?m)^([\w*, ]+?)(?: : .*)?$", doc.partition("Parameters\n")[2])
            assert given <= set(re.findall(r"\w+", " ".join(lines))), each
            if isfunction(each) and signature(each).return_annotation not in (None, "None"):
                assert "Returns\n---" in doc, each


def test_a_function_is_estimated_under_its_name_with_a_bootstrap_interval():
    def absolute(actual, predicted):
        return np.abs(actual - predicted).mean()

    model = AutoRegressor(**RIDGE, metric=absolute).fit(X, Y)
    own, built_in = model.estimates_["absolute"], model.estimates_["mae"]
    assert own["value"] == pytest.approx(built_in["value"])
    assert own == pytest.approx(built_in, rel=0.15)
    assert model.baseline_["absolute"] == pytest.approx(model.baseline_["mae"])
    assert model.verdict_ == "beats_baseline"


def test_a_function_gets_the_user_s_labels_and_its_run_shows_without_it(automl):
    def cost(actual, predicted):
        return np.mean((actual != predicted) * np.where(actual == 10, 5, 1))

    labels = np.where(Y > 0, 10, 9)
    options = RIDGE | {"models": "l2_logistic"}
    model = AutoClassifier(**options, metric=cost, db="automl.db").fit(X, labels)
    assert model.baseline_["cost"] == pytest.approx(np.mean(labels == 9))
    assert json.loads(automl("show", 1, "--json").stdout)["estimate"] == model.estimates_["cost"]
    assert "cost" in automl("show", 1, "--full").stdout
    automl("report", 1)


def test_a_time_series_split_makes_every_loop_run_forward():
    seen = []
    AutoRegressor(**spy(seen) | {"outer": TimeSeriesSplit(3)}).fit(NUMBERED, Y)
    assert len(seen) > 8
    assert all(fitted.max() < scored.min() for fitted, scored in seen)


def test_a_stored_run_keeps_its_splits(tmp_path):
    splitter = TimeSeriesSplit(3, gap=2)
    AutoRegressor(**RIDGE | {"outer": splitter}, db=tmp_path / "a.db").fit(X, Y)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        for fold, (train, test) in enumerate(splitter.split(X), 1):
            query = "SELECT id, unused_rows FROM searches WHERE outer_fold = ?"
            [(search, ranges)] = database.execute(query, [fold])
            query = "SELECT data_row - 1 FROM held_out WHERE search_id = ?"
            held_out = [row for (row,) in database.execute(query, [search])]
            unused = {row - 1 for a, b in json.loads(ranges) for row in range(a, b + 1)}
            assert (set(range(60)) - unused - set(held_out), held_out) == (set(train), list(test))


@pytest.mark.parametrize(
    "outer", [ShuffleSplit(4, test_size=0.4, random_state=0), KFold(3).split(X)]
)
def test_overlapping_splits_and_plain_pairs_give_an_estimate(outer):
    model = clone(AutoRegressor(**RIDGE | {"outer": outer})).fit(X, Y)
    assert 0.3 < model.estimates_["rmse"]["value"] < 0.7


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_parts_a_group_is_refused():
    with pytest.raises(AutoMLError, match="one group on both sides"):
        AutoRegressor(**RIDGE | {"outer": KFold(3)}).fit(X, Y, np.arange(60) % 10)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_inner_folds_from_cross_validate(routing):
    seen, groups = [], np.arange(60) % 12
    model = AutoRegressor(**spy(seen) | {"outer": None})
    with config_context(enable_metadata_routing=routing):
        model = model.set_fit_request(groups=True) if routing else model
        given = {} if routing else {"groups": groups}
        cross_validate(model, NUMBERED, Y, cv=GroupKFold(2), params={"groups": groups}, **given)
    assert len(seen) >= 4
    assert not any(set(fitted % 12) & set(scored % 12) for fitted, scored in seen)


def blocks(rows, count, rng):
    for units in np.array_split(np.arange(rows.unit_count), count):
        held_out = np.isin(rows.units, units)
        yield np.flatnonzero(~held_out), np.flatnonzero(held_out)


BLOCKS = Splitter(name="blocks", split=blocks, size=4)
WORST = Metric(name="worst", score=lambda a, p: np.abs(a - p).max(), tasks=("regression",))


class Mine:
    @hookimpl(specname="automl_metrics")
    def measures(self):
        return [WORST]

    @hookimpl
    def automl_splitters(self):
        return [BLOCKS]


def test_a_plugin_s_splitter_serves_every_loop_and_its_metric_is_reported():
    seen = []
    options = spy(seen)
    plugins = (plugin for plugin in [*options["plugins"], Mine()])
    model = AutoRegressor(**options | {"plugins": plugins, "outer": "blocks:3"})
    for _ in range(2):  # a generator must outlast the first fit
        assert "worst" in model.fit(NUMBERED, Y).estimates_
    assert len(seen) > 8
    assert not any(((scored.min() < own) & (own < scored.max())).any() for own, scored in seen)


@pytest.mark.parametrize(
    ("check", "record", "rule"),
    [
        (check_metric, Metric(name="m", score=lambda a, p: np.mean(a == p)), "direction"),
        (check_metric, Metric(name="m", score=lambda a, p: np.nan), "defined"),
        (check_metric, Metric(name="m", score=lambda a, p: np.mean(a[:9] != p[:9])), "row order"),
        (check_splitter, Splitter(name="s", split=lambda *_: [([0, 1], [1])]), "valid splits"),
        (check_splitter, Splitter(name="s", split=lambda *_: [([0], [30])]), "valid splits"),
    ],
)
def test_the_checks_name_the_rule_that_is_broken(check, record, rule):
    with pytest.raises(AutoMLError, match=f"breaks the rule '{rule}'"):
        check(record)


def test_sound_records_pass_the_checks():
    assert (check_metric(WORST), check_splitter(BLOCKS)) == (None, None)

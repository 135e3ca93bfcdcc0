"""What is decided, and refused, before any work."""

from dataclasses import replace

import numpy as np
import pytest

from automl_core import AutoMLError
from automl_core.plugin import Model
from automl_core.search.outer import FINAL
from automl_core.search.plan import make_plan
from plugins.builtin import MODELS
from search.engine import built_ins, dataset, plan_for
from search.fits import LINEAR, signal

X, Y = signal()
TABLES = {
    "two": dataset(X, Y),
    "three": dataset(*signal(classes=3)),
    "number": dataset(*signal(classes=0)),
    "one negative": dataset(X, np.arange(60.0) - 1),
    "text": dataset(X, Y, text={"note": ["some words"] * len(Y)}),
    "one class": dataset(X, np.zeros_like(Y)),
    "no features": dataset(X[:, :0], Y),
    "few groups": dataset(X, Y, np.arange(len(Y)) % 3),
    "one large group": dataset(X, Y, np.minimum(np.arange(len(Y)) // 2, 3)),
}


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ("one class", {}, "only one class, 'a'"),
        ("no features", {}, "No feature is left"),
        ("few groups", {}, "Too few groups"),
        ("one large group", {"outer": "1x2"}, "leaves one group to train on"),
        ("two", {"keep": ("x0",)}, "no feature named 'x0'"),
    ],
)
def test_rows_that_cannot_be_searched_are_refused_with_the_reason(table, settings, message):
    with pytest.raises(AutoMLError, match=message):
        plan_for(TABLES[table], **settings)


@pytest.mark.parametrize("table", ["two", "three", "number", "text"])
def test_the_default_search_holds_only_what_suits_the_table(table):
    data = TABLES[table]
    space = plan_for(data).space
    assert {"baseline"} < set(space.models)
    for record in (*space.models.values(), *space.scorers.values()):
        assert data.task in record.tasks
        assert record.sparse or table != "text"
        assert record.input != "counts"


def test_folds_try_no_model_that_the_final_search_cannot():
    """Else one negative target, held out, would give a fold a log link and too good a score."""
    models = plan_for(TABLES["one negative"]).space.models
    assert ("lasso" in models, "l1_poisson" in models) == (True, False)
    with pytest.raises(AutoMLError, match="never negative"):
        plan_for(TABLES["one negative"], models=("ridge", "l1_poisson"))


def test_a_plugin_joins_the_default_search_unless_it_opts_out():
    plugins = [
        Model(name="always", build=print),
        Model(name="never", build=print, default=False),
        Model(name="on_large", build=print, default=lambda shape: shape.rows > 60),
        Model(name="on_small", build=print, default=lambda shape: shape.rows <= 60),
    ]
    searched = set(plan_for(TABLES["two"], plugins).settings.models)
    assert searched - set(MODELS) == {"always", "on_small"}


@pytest.mark.parametrize(
    ("outer", "sizes", "warned"),
    [
        ("2x3", [20] * 6, []),
        ("1x40", [2] * 30, ["fewer_folds"]),
        ("loo", [1] * 60, ["leave_one_out"]),
        ("holdout:0.25", [15], []),
        ("none", [], []),
    ],
)
def test_each_scheme_holds_out_its_rows(outer, sizes, warned):
    plan = plan_for(TABLES["two"], outer=outer)
    assert [len(plan.splits[fold][1]) for fold in plan.folds] == [*sizes, 0]
    assert plan.folds[-1] == FINAL
    assert [problem.code for problem in plan.problems] == warned


def test_a_time_limit_becomes_a_number_of_trials_that_repeats_the_run():
    data = TABLES["two"]
    short, long = (plan_for(data, **LINEAR, trials=50, time_limit=s) for s in (1e-9, 1e9))
    assert short.settings.trials < long.settings.trials == 50
    assert "Even that will take longer" in short.problems[-1].message
    assert "50 trials" in long.problems[-1].message
    assert make_plan(data, short.settings, built_ins()).settings == short.settings


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("-1", "+1"), ("2", "10"), ("no", "Yes"), ("-", "+"), ("ER-", "ER+"), ("False", "True")],
)
def test_the_positive_class_is_the_one_that_people_mean(negative, positive):
    data = replace(dataset(*signal()), classes=tuple(sorted([negative, positive])))
    assert plan_for(data).settings.positive == positive


def test_english_names_a_list_of_stop_words():
    assert "the" in plan_for(dataset(*signal()), stop_words=("english",)).settings.stop_words


def test_a_holdout_that_lacks_a_class_says_so():
    data = dataset(X, (np.arange(len(Y)) < 3).astype(int))
    [problem] = plan_for(data, outer="holdout:0.1").problems
    assert problem.message.startswith("No held-out row is of class 'b',")

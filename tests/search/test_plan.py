"""What is decided, and refused, before any work."""

from dataclasses import replace

import numpy as np
import pytest

from automl_core import AutoMLError
from automl_core.plugin import Model
from automl_core.search.outer import FINAL
from automl_core.search.plan import make_plan
from search.engine import LINEAR, built_ins, dataset, plan_for, signal

X, Y = signal()
TABLES = {
    "two": dataset(X, Y),
    "three": dataset(*signal(classes=3)),
    "number": dataset(*signal(classes=0)),
    "one negative": dataset(X, np.arange(60.0) - 1),
    "text": dataset(X, Y, text={"note": ["some words"] * len(Y)}),
    "tiny": dataset(*signal(rows=9)),
    "one class": dataset(X, np.zeros_like(Y)),
    "no features": dataset(X[:, :0], Y),
    "few groups": dataset(X, Y, np.arange(len(Y)) % 3),
    "one large group": dataset(X, Y, np.minimum(np.arange(len(Y)) // 2, 3)),
}


def fixing(model, **params):
    return {"models": (model,), "params": {model: params}}


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ("tiny", {}, "Too few rows"),
        ("one class", {}, "only one class, 'a'"),
        ("no features", {}, "No feature is left"),
        ("few groups", {}, "Too few groups"),
        ("one large group", {"outer": "1x2"}, "leaves one group to train on"),
        ("two", {"models": ("l2_logistc",)}, "Did you mean 'l2_logistic'"),
        ("two", {"models": ("f_test",)}, "no model 'f_test'"),
        ("two", {"models": ("ridge",)}, "it does regression, and this is classification"),
        ("two", {"models": ("multinomial_nb",)}, "negative values"),
        ("number", {"models": ("ridge", "poisson")}, "never negative"),
        ("one negative", {"models": ("poisson",)}, "never negative"),
        ("text", {"models": ("gaussian_nb",)}, "no text or sparse columns"),
        ("number", {"scorers": ("t_test",)}, "scorer 't_test' does not suit"),
        ("two", {"scorers": ("f_test",), "strategies": ("forward",)}, "a conditional scorer"),
        ("two", {"scorers": ("f_test",), "strategies": ("all",)}, "of no use to all"),
        ("two", {"metric": "rmse"}, "this is classification"),
        ("two", {"metric": "sensitivity"}, "useless model could win"),
        ("two", {"metric": "acu"}, "no metric 'acu'. Choose from: error, "),
        ("two", {"positive": "z"}, "no class 'z'"),
        ("three", {"positive": "a"}, "exactly two classes"),
        ("two", {"keep": ("x0",)}, "no feature named 'x0'"),
        ("text", {"keep": ("note",)}, "is a text column.*strategies='all'"),
        ("two", {"max_features": 2, "strategies": ("all",)}, "strategies='top_k'"),
        ("two", {"outer": "half"}, "not a scheme.*holdout:0.3, loo"),
        ("two", {"preprocess": ("pac",)}, "no transformer 'pac'"),
        ("text", {"preprocess": ("pca",)}, "no text or sparse columns"),
        ("two", {"sampler": "tep"}, "no sampler 'tep'"),
        ("two", {"trials": 0}, "trials: It must be"),
        ("two", {"inner": 1}, "inner: It must be"),
        ("two", {"seed": -1}, "random_state: It must be"),
        ("two", {"confidence": np.nan}, "confidence: It must"),
        ("two", {"time_limit": np.inf}, "time_limit: It must"),
        ("two", {"select": "simplest", "blend": 2}, "Ask for one of them"),
        ("two", {"outer": "holdout:0.001"}, "1 to hold out"),
        ("two", {"outer": "5000x10"}, "50,000 searches"),
        (
            "two",
            {**LINEAR, "params": {"ridge": {"lambda": 1}}},
            "not a model, transformer or scorer",
        ),
        ("two", fixing("l2_logistic", lamda=1), "Did you mean 'lambda'"),
        ("two", fixing("l2_logistic", **{"lambda": 0}), "must be a positive number"),
        ("two", fixing("gaussian_nb", smoothing="much"), "smoothing must be a"),
        ("two", fixing("pairwise_nb", pairs="x00+age"), "'age', which is not a feature"),
        ("two", fixing("pairwise_nb", pairs="x00+x01,x01+x02"), "'x01' twice"),
        ("two", fixing("l2_logistic_poly", degree=0), "degree must be a whole number from 1"),
        ("two", fixing("l2_logistic_poly", degree=2.5), "degree must be a whole number from 1"),
        ("two", fixing("l2_logistic_rbf", landmarks="all"), "landmarks must be a whole number"),
        ("two", fixing("gaussian_nb", smoothing=-1), "smoothing must be a number from 0"),
        ("two", fixing("network", epochs=0.5), "epochs must be a whole number"),
        ("two", fixing("network", dropout=1), "dropout must be a share from 0 and under 1"),
        ("two", fixing("extra_trees", max_features=3), "max_features must be a share"),
        ("two", fixing("pairwise_nb", count=True), "count must be a whole number"),
        ("two", {"preprocess": ("pca",), "params": {"pca": {"components": 0}}}, "components must"),
        ("two", fixing("pairwise_nb", pairs="x00"), "takes pairs such as"),
        ("two", {"scorers": ("t_test",), "params": {"t_test": {"reference": "z"}}}, "not a class"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(table, settings, message):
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


def test_a_model_that_only_some_folds_can_try_is_named():
    plan = plan_for(TABLES["one negative"], models=("ridge", "l1_poisson"))
    assert [each.message for each in plan.problems] == [
        "Only folds that train on no negative target try l1_poisson."
    ]
    assert "l1_poisson" in plan.space.linear


def test_a_plugin_joins_the_default_search_unless_it_opts_out():
    plugins = [
        Model(name="always", build=print),
        Model(name="never", build=print, default=False),
        Model(name="on_large", build=print, default=lambda shape: shape.rows > 60),
        Model(name="on_small", build=print, default=lambda shape: shape.rows <= 60),
    ]
    searched = set(plan_for(TABLES["two"], plugins).settings.models)
    assert searched - set(built_ins().models) == {"always", "on_small"}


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


def test_a_parameter_takes_one_value():
    with pytest.raises(AutoMLError, match="must be one number"):
        plan_for(dataset(*signal()), params={"l2_logistic_laplace": {"landmarks": [3]}})


def test_a_holdout_that_lacks_a_class_says_so():
    data = dataset(X, (np.arange(len(Y)) < 3).astype(int))
    [problem] = plan_for(data, outer="holdout:0.1").problems
    assert problem.message.startswith("No held-out row is of class 'b',")

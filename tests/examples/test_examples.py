"""Each example runs, in a quick setting, and finds what it says that it finds."""

import runpy
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from automl_core import AutoSurvival, check_model
from automl_core.plugin import ParameterPath
from example_scripts import EXAMPLES, example


def test_every_example_is_listed_and_tested():
    listed = "".join(page.read_text("utf-8") for page in EXAMPLES.parent.glob("docs/*.md"))
    tested = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    for file in EXAMPLES.glob("*.*"):
        assert f"examples/{file.name}" in listed
        assert file.stem in tested


def test_selection_before_cross_validation_finds_a_signal_in_noise():
    found = example("selection_bias", "compare")(rows=60, columns=1000, tables=2)
    assert found["error"]["before"] < 0.2
    assert found["error"]["inside"] > 0.4
    assert found["claims"].tolist() == [1, 0]


def test_the_curves_of_naive_bayes_and_logistic_regression_cross():
    curves = example("ng_jordan", "curves")(sizes=(40, 1000), repeats=3)
    bayes, logistic = curves["shared_gaussian_nb"], curves["l2_logistic"]
    assert bayes[40] < logistic[40]
    assert bayes[1000] > logistic[1000] + 0.03
    assert bayes[40] - bayes[1000] < (logistic[40] - logistic[1000]) / 2


def test_irrelevant_features_cost_l2_far_more_rows_than_l1():
    needed = example("irrelevant_features", "compare")(features=(10, 100), repeats=1)
    growth = needed.loc[100] / needed.loc[10]
    assert growth["l1_logistic"] < 4 < growth["l2_logistic"]


def test_training_error_falls_with_degree_and_test_error_turns():
    errors = example("polynomial_degree", "errors")(degrees=(1, 3, 10), repeats=7)
    assert errors["training"].is_monotonic_decreasing
    assert errors["test"].idxmin() == 3


def test_scorers_that_see_the_class_need_fewer_terms():
    errors = example("text_terms", "errors")(packages=("asyncio", "email"))
    few, many = errors.loc[10:50].mean(), errors.iloc[-1]
    assert max(few["mutual_information"], few["chi2"]) < few["document_frequency"]
    assert (many < few).all()


def test_the_survival_plugin_keeps_the_contract_and_finds_what_raises_the_hazard():
    [model] = example("survival_plugin", "automl_models")()
    check_model(model)
    table = pd.read_csv(EXAMPLES / "relapse.csv")
    search = AutoSurvival(plugins=[model], models=model.name, strategies="all", outer=2, trials=1)
    search.fit(table.iloc[:, :-2], table.iloc[:, -2:])
    assert search.verdict_ == "beats_baseline"
    assert search.simple_model_["name"] == "exponential"


def test_the_lightgbm_plugin_keeps_the_contract():
    pytest.importorskip("lightgbm")
    [model] = example("lightgbm_plugin", "automl_models")()
    check_model(replace(model, path=ParameterPath("rounds", (2, 5))))


def test_binary_pixels_are_enough_to_read_most_digits():
    errors = example("digits", "compare")(outer="holdout:0.4", inner=2, trials=2)["value"]
    assert errors["l2_logistic"] < errors["bernoulli_nb"] < 0.15


def test_the_cohorts_have_a_rare_outcome_that_is_commoner_later(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "cohorts.py"), run_name="__main__")
    first, later = (Path(name).read_text("utf-8") for name in ("cohort.csv", "later.csv"))
    assert 0.04 < first.count("stroke") / 2500 < 0.06 < later.count("stroke") / 1500

"""The conclusion that a reader should leave with, on the account that every surface lays out."""

import json

import numpy as np
import pytest

from account.cohorts import LOGISTIC, strokes
from automl_core.account.account import Account
from automl_core.account.comparison import comparable_runs, conclusion
from automl_core.account.failures import subgroup_failures
from automl_core.account.telling import account_of
from automl_core.core.outcome import Outcome, Subgroup
from automl_core.core.records import Estimate
from automl_core.store.database import open_database
from automl_core.store.evaluations import delete_evaluation
from automl_core.store.runs import find_run, rename_run
from automl_core.store.stored import open_run
from plugins.builtin import METRICS
from report.runs import search, table, write


def account():
    return account_of(open_run("automl.db", "last").summary)


@pytest.mark.parametrize(
    ("gap", "word"),
    [
        ((-0.23, -0.67, 0.16), "inconclusive"),
        ((-0.23, -0.40, -0.06), "clearly worse"),
        ((0.05, 0.01, 0.09), "clearly better"),
        ((-0.002, -0.012, 0.008), "about equal"),
    ],
)
def test_only_a_narrow_interval_around_zero_shows_two_models_alike(gap, word):
    assert conclusion(METRICS["auc"], Estimate(*gap), 0.84, 0.5) == word


def test_a_comparison_names_the_runs_and_the_marker_and_only_like_runs_are_offered(automl):
    columns = strokes(300, 0.5, 3)
    for flags in (["--drop", "marker"], [], ["--seed", 1]):
        search(automl, columns, *LOGISTIC, *flags)
    with open_database("automl.db").writing() as connection:
        rename_run(connection, 1, "clinical")
        assert [run.id for run in comparable_runs(connection, find_run(connection, 2))] == [1]
    assert json.loads(automl("runs", "--json").stdout)[-1]["name"] == "clinical"
    assert "clinical" in automl("runs").stdout
    assert "Run 1 (clinical)" in automl("show", 1).stdout
    said = " ".join(automl("compare", 2, 1).stdout.split())
    assert said.startswith("Run 2, with 'marker', is clearly better than clinical (run 1). Its err")


def test_a_site_that_fails_is_named_first_and_a_shared_file_does_not_name_it(automl):
    columns = strokes(800, 0.3, 2)
    columns["hospital"] = np.resize(["North", "South", "East", "West"], 800)
    flags = (*LOGISTIC, "--by", "hospital", "--drop", "hospital")
    search(automl, columns, *flags)
    assert account().favourable
    columns["marker"][::4] = np.random.default_rng(1).permutation(columns["marker"][::4])
    search(automl, columns, *flags)
    told = account()
    assert "worse where hospital is 'North': AUC 0." in told.conclusion
    assert not told.favourable
    assert "North" in "".join(automl("show", 2).stdout.splitlines()[:3])
    north = json.loads(automl("show", 2, "--json").stdout)["subgroups"][1]
    assert north["events"] == (columns["y"][::4] == "stroke").sum()

    shared = json.dumps(told.dump())
    assert "North" not in shared
    assert "hospital" not in shared
    loaded = Account.load(json.loads(shared))
    assert (loaded.cut_off, loaded.uses, loaded.headline) == (
        told.cut_off,
        told.uses,
        told.headline,
    )
    assert "worse at 1 of 4 sites" in loaded.caveats[0]


def test_a_site_whose_risks_are_off_is_named_and_a_shared_file_only_counts_it():
    def ratio(value):
        return {"observed_expected": Estimate(value, value / 1.2, value * 1.2)}

    ratios = {"North": 2, "South": 1, "East": 0.9}
    sites = [Subgroup("site", name, 200, ratio(value), {}) for name, value in ratios.items()]
    outcome = Outcome("error", ratio(1.1), {}, "not_shown", (), (), (), subgroups=tuple(sites))
    [failure] = subgroup_failures(outcome, METRICS, 0.95)
    figures = "with 2.00 times the events that it expected."
    assert failure.text == f"Its risks are too low where site is 'North', {figures}"
    assert failure.nameless == f"Its risks are too low at 1 of 3 sites or subgroups, {figures}"


def test_a_poor_evaluation_reaches_whoever_predicts_until_it_is_removed(automl):
    search(automl, table(rows=90), *LOGISTIC)
    write(table(rows=90, shift=-3, seed=1), "wrong.csv")
    automl("evaluate", 1, "wrong.csv", "--by", "y")
    assert "On wrong.csv: It did worse than estimated in ranking (AUC 0.0" in account().caveats[0]
    assert "wrong.csv" not in json.dumps(account().dump())
    with open_database("automl.db").writing() as connection:
        delete_evaluation(connection, 1, 1)
    assert account().favourable
    for view in ("evaluation_results", "subgroup_results", "subgroup_predictions"):
        assert automl("query", f"SELECT * FROM {view}", "--json").stdout.strip() == "[]"

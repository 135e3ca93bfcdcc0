"""The conclusion that a reader should leave with, on the account that every surface lays out."""

import json
from pathlib import Path

import numpy as np
import pytest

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
from report.runs import figures, search, section, table, write
from stats.held_out import METRICS

LOGISTIC = ("--model", "l2_logistic", "--strategy", "all", "--trials", 1)
RIDGE = ("--model", "ridge", "--strategy", "all", "--trials", 1)


def account(simple=False):
    return account_of(open_run("automl.db", "last").summary, simple)


def codes():
    return [failure.code for failure in account().failures]


def strokes(rows=900, share=0.05, effect=1.3, seed=0):
    rng = np.random.default_rng(seed)
    event = rng.random(rows) < share
    marker, age = rng.normal(size=(2, rows)).round(3)
    return {"marker": marker + effect * event, "age": age, "y": np.where(event, "stroke", "none")}


def test_a_rare_outcome_leads_with_ranking_in_the_account_and_in_sql(automl):
    search(automl, strokes(), *LOGISTIC)
    told = account()
    assert (told.headline.metric.name, told.headline.baseline) == ("auc", 0.5)
    assert told.verdict.startswith("The model beats the baseline at ranking")
    assert not told.favourable
    stored = json.loads(automl("query", "SELECT metric, verdict FROM runs", "--json").stdout)
    assert stored == [{"metric": "auc", "verdict": "beats_baseline"}]


def test_a_weak_signal_in_a_regression_is_shown_though_the_rmse_s_interval_hides_it(automl):
    x, noise = np.random.default_rng(0).normal(size=(2, 900)).round(3)
    search(automl, {"x": x, "y": 0.32 * x + noise}, *RIDGE)
    told = account()
    assert told.headline.estimate.high > told.headline.baseline
    assert told.favourable
    assert json.loads(automl("show", 1, "--json").stdout)["verdict"] == "beats_baseline"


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


@pytest.mark.parametrize(("growth", "expected"), [(0, []), (2, ["decay"])])
def test_a_steady_decay_is_not_headlined_as_what_to_expect(automl, growth, expected):
    x, noise = np.random.default_rng(0).normal(size=(2, 600)).round(3)
    day = np.arange(600) // 2
    columns = {"day": day, "x": x, "y": 9 * x + noise * np.exp(growth * day / 300)}
    search(automl, columns, *RIDGE, "--order-by", "day")
    assert codes() == expected
    assert ("expect this" in account().expectation) == account().favourable == (not expected)


def test_the_cut_off_comes_with_what_it_achieved_and_not_only_what_was_asked(automl):
    search(automl, strokes(), *LOGISTIC, "--threshold", "sensitivity:0.9")
    shown, cut_off = json.loads(automl("show", 1, "--json").stdout), account().cut_off
    assert cut_off.value == shown["model"]["threshold"] < 0.1
    assert [each.metric.name for each in cut_off.achieved] == [
        "sensitivity",
        "specificity",
        "ppv",
        "npv",
    ]
    assert (
        f"(sensitivity) {shown['estimates']['sensitivity']['value']:.1%}" in account().caveats[-1]
    )
    assert "aim at a sensitivity of 90%" in account().caveats[-1]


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


def test_a_test_file_stands_beside_its_own_baseline(automl):
    write(strokes(200, 0.06, 2, seed=1), "test.csv")
    search(automl, strokes(200, 0.4, 2), *LOGISTIC, "--test", "test.csv")
    [cohort] = json.loads(automl("show", 1, "--json").stdout)["evaluations"]
    assert f"Its baseline {cohort['baseline']['error']:.1%}" in " ".join(
        automl("show", 1).stdout.split()
    )
    assert "miscalibrated" in codes()


def test_a_class_that_is_never_the_answer_takes_the_green(automl):
    columns = table("ab", rows=150, shift=6)
    columns["y"][:9] = "c"
    search(automl, columns, *LOGISTIC)
    assert all(use.shown for use in account().uses)
    assert codes() == ["class_never_predicted"]


def test_a_cohort_that_ends_before_the_horizon_does_not_test_the_risks(automl):
    def cohort(seed, end):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=150).round(3)
        time = rng.exponential(np.exp(-1.5 * x)).round(4)
        return {"x": x, "y": np.minimum(time, end), "died": 1 * (time < end)}

    flags = ("--event", "died", "--horizon", 2, "--model", "l2_cox", "--strategy", "all")
    search(automl, cohort(0, 5), *flags)
    assert f"{cohort(0, 5)['died'].sum()} events; risk by y = 2" in account().subject
    write(cohort(1, 0.7), "short.csv")
    automl("evaluate", 1, "short.csv")
    assert codes() == ["short_follow_up"]
    automl("report", 1)
    assert 'id="verdict" class="not_shown"' in Path("run-1.html").read_text("utf-8")
    assert "calibration" in figures()
    assert "evaluation_1_calibration" not in figures()
    assert "Brier" not in section("results").partition("In a cohort")[2].partition("On short")[0]


def test_a_cost_rule_is_judged_by_its_cost_beside_flagging_everyone_and_no_one(automl):
    columns = strokes(400, 0.1, 2.5)
    search(automl, columns, *LOGISTIC, "--threshold", "cost:10")
    (_, alarms), (misses, _) = json.loads(automl("show", 1, "--json").stdout)["confusion"]
    told, share = account(), np.mean(columns["y"] == "stroke")
    assert (told.headline.metric.name, told.favourable) == ("cost", True)
    assert told.headline.estimate.value == pytest.approx((alarms + 10 * misses) / 400)
    rules = f"{1 - share:#.3g} for flagging everyone and {10 * share:#.3g} for flagging no one"
    assert rules in told.caveats[-1]
    automl("evaluate", 1, "data.csv")
    assert "cost of flagging no one" in automl("show", 1, "--full").stdout
    search(automl, strokes(400, 0.1, 0), *LOGISTIC, "--threshold", "cost:10")
    assert account().verdict == "The model is not shown to beat the baseline."


def test_the_test_of_two_prespecified_models_finds_a_marker_that_held_out_errors_miss(automl):
    columns = strokes(300, 0.3, 0.6)
    for flags in (["--drop", "marker"], [], ["--drop", "age"]):
        search(automl, columns, "--model", "logistic", *flags)
    found = json.loads(automl("compare", 1, 2, "--json").stdout)
    assert found["tied"]
    assert found["likelihood_ratio"]["p"] < 1e-4
    assert found["conclusion"].startswith("Adding marker improves the model (likelihood-ratio")
    assert automl("compare", 2, 3).stdout.startswith("Adding age is not shown to improve")
    assert json.loads(automl("compare", 1, 3, "--json").stdout)["likelihood_ratio"] is None


def test_concordance_is_the_predictor_s_own_though_most_risks_at_the_horizon_are_1(automl):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200).round(3)
    time = np.exp(-x + 0.03 * rng.normal(size=200)).round(5)
    columns = {"x": x, "y": np.minimum(time, 4), "died": 1 * (time < 4)}
    flags = ("--event", "died", "--horizon", 3, "--model", "l2_cox", "--strategy", "all")
    search(automl, columns, *flags, "--feature", "x")
    own = np.mean(np.subtract.outer(x, x)[np.less.outer(time, time) & (time < 4)[:, None]] > 0)
    assert account().headline.estimate.value == pytest.approx(own, abs=0.01)


def test_a_summary_with_a_long_name_and_large_numbers_keeps_to_the_terminal_s_width(automl):
    columns = table(())
    columns["y"] = np.exp(columns["y"] + 17).round()
    search(automl, columns, *RIDGE, "--metric", "poisson_deviance")
    assert max(map(len, automl("show", 1).stdout.splitlines())) <= 80

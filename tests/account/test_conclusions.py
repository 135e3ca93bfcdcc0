"""The conclusion that a reader of `show` and `predict` should leave with."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from account.cohorts import LOGISTIC, RIDGE, strokes
from report.runs import figures, search, section, table, write


def shown(automl):
    return json.loads(automl("show", "last", "--json").stdout)


def summary(automl):
    return " ".join(automl("show", "last").stdout.split())


def caveats(automl):
    return " ".join(automl("predict", "last", "data.csv").stderr.split())


def codes(automl):
    return [failure["code"] for failure in shown(automl)["failures"]]


def test_a_rare_outcome_leads_with_ranking_in_the_account_and_in_sql(automl):
    search(automl, strokes(), *LOGISTIC)
    told = shown(automl)
    assert (told["metric"], told["baseline"]["auc"]) == ("auc", 0.5)
    assert told["conclusion"].startswith("The model beats the baseline at ranking")
    assert not told["favourable"]
    stored = json.loads(automl("query", "SELECT metric, verdict FROM runs", "--json").stdout)
    assert stored == [{"metric": "auc", "verdict": "beats_baseline"}]


def test_a_weak_signal_in_a_regression_is_shown_though_the_rmse_s_interval_hides_it(automl):
    x, noise = np.random.default_rng(0).normal(size=(2, 900)).round(3)
    search(automl, {"x": x, "y": 0.32 * x + noise}, *RIDGE)
    told = shown(automl)
    assert told["estimate"]["high"] > told["baseline"]["rmse"]
    assert told["favourable"]
    assert told["verdict"] == "beats_baseline"


@pytest.mark.parametrize(("growth", "expected"), [(0, []), (2, ["decay"])])
def test_a_steady_decay_is_not_headlined_as_what_to_expect(automl, growth, expected):
    x, noise = np.random.default_rng(0).normal(size=(2, 600)).round(3)
    day = np.arange(600) // 2
    columns = {"day": day, "x": x, "y": 9 * x + noise * np.exp(growth * day / 300)}
    search(automl, columns, *RIDGE, "--order-by", "day")
    assert codes(automl) == expected
    assert ("expect this" in summary(automl)) == shown(automl)["favourable"] == (not expected)


def test_the_cut_off_comes_with_what_it_achieved_and_not_only_what_was_asked(automl):
    search(automl, strokes(), *LOGISTIC, "--threshold", "sensitivity:0.9")
    told, said = shown(automl), caveats(automl)
    assert told["cut_off"]["value"] == told["model"]["threshold"] < 0.1
    assert told["cut_off"]["message"] in said
    assert "aim at a sensitivity of 90%" in said
    assert f"(sensitivity) {told['estimates']['sensitivity']['value']:.1%}" in said
    rates = [
        told["estimates"][name]["value"] for name in ("sensitivity", "specificity", "ppv", "npv")
    ]
    assert re.search(".*".join(f"{rate:.1%}" for rate in rates), said)


def test_a_test_file_stands_beside_its_own_baseline(automl):
    write(strokes(200, 0.06, 2, seed=1), "test.csv")
    search(automl, strokes(200, 0.4, 2), *LOGISTIC, "--test", "test.csv")
    [cohort] = shown(automl)["evaluations"]
    assert f"Its baseline {cohort['baseline']['error']:.1%}" in summary(automl)
    assert "miscalibrated" in codes(automl)


def test_a_class_that_is_never_the_answer_takes_the_green(automl):
    columns = table("ab", rows=150, shift=6)
    columns["y"][:9] = "c"
    search(automl, columns, *LOGISTIC)
    assert set(shown(automl)["verdicts"].values()) == {"beats_baseline"}
    assert codes(automl) == ["class_never_predicted"]


def test_a_cohort_that_ends_before_the_horizon_does_not_test_the_risks(automl):
    def cohort(seed, end):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=150).round(3)
        time = rng.exponential(np.exp(-1.5 * x)).round(4)
        return {"x": x, "y": np.minimum(time, end), "died": 1 * (time < end)}

    flags = ("--event", "died", "--horizon", 2, "--model", "l2_cox", "--strategy", "all")
    search(automl, cohort(0, 5), *flags)
    assert f"{cohort(0, 5)['died'].sum()} events; risk by y = 2" in summary(automl)
    write(cohort(1, 0.7), "short.csv")
    automl("evaluate", 1, "short.csv")
    assert codes(automl) == ["short_follow_up"]
    automl("report", 1)
    assert 'id="verdict" class="not_shown"' in Path("run-1.html").read_text("utf-8")
    assert "calibration" in figures()
    assert "evaluation_1_calibration" not in figures()
    assert "Brier" not in section("results").partition("In a cohort")[2].partition("On short")[0]


def test_a_cost_rule_is_judged_by_its_cost_beside_flagging_everyone_and_no_one(automl):
    columns = strokes(400, 0.1, 2.5)
    search(automl, columns, *LOGISTIC, "--threshold", "cost:10")
    (_, alarms), (misses, _) = shown(automl)["confusion"]
    told, share = shown(automl), np.mean(columns["y"] == "stroke")
    assert (told["metric"], told["favourable"]) == ("cost", True)
    assert told["estimate"]["value"] == pytest.approx((alarms + 10 * misses) / 400)
    rules = f"{1 - share:#.3g} for flagging everyone and {10 * share:#.3g} for flagging no one"
    assert rules in caveats(automl)
    automl("evaluate", 1, "data.csv")
    assert "cost of flagging no one" in automl("show", 1, "--full").stdout
    search(automl, strokes(400, 0.1, 0), *LOGISTIC, "--threshold", "cost:10")
    assert shown(automl)["conclusion"] == "The model is not shown to beat the baseline."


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
    assert shown(automl)["estimate"]["value"] == pytest.approx(own, abs=0.01)


def test_a_summary_with_a_long_name_and_large_numbers_keeps_to_the_terminal_s_width(automl):
    columns = table(())
    columns["y"] = np.exp(columns["y"] + 17).round()
    search(automl, columns, *RIDGE, "--metric", "poisson_deviance")
    assert max(map(len, automl("show", 1).stdout.splitlines())) <= 80

"""A survival run through every command."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

from automl_core import AutoMLError, AutoSurvival, load_model
from censored import censored_frame, outcomes
from command import run_automl

TABLE, LATER = censored_frame(120), censored_frame(90, seed=5)
LOANS = censored_frame(1000).assign(months=np.arange(1000) % 8 * 6 + 6)  # a planned term
X, NUMBERS = TABLE.drop(columns=["months", "died"]), ["size", "age", "noise"]
ROLES = ("--target", "months", "--event", "died")
QUICK = ("--outer", "1x3", "--inner", "2", "--trials", "3", "--jobs", "1")
COX = (*QUICK, "--model", "l2_cox", "--strategy", "all")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Run 1 is a blend, and run 2 a Cox model with next to no penalty."""
    folder = tmp_path_factory.mktemp("survival")
    TABLE.to_csv(folder / "t.csv", index=False)
    LATER.to_csv(folder / "later.csv", index=False)
    start = ["search", folder / "t.csv", *ROLES, "--db", folder / "automl.db"]
    for options in (
        (*QUICK, "--model", "l1_cox", "--model", "l2_cox_rbf", "--test", folder / "later.csv"),
        (*COX, "--param", "l2_cox.lambda=1e-7", "--drop", "site"),
    ):
        run_automl(*start, *options)
    return folder


@pytest.fixture
def runs(folder, automl):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return automl


def frame(result):
    return pd.read_csv(io.StringIO(result.stdout))


def concordance(table, risks):
    return concordance_index_censored(table.died == 1, table.months, risks)[0]


def test_the_summary_names_the_horizon_and_judges_ranking_and_risks(runs):
    shown = json.loads(runs("show", 1, "--json").stdout)
    assert (shown["task"], shown["metric"], shown["features"]) == ("survival", "concordance", 4)
    assert shown["verdicts"]["concordance"] == "beats_baseline"
    assert set(shown["verdicts"]) == {"concordance", "integrated_brier"}
    assert len(shown["estimates"]) == 6
    assert shown["warnings"] == []
    summary = runs("show", 1).stdout
    assert f"risk by months = {shown['settings']['horizon']:g}" in summary
    assert len(summary.splitlines()) <= 24


def test_predictions_are_cox_s_risks_by_the_horizon_or_by_other_times(runs):
    horizon = json.loads(runs("show", 2, "--json").stdout)["settings"]["horizon"]
    oracle = CoxPHSurvivalAnalysis().fit(X[NUMBERS], outcomes(TABLE.died, TABLE.months))
    curves = oracle.predict_survival_function(LATER[NUMBERS])
    risks = np.array([1 - curve([horizon, 2.5, 15]) for curve in curves])
    usual = frame(runs("predict", 2, "later.csv"))
    assert list(usual) == ["prediction"]
    np.testing.assert_allclose(usual.prediction, risks[:, 0], atol=1e-3)
    asked = frame(runs("predict", 2, "later.csv", "--horizon", 2.5, "--horizon", 15))
    assert list(asked) == ["prediction", "risk_2.5", "risk_15"]
    np.testing.assert_allclose(asked, risks[:, [1, 1, 2]], atol=1e-3)
    assert "beyond the follow-up" in runs("predict", 2, "t.csv", "--horizon", 21, status=1).stderr


def test_the_test_file_and_the_exported_files_agree_with_scikit_survival(runs):
    shown = json.loads(runs("show", 1, "--json").stdout)
    runs("export", 1, "--with-rows")
    model, held_out = load_model("run-1/model.json"), pd.read_csv("run-1/held_out.csv")
    found = shown["test_estimates"]["concordance"]["value"]
    assert found == pytest.approx(concordance(LATER, model.predict(LATER)))
    risks = model.predict_risk(LATER, [shown["settings"]["horizon"]])
    np.testing.assert_allclose(risks[:, 0], model.predict(LATER))
    by_row = held_out.sort_values("row")
    assert (by_row[["actual", "event"]].to_numpy() == TABLE[["months", "died"]].to_numpy()).all()


def test_the_report_has_risk_groups_calibration_and_hazard_ratios(runs):
    runs("report", 1, "-o", "r.html")
    page = Path("r.html").read_text("utf-8")
    for words in ("Number at risk", "Calibration at the horizon", "azard ratio", "censor"):
        assert words in page
    assert "Residuals" not in page


def test_periods_and_subgroups_are_scored_on_their_own_held_out_rows(automl):
    TABLE.assign(entry=TABLE.index).to_csv("t.csv", index=False)
    search = ("search", "t.csv", *ROLES, *COX, "--order-by", "entry", "--by", "site", "--json")
    subgroups = pd.json_normalize(json.loads(automl(*search).stdout)["subgroups"])
    rows = frame(automl("query", "SELECT * FROM subgroup_predictions", "--csv"))
    rows = rows.rename(columns={"actual_event": "died", "actual_value": "months"})
    assert rows.groupby("outer_fold").data_row.min().is_monotonic_increasing
    assert rows.groupby("level").size().to_dict() == dict(subgroups[["level", "rows"]].values)
    periods = subgroups[subgroups["column"] != "site"]
    assert len(periods) == 3
    for level, value in periods[["level", "estimates.concordance.value"]].values:
        own = rows[rows.level == level]
        assert value == pytest.approx(concordance(own, own.predicted_value))


def test_a_cohort_that_ends_before_the_horizon_is_not_scored_there(runs):
    short = LATER.assign(months=LATER.months.clip(upper=4), died=LATER.died * (LATER.months <= 4))
    short.to_csv("short.csv", index=False)
    found = json.loads(runs("evaluate", 2, "short.csv", "--json").stdout)
    risks = frame(runs("predict", 2, "short.csv")).prediction
    assert found["estimate"]["value"] == pytest.approx(concordance(short, risks))
    assert not any(name.startswith("horizon") for name in found["estimates"])
    assert any("ends at 4, before the horizon" in own["message"] for own in found["warnings"])


def test_a_score_on_training_rows_is_not_passed_off_as_a_test(runs):
    runs("evaluate", 2, "t.csv")
    assert "but it was trained on" in " ".join(runs("show", 2).stdout.split())


def test_runs_are_compared_only_at_one_horizon(runs):
    assert "concordance" in json.loads(runs("compare", 1, 2, "--json").stdout)["metrics"]
    runs("search", "t.csv", *ROLES, *COX, "--horizon", 3)
    assert "differ in their horizon" in runs("compare", 1, 3, status=1).stderr


def test_shuffled_outcomes_score_worse_and_curves_are_measured(runs):
    assert json.loads(runs("permute", 2, "--shuffles", 3, "--jobs", 1, "--json").stdout)[
        "p_value"
    ] == pytest.approx(1 / 4)
    assert "oncordance" in runs("curve", 2, "--jobs", 1).stdout


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (("FALSE", "TRUE"), ()),
        (("0.0", "1.0"), ()),
        ((1, 2), ("--positive", 2)),
        ((1, 0), ("--positive", 0)),
        (("lost", "Dead"), ("--positive", "dead")),
    ],
)
def test_each_coding_of_the_event_gives_the_same_events(automl, values, options):
    TABLE.assign(died=np.array(values)[TABLE.died]).to_csv("t.csv", index=False)
    notes = " ".join(automl("inspect", "t.csv", *ROLES, *options).stderr.split())
    assert f"which {TABLE.died.sum()} of 120 rows have" in notes


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"died": TABLE.died + 1}, (), "If '2' is the event, pass --positive 2"),
        ({"died": TABLE.index % 3}, (), "a competing risk, which is not supported"),
        ({"died": 0}, (), "No row has the event"),
        ({"died": (TABLE.index < 4) * 1}, (), "Too few events"),
        ({"months": TABLE.months - 2}, (), "is negative"),
        ({"months": TABLE.months.where(TABLE.died == 1)}, (), "censored rows have no value"),
        ({"months": 0}, (), "Every time is 0"),
        ({}, ("--positive", "dead"), "is not in 'died'"),
        ({}, ("--horizon", 99), "beyond the follow-up"),
        ({}, ("--horizon", 0.5), "Give a later time"),
        ({}, ("--horizon", "nan"), "must be a positive time"),
        ({}, ("--task", "regression"), "--task: An event column makes a survival run"),
        ({}, ("--event", "dead"), "no column 'dead'"),
        ({}, ("--event", "months"), "given two uses, target and event"),
        ({}, ("--model", "ridge"), "this is survival"),
        ({}, ("--scorer", "f_test"), "this is survival"),
        ({}, ("--metric", "auc"), "this is survival"),
    ],
)
def test_bad_input_is_refused_with_its_cause(automl, columns, options, message):
    TABLE.assign(**columns).to_csv("t.csv", index=False)
    assert message in " ".join(automl("search", "t.csv", *ROLES, *options, status=1).stderr.split())


def test_a_horizon_needs_an_event(automl):
    TABLE.to_csv("t.csv", index=False)
    search = ("search", "t.csv", "--target", "died", "--outer", "none", "--model", "l2_logistic")
    assert (
        "--horizon: It needs a time to an event" in automl(*search, "--horizon", 5, status=1).stderr
    )
    automl(*search, "--trials", 1, "--jobs", 1)
    assert (
        "It needs a survival model"
        in automl("predict", 1, "t.csv", "--horizon", 5, status=1).stderr
    )


@pytest.mark.parametrize(
    ("table", "roles", "codes"),
    [
        (TABLE, ("--target", "died"), ["looks_censored"]),
        (
            TABLE.rename(columns={"months": "OS.time", "died": "OS"}),
            ("--target", "OS"),
            ["looks_censored"],
        ),
        (TABLE, ("--target", "size"), []),
        (LOANS, ("--target", "died"), []),
        (TABLE.rename(columns={"died": "marital_status"}), ("--target", "months"), []),
        (TABLE.assign(months=TABLE.months.drop(3)), ROLES, ["missing_target"]),
        (TABLE.assign(days=30 * TABLE.months), ROLES, ["near_copy_of_target"]),
        (TABLE.assign(autopsy=TABLE.died), ROLES, ["near_copy_of_target"]),
    ],
)
def test_inspect_tells_what_a_search_would_settle_or_ask(automl, table, roles, codes):
    table.to_csv("t.csv", index=False)
    warnings = json.loads(automl("inspect", "t.csv", *roles, "--json").stdout)["warnings"]
    assert [warning["code"] for warning in warnings] == codes


def test_a_horizon_that_few_rows_reach_gets_a_warning():
    model = AutoSurvival(outer=2, models="l2_cox", trials=1, horizon=TABLE.months.max())
    codes = [warning["code"] for warning in model.fit(X, TABLE[["months", "died"]]).warnings_]
    assert codes == ["short_follow_up"]


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        (
            np.rec.fromarrays([TABLE.died == 1, TABLE.months], names="status,days").view(
                np.ndarray
            ),
            None,
        ),
        (TABLE[["months", "died"]], None),
        (TABLE[["died", "months"]].to_numpy(), None),
        (pd.DataFrame({"e": TABLE.died + 1, "t": pd.to_timedelta(TABLE.months, "D")}), 2),
    ],
    ids=["structured", "frame", "array", "durations"],
)
def test_the_estimator_gives_the_command_s_result_for_each_form_of_y(runs, y, positive):
    options = {"outer": "1x3", "inner": 2, "trials": 3, "models": "l2_cox", "strategies": "all"}
    model = AutoSurvival(**options, params={"l2_cox": {"lambda": 1e-7}}, positive=positive)
    model.fit(X[NUMBERS], y)
    assert model.estimates_ == json.loads(runs("show", 2, "--json").stdout)["estimates"]
    assert model.score(X, y) == pytest.approx(concordance(TABLE, model.predict(X)))
    np.testing.assert_allclose(model.predict_risk(X, [model.horizon_])[:, 0], model.predict(X))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (TABLE.months, "two columns"),
        (TABLE[["months", "died"]] + 1, "positive=.2"),
        (TABLE[["size", "died"]], "is negative"),
        (TABLE[["months", "died"]].drop(3).reindex(TABLE.index), "count as missing"),
    ],
)
def test_the_estimator_refuses_a_y_that_it_could_misread(y, message):
    with pytest.raises(AutoMLError, match=message):
        AutoSurvival().fit(X, y)

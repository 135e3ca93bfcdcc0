"""Other times and places: --order-by, --by, --test and `evaluate`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import brier_score_loss, roc_auc_score

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, load_model
from cli.tables import QUICK
from command import run_automl

MODEL = ("--model", "l2_logistic", "--strategy", "all")
SEARCH = ("search", "train.csv", "--target", "y", *QUICK, *MODEL)
SITES = ["Site 2", "Site 10", "Zürich", "<b>Hull</b>"]
FEATURES = ["age", "marker", "sex"]
OPTIONS = {"strategies": "all", "trials": 2, "outer": "1x3", "inner": 2}


def patients(seed, rows=200, age=60, effect=3):
    """The marker tells of y, but not in the last site."""
    rng = np.random.default_rng(seed)
    site, marker = rng.choice(SITES, rows), rng.normal(size=rows).round(3)
    score = effect * marker * (site != SITES[-1]) + rng.logistic(size=rows)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D")
    return pd.DataFrame(
        {
            "seen": days.strftime("%d/%m/%Y"),
            "site": site,
            "age": rng.normal(age, 10, rows).round(1),
            "marker": marker,
            "sex": rng.choice(["F", "M"], rows),
            "y": np.where(score > 0, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    cohorts = {"train": patients(0), "older": patients(1, age=75), "bad": patients(2, effect=-3)}
    for name, frame in cohorts.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    words = ["search", folder / "train.csv", *SEARCH[2:], "--db", folder / "automl.db"]
    words += ["--drop", "seen", "--drop", "site", "--by", "sex"]
    run_automl(*words)
    return folder


@pytest.fixture(autouse=True)
def _files(prepared, tmp_path):
    """Each test has its own copy of the tables and of run 1."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)


def document(automl, *words):
    return json.loads(automl(*words, "--json").stdout)


def codes(found):
    return [warning["code"] for warning in found["warnings"]]


def wilson(errors, rows):
    low, high = binomtest(errors, rows).proportion_ci(method="wilson")
    return {"value": errors / rows, "low": low, "high": high}


def query(automl, sql):
    return pd.DataFrame(document(automl, "query", sql))


def test_an_evaluation_agrees_with_the_predictions_scored_by_hand(automl):
    found = document(automl, "evaluate", 1, "older.csv", "--by", "site")
    rows, predicted = pd.read_csv("older.csv"), document(automl, "predict", 1, "older.csv")
    rows = rows.join(pd.DataFrame(predicted))
    wrong, event = rows.y != rows.prediction, rows.y == "yes"
    estimates = found["estimates"]
    assert estimates["error"] == pytest.approx(wilson(wrong.sum(), 200))
    assert estimates["auc"]["value"] == pytest.approx(roc_auc_score(event, rows.p_yes))
    assert estimates["brier"]["value"] == pytest.approx(brier_score_loss(event, rows.p_yes))
    assert found["baseline"]["error"] == pytest.approx(min(event.mean(), 1 - event.mean()))
    assert found["verdicts"] == dict.fromkeys(["auc", "brier", "error"], "beats_baseline")

    assert [own["level"] for own in found["subgroups"]] == [SITES[-1], *SITES[:-1]]
    for own in found["subgroups"]:
        here = wrong[rows.site == own["level"]]
        assert own["estimates"]["error"] == pytest.approx(wilson(here.sum(), len(here)))
    [shift] = found["shifts"]
    assert (shift["column"], shift["cohort"]) == ("age", pytest.approx(rows.age.mean()))
    assert codes(found) == ["shifted_columns"]


def test_a_run_keeps_and_counts_its_evaluations(automl):
    first = document(automl, "evaluate", 1, "older.csv")
    assert "Run 1, evaluation 2." in automl("evaluate", "last", "older.csv", "--simple").stdout
    shown = document(automl, "show", 1)
    assert shown["evaluations"][0] == first
    assert shown["test_estimates"] == {}
    assert "cohort_reused" in codes(shown["evaluations"][1])
    assert "2 times on other rows" in automl("show", 1).stdout

    stored = query(automl, "SELECT * FROM evaluation_results WHERE metric = 'auc' ORDER BY 2")
    nested = shown["estimates"], shown["simple_model"]["estimates"]
    assert stored.nested.tolist() == [own["auc"]["value"] for own in nested]
    assert stored.value[0] == first["estimates"]["auc"]["value"]


def test_a_model_file_and_python_give_the_same_evaluation(automl):
    automl("export", 1, "-o", "out")
    of_run = document(automl, "evaluate", 1, "bad.csv", "--by", "site")
    of_file = document(automl, "evaluate", "out/model.json", "bad.csv", "--by", "site")
    rows = pd.read_csv("bad.csv")
    in_python = load_model("out/model.json").evaluate(rows.drop(columns="y"), rows.y, by="site")
    for key in ("estimates", "baseline", "verdicts", "subgroups", "nested_estimates", "warnings"):
        assert of_run[key] == of_file[key] == in_python[key]
    assert of_file["run"] is None
    assert len(document(automl, "show", 1)["evaluations"]) == 1


def test_a_bad_test_file_takes_the_green_from_the_verdict(automl):
    words = [*SEARCH, "--drop", "seen", "--test"]
    good, bad = (automl(*words, f, color=True) for f in ("older.csv", "bad.csv"))
    assert good.stdout.startswith("\x1b[32m")
    assert bad.stdout.startswith("\x1b[33m")
    assert "On bad.csv: It did worse than estimated in ranking (AUC" in bad.stdout
    shown = document(automl, "show", "last")
    assert shown["verdict"] == "beats_baseline"  # it is the nested estimate's
    assert "worse_than_estimate" in codes(shown)
    later = document(automl, "evaluate", "last", "bad.csv")
    assert shown["test_estimates"] == shown["evaluations"][0]["estimates"] == later["estimates"]


def test_risks_that_are_too_low_take_the_green_too(automl):
    rows = patients(4, rows=400)
    rows.drop(rows[rows.y == "no"].index[50:]).to_csv("sicker.csv", index=False)
    found = document(automl, "evaluate", 1, "sicker.csv")
    assert found["verdicts"]["auc"] == "beats_baseline"
    assert "miscalibrated" in codes(found)
    assert "risks were too low" in str(found["warnings"])
    assert "On sicker.csv: " in automl("show", 1).stdout


def test_the_report_shows_each_evaluation_with_its_plots(automl):
    automl("evaluate", 1, "bad.csv", "--by", "site")
    automl("report", 1, "-o", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert 'id="verdict" class="not_shown"' in page
    for name in ("roc", "calibration", "confusion", "forest_1", "forest_1_ranking"):
        assert f'id="figure-{name}"' in page
        assert f'id="figure-evaluation_1_{name}"' in page
    assert "&lt;b&gt;Hull" in page
    assert "<b>Hull" not in page


def test_rows_of_training_in_a_cohort_get_a_warning(automl):
    pd.concat([patients(0)[:80], patients(5)[:120]]).to_csv("mixed.csv", index=False)
    assert "80 of the 200 rows are also training" in automl("evaluate", 1, "mixed.csv").stdout
    automl("export", 1, "-o", "out")
    said = automl("evaluate", "out/model.json", "train.csv").stdout
    assert "the model has no verdict. 200 of the 200 rows" in " ".join(said.split())


def test_leaving_one_site_out_scores_each_site_by_name(automl):
    flags = ("--drop", "seen", "--group", "site", "--outer", "loo", "--by", "site")
    shown = document(automl, *SEARCH, *flags)
    assert "leave_one_out" not in codes(shown)
    stored = query(automl, "SELECT * FROM subgroup_predictions WHERE run_id = 2 ORDER BY data_row")
    assert stored.level.tolist() == patients(0).site.tolist()
    wrong = (stored.actual_label != stored.predicted_label).groupby(stored.level)
    for own in shown["subgroups"]:
        expected = wilson(wrong.sum()[own["level"]], own["rows"])
        assert own["estimates"]["error"] == pytest.approx(expected)
    errors = query(automl, "SELECT * FROM subgroup_results WHERE run_id = 2 AND metric = 'error'")
    assert errors.level[errors.value.idxmax()] == SITES[-1]
    assert "By site" in automl("show", 2).stdout


def test_the_column_of_the_order_is_no_feature(automl):
    result = automl(*SEARCH, "--order-by", "seen")
    assert "Periods" in result.stdout
    assert document(automl, "show", 2)["features"] == 4
    stored = query(automl, "SELECT * FROM subgroup_predictions WHERE run_id = 2")
    days = pd.to_datetime(patients(0).seen, dayfirst=True)[stored.data_row - 1].to_numpy()
    spans = pd.Series(days).groupby(stored.level).agg(["min", "max"])
    assert (spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all()
    assert spans.index[0] == "1: {:%d/%m/%Y} to {:%d/%m/%Y}".format(*spans.iloc[0])
    patients(3).drop(columns="seen").to_csv("undated.csv", index=False)
    automl("evaluate", 2, "undated.csv")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((*SEARCH, "--order-by", "site"), "Line 2, column 'site'"),
        ((*SEARCH, "--order-by", "y"), "is given two uses"),
        ((*SEARCH, "--by", "marker"), "Add a column of bands"),
        ((*SEARCH, "--by", "cite"), "'site'"),
        (("evaluate", 1, "older.csv", "--by", "cite"), "'site'"),
        (("evaluate", 9, "older.csv"), "no run 9"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(automl, words, said):
    assert said in automl(*words, status=1).stderr
    assert document(automl, "show", "last")["evaluations"] == []
    assert len(document(automl, "runs")) == 1


def test_a_test_file_of_the_first_release_becomes_an_evaluation(automl):
    released = Path(__file__).parents[1] / "store" / "released" / "0.1.0.db"
    shutil.copyfile(released, "automl.db")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        connection.execute("INSERT INTO test_estimates VALUES (1, 1, 'error', 0.3, 0.2, 0.5)")
    expected = {"error": {"value": 0.3, "low": 0.2, "high": 0.5}}
    assert document(automl, "show", 1)["test_estimates"] == expected
    assert query(automl, "SELECT * FROM test_estimates").value.tolist() == [0.3]
    later = document(automl, "evaluate", 1, released.with_suffix(".csv"))
    assert (later["evaluation"], later["shifts"]) == (2, None)
    assert "Test file" in automl("show", 1, "--full").stdout
    automl("report", 1)


def test_an_estimator_runs_forward_scores_subgroups_and_keeps_evaluations(automl, location):
    rows, later = patients(0), patients(1, age=75)
    X = rows[FEATURES].assign(day=pd.to_datetime(rows.seen, dayfirst=True))
    model = AutoClassifier(models="l2_logistic", db=location, **OPTIONS)
    model.fit(X, 1 * (rows.y == "yes"), order_by="day", by=rows.site)
    assert "day" not in model.model_["features"]
    assert [own["column"] for own in model.subgroups_] == ["held-out period"] * 3 + ["site"] * 4
    found = model.evaluate(later[FEATURES], later.y == "yes", by=["sex"])
    error = np.mean(model.predict(later[FEATURES]) != (later.y == "yes"))
    assert found["estimate"]["value"] == pytest.approx(error)
    assert document(automl, "show", "last", "--db", location)["evaluations"] == [found]

    later.assign(y=1 * (later.y == "yes")).to_csv("later.csv", index=False)
    again = document(automl, "evaluate", "last", "later.csv", "--db", location)
    assert again["estimates"] == found["estimates"]
    sql = "SELECT count(*) AS n FROM subgroup_predictions WHERE evaluation = 1"
    assert document(automl, "query", sql, "--db", location) == [{"n": 200}]
    with pytest.raises(AutoMLError, match="each of 200 rows"):
        model.evaluate(later[FEATURES], later.y == "yes", by=later.site[:9])


def test_drift_between_periods_widens_the_interval():
    rng = np.random.default_rng(0)
    X, noise, times = rng.normal(size=(900, 1)), rng.normal(size=900), np.arange(900)

    def width(y):
        fitted = AutoRegressor(models="ridge", **OPTIONS).fit(X, y, order_by=times)
        return fitted.estimates_["rmse"]["high"] / fitted.estimates_["rmse"]["value"]

    assert width(X[:, 0] + noise) < 1.25
    assert width(X[:, 0] + noise * (1 + 2 * (times > 680))) > 2

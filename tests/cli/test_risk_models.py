"""A rare outcome, from the command line."""

import json
import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from automl_core import AutoClassifier
from cli.tables import LINEAR, QUICK, read_csv, write_table
from report.runs import section, table, write

SEARCH = ("search", "data.csv", "--target", "y", *QUICK, "--strategy=all")
RARE = (*SEARCH, "--model=l2_logistic")


def cohort(rows=1200, seed=0):
    """About 5% events, and an AUC of 0.8."""
    rng = np.random.default_rng(seed)
    events = rng.random(rows) < 0.05
    return rng.normal(size=(rows, 4)) + 0.6 * events[:, None], np.where(events, "event", "none")


@pytest.fixture
def rare(automl):
    X, y = cohort()
    write({f"x{j}": column for j, column in enumerate(X.T)} | {"y": y})


def test_a_model_that_only_ranks_is_said_to_on_one_screen(automl, rare):
    text = automl(*RARE, "--positive", "event", "--metric", "auc").stdout
    found = json.loads(automl("show", 1, "--json").stdout)
    assert found["verdict"] == found["verdicts"]["auc"] == "beats_baseline"
    assert found["verdicts"]["error"] == "not_shown"
    good, unproven, *_ = lines = text.splitlines()
    assert "beats the baseline at ranking" in good
    assert "not shown" in unproven
    assert "yes-or-no answers" in unproven
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_the_larger_class_is_not_silently_positive(automl, rare):
    text = " ".join(automl(*RARE).output.split())
    assert "It flags 'none' above" in text
    assert "looking for 'event', pass --positive event" in text
    assert "--positive" not in automl(*RARE, "--positive", "none").output


def test_predictions_follow_the_threshold_that_is_shown(automl, rare):
    text = automl(*RARE, "--positive=event", "--threshold=sensitivity:0.9", "--outer=1x5").stdout
    found = json.loads(automl("show", 1, "--json").stdout)
    cut, sensitivity = found["model"]["threshold"], found["estimates"]["sensitivity"]
    assert sensitivity["low"] < 0.9 < sensitivity["high"]
    assert (found["metric"], found["verdict"]) == ("balanced_accuracy", "beats_baseline")
    assert f"flags 'event' above a risk of {100 * cut:.3g}%" in text
    assert len(text.splitlines()) <= 24
    rows = read_csv(automl("predict", 1, "data.csv").stdout)
    assert all((float(row["p_event"]) > cut) == (row["prediction"] == "event") for row in rows)


def test_a_threshold_needs_two_classes(automl):
    write_table(labels=None)
    assert "two classes" in automl(*LINEAR[:4], "--threshold", 0.2, status=1).stderr


def test_a_search_by_auc_gives_calibrated_risks_and_takes_a_number_as_threshold():
    options = {"models": "l2_logistic", "strategies": "all", "trials": 1, "outer": None}
    model = AutoClassifier(metric="auc", positive="event", threshold=0.1, **options)
    X, y = cohort(20_000, seed=1)
    risks = model.fit(*cohort(5000)).predict_proba(X)[:, 0]
    slope = LogisticRegression(C=1e9).fit(np.log(risks / (1 - risks))[:, None], y == "event").coef_
    assert 0.85 < slope.item() < 1.15
    assert ((model.predict(X) == "event") == (risks > 0.1)).all()


def test_a_sparse_model_counts_and_asks_for_only_the_features_with_a_coefficient(automl):
    columns = table(shift=2.5)
    write(columns)
    sparse = ("--model=l1_logistic", "--param=l1_logistic.lambda=0.2")
    text = automl(*SEARCH, *sparse).stdout
    assert json.loads(automl("show", 1, "--json").stdout)["model"]["features"] == ["signal"]
    assert "Features  signal\n" in text
    chosen = json.loads(automl("features", 1, "--json").stdout)
    assert [own["name"] for own in chosen if own["frequency"]] == ["signal"]
    write({"signal": columns["signal"]}, "new.csv")
    assert automl("predict", 1, "new.csv").stdout == automl("predict", 1, "data.csv").stdout


def test_a_family_leads_a_fold_by_its_inner_score_even_if_a_simpler_one_is_chosen(automl):
    write(table(shift=1.0))
    automl(*SEARCH, "--model=l2_logistic", "--model=gaussian_nb", "--select=simplest")
    sql = "SELECT * FROM trial_results WHERE outer_fold IS NOT NULL ORDER BY inner_score DESC"
    trials = json.loads(automl("query", sql, "--json").stdout)
    led = list({trial["outer_fold"]: trial["model"] for trial in trials}.values())
    assert sorted(led) != sorted(trial["model"] for trial in trials if trial["winner"])
    automl("report", 1)
    for model in ("l2_logistic", "gaussian_nb"):
        assert re.search(rf"{model} \d+ trials; led {led.count(model)} of 3", section("model"))


def test_leaving_out_a_site_is_not_warned_of_as_leaving_out_a_row(automl):
    write(table() | {"site": [f"s{row // 12}" for row in range(48)]})
    assert "removing a row" not in automl(*RARE, "--group=site", "--outer=loo", "--json").stderr

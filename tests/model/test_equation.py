"""The printed equation is enough to predict by hand."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis

from censored import censored_frame, outcomes
from cli.tables import SEARCH, write_table
from report.runs import messages, search, section, table


def printed_lines(text):
    """The cells of the equation's table, by feature and level."""
    lines = text[text.index("(intercept)") :].split("\n\n")[0].splitlines()
    cells = [re.split(r"  +", line) for line in lines]
    return {tuple(own[: 1 + (own[0] == "site")]): own[1 + (own[0] == "site") :] for own in cells}


def test_a_reader_can_predict_from_the_table(automl):
    columns = table(labels=("case", "control"), rows=60, shift=1.5)
    columns["site"] = np.where(columns["y"] == "case", "north", ["east", "south", "south"] * 20)
    columns["site"][:14] = "south"
    flags = ("--model", "l2_logistic", "--strategy", "all", "--drop", "noise1", "--drop", "noise2")
    search(automl, columns, *flags, "--positive", "case", "--metric", "auc", "--threshold", 0.2)
    printed = automl("features", 1).stdout
    lines, words = printed_lines(printed), " ".join(printed.split())
    assert "The final model's equation" in printed
    assert "'case' where that is at least 0.2, and otherwise 'control'" in words
    assert "include a recalibration" in words
    assert lines["site", "south (reference)"] == ["0", "1"]
    coefficient, per_sd, ratio, missing = map(float, lines["signal",])
    assert ratio == pytest.approx(math.exp(coefficient), rel=0.01)
    assert per_sd == pytest.approx(coefficient * columns["signal"].std(), rel=0.01)

    Path("new.csv").write_text("signal,noise0,site\n1.5,0,north\n,0,west\n", "utf-8")
    start, north, other = (
        float(lines[key][0])
        for key in (("(intercept)",), ("site", "north"), ("site", "(missing or other)"))
    )
    scores = start + np.array([1.5 * coefficient + north, missing * coefficient + other])
    predicted = pd.DataFrame(json.loads(automl("predict", 1, "new.csv", "--json").stdout))
    assert list(predicted["p_case"]) == pytest.approx(1 / (1 + np.exp(-scores)), abs=1e-5)

    document = json.loads(automl("features", 1, "--equation", "--json").stdout)
    assert document["scores"] == {"score": "log odds of case"}
    assert document["intercepts"] == [pytest.approx(start, rel=1e-5)]
    assert "of its 7 lines" in automl("features", 1, "--limit", 1).stdout
    simple = json.loads(automl("features", 1, "--equation", "--simple", "--json").stdout)
    automl("report", 1)
    assert f"(intercept) {simple['intercepts'][0]:.6g}" in section("equation")


def predictions(automl, *flags):
    return pd.DataFrame(json.loads(automl("predict", 1, "data.csv", "--json", *flags).stdout))


def test_a_number_far_from_zero_gets_the_digits_that_it_needs(automl):
    columns = table(labels=())
    columns = {"stamp": columns["signal"] + 123_456_789, "y": columns["y"]}
    search(automl, columns, "--model", "ridge", "--strategy", "all", "--outer", "none")
    lines = printed_lines(automl("features", 1, "--equation").stdout)
    by_hand = float(lines["(intercept)",][0]) + float(lines["stamp",][0]) * columns["stamp"]
    assert list(predictions(automl)["prediction"]) == pytest.approx(by_hand, abs=1e-4)


def test_a_cox_model_has_hazard_ratios_risks_and_reasons_but_no_interval(automl):
    frame = censored_frame(100)[["size", "months", "died"]].rename(columns={"months": "y"})
    flags = ("--model", "l2_cox", "--param", "l2_cox.lambda=1e-7", "--strategy", "all")
    search(automl, frame.to_dict("list"), "--event", "died", "--horizon", 5, *flags)
    printed = automl("features", 1, "--equation").stdout
    assert "hazard ratio" in printed
    assert "by 5: 1 - exp(-exp(score))" in " ".join(printed.split())
    lines = printed_lines(printed)
    start, (coefficient, _, ratio, *_) = float(lines["(intercept)",][0]), map(float, lines["size",])
    cox = CoxPHSurvivalAnalysis().fit(frame[["size"]], outcomes(frame["died"] == 1, frame["y"]))
    assert ratio == pytest.approx(math.exp(cox.coef_[0]), rel=0.01)

    found, scores = predictions(automl, "--explain"), start + coefficient * frame["size"]
    assert list(found["prediction"]) == pytest.approx(1 - np.exp(-np.exp(scores)), abs=1e-5)
    assert set(found["explained"]) == {"log cumulative hazard by 5"}
    assert list(found["base"] + found["contribution_size"]) == pytest.approx(scores, abs=1e-4)
    predict = ("predict", 1, "data.csv")
    assert "no interval for one row" in automl(*predict, "--interval", 0.9, status=1).stderr
    assert "--horizon" in automl(*predict, "--explain", "--horizon", 3, status=1).stderr


def test_a_survival_model_with_no_equation_is_explained_in_its_risk(automl):
    columns = censored_frame().rename(columns={"months": "y"}).to_dict("list")
    search(automl, columns, "--event", "died", "--model", "l2_cox_rbf", "--outer", "none")
    found = predictions(automl, "--explain")
    reasons = found.filter(like="contribution_")
    assert list(found["base"] + reasons.sum(axis=1)) == pytest.approx(list(found["prediction"]))
    assert reasons.abs().mean().idxmax() == "contribution_size"
    assert "additive model" in automl("export", 1, "--as", "sql", status=1).stderr


def test_a_blend_shows_its_simple_models_equation_or_says_that_it_has_none(automl):
    write_table(labels=())
    automl(*SEARCH, "--outer", "none", "--model", "ridge_rbf")
    assert "equation" not in automl("features", 1).stdout
    assert "has no equation" in automl("features", 1, "--equation", status=1).stderr
    models = ("--model", "ridge_rbf", "--model", "ridge", "--param", "ridge.lambda=100")
    automl(*SEARCH, "--outer", "none", *models)
    assert "The simple model's equation" in automl("features", 2).stdout


def test_terms_of_text_say_how_they_are_measured(automl):
    flags = ("--text", "body", "--feature", "body", "--strategy", "all")
    search(automl, messages(), "--model", "multinomial_nb", *flags)
    printed = automl("features", 1, "--equation").stdout
    assert re.search(r"body:prize +count +\d", printed)
    assert "cannot predict" in " ".join(printed.split())
    assert "stability" not in printed


def test_odds_ratios_of_noise_come_with_a_caution(automl):
    for run, shift in enumerate([0, 3], 1):
        search(automl, table(rows=60, shift=shift), "--model", "l2_logistic", "--strategy", "all")
        printed = " ".join(automl("features", run, "--equation").stdout.split())
        assert ("odds ratios, may be only noise" in printed) == (not shift)


def test_many_classes_are_laid_out_a_few_at_a_time(automl):
    flags = ("--model", "l2_logistic", "--strategy", "all", "--outer", "none")
    search(automl, table(labels=tuple("abcdefghi"), rows=90), *flags)
    printed = automl("features", 1, "--equation").stdout
    headers = [re.findall(r"score of (\w)", line) for line in printed.splitlines()]
    assert ["".join(labels) for labels in headers if labels] == ["abcd", "efgh", "i"]
    search(
        automl, table(labels=tuple("abc"), rows=90, shift=0.5), "--model", "logistic", *flags[-2:]
    )
    printed = automl("features", 2, "--equation").stdout
    headers = [re.findall(r"(?<=score of )\w|CI", line) for line in printed.splitlines()]
    assert [cells for cells in headers if len(cells) > 1] == [["a", "b", "CI"], ["c", "CI"]]


def test_a_prespecified_model_shows_the_same_intervals_everywhere(automl):
    frame = pd.DataFrame(table(rows=80, shift=1))[["signal", "noise0", "y"]]
    flags = ("--model", "logistic", "--spline", "noise0", "--positive", min(frame["y"]))
    search(automl, frame.to_dict("list"), *flags)
    document = json.loads(automl("features", 1, "--equation", "--json").stdout)
    term = next(term for term in document["terms"] if term["feature"] == "signal")
    [low], [value], [high] = term["low"], term["coefficients"], term["high"]
    assert low < value < high < 0
    printed = automl("features", 1, "--equation").stdout
    ratio, interval = printed_lines(printed)["signal",][1:3]
    found = [float(ratio), *map(float, interval.split(" to "))]
    assert found == pytest.approx(np.exp([value, low, high]), rel=0.01)
    assert all(" to " not in line for line in printed.splitlines() if line.startswith("noise0"))
    query = "SELECT low, high FROM weights WHERE feature = 'signal' AND NOT simple"
    assert json.loads(automl("query", query, "--json").stdout) == [{"low": low, "high": high}]
    automl("export", 1, "--as", "xlsx")
    sheet = pd.read_excel("run-1.xlsx", "Equation", index_col=0, engine="calamine")
    assert list(sheet.loc["signal"])[-3:] == pytest.approx([value, low, high])

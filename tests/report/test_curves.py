"""`automl curve` as it is used, and the words that it puts to its numbers."""

import json
from pathlib import Path

import numpy as np
import pytest

from report.runs import TWO, messages, search, table

ALL = ["--strategy", "all"]
RARE = table() | {"y": np.where(np.arange(48) < 3, "rare", "common")}
KINDS = {
    "multiclass": (table("abc"), ["--model", "gaussian_nb", "--outer", "holdout"]),
    "text": (messages(), ["--text", "body", "--model", "multinomial_nb", "--outer", "none"]),
    "regression": (table(()), ["--model", "ridge", "--metric", "r2"]),
    "grouped": (
        table() | {"site": [f"s{i // 4}" for i in range(48)]},
        ["--group", "site", "--model", "gaussian_nb", "--outer", "loo"],
    ),
    "blended": (table(), [*TWO, "--blend", 2, "--metric", "balanced_accuracy"]),
    "rare class": (RARE, ["--model", "l2_logistic", "--metric", "auc"]),
}


def curve(automl, *flags):
    return json.loads(automl("curve", 1, "--jobs", 1, "--json", *flags).stdout)


def values(points, series, model=None):
    return [p["value"] for p in points if p["series"] == series and model in (None, p["model"])]


@pytest.mark.parametrize(("columns", "flags"), KINDS.values(), ids=KINDS)
def test_each_kind_of_run_has_both_curves(automl, columns, flags):
    search(automl, columns, *flags, *ALL)
    assert automl("curve", 1, "--jobs", 1).stdout.startswith("Would more rows help?")
    assert automl("curve", 1, "--jobs", 1, "--bias-variance").stdout.startswith("Bias or variance?")
    sql = "SELECT * FROM curve_points WHERE series = 'held_out'"
    points = json.loads(automl("query", sql, "--json").stdout)
    assert {point["curve"] for point in points} == {"learning", "bias_variance"}
    assert all(point["low"] <= point["value"] <= point["high"] for point in points)


def test_curves_repeat_for_any_jobs_and_replace_their_own_kind_only(automl):
    search(automl, table(), "--model", "gaussian_nb", *ALL)
    split, learning = curve(automl, "--bias-variance"), curve(automl)
    stored = automl("query", "SELECT count(*) FROM curve_points").stdout
    assert curve(automl, "--jobs", 2) == learning
    assert automl("query", "SELECT count(*) FROM curve_points").stdout == stored
    sql = "SELECT value FROM curve_points WHERE curve = 'bias_variance' ORDER BY id"
    kept = json.loads(automl("query", sql, "--json").stdout)
    assert [point["value"] for point in kept] == [point["value"] for point in split]


def test_mistakes_get_their_mend(automl):
    search(automl, table(rows=20), "--model", "gaussian_nb", *ALL)
    assert "Too few rows" in automl("curve", 1, status=1).stderr
    assert "--bias-variance" in automl("curve", 1, "--along", "a.b", status=2).stderr
    misspelt = automl("curve", 1, "--bias-variance", "--along", "gaussian_nb.smothing", status=1)
    assert "Did you mean 'gaussian_nb.smoothing'" in misspelt.stderr
    Path("data.csv").rename("moved.csv")
    assert "--data" in automl("curve", 1, "--bias-variance", status=1).stderr
    assert values(curve(automl, "--bias-variance", "--data", "moved.csv"), "variance")


def test_four_groups_are_too_few_for_either_curve(automl):
    sites = table() | {"site": [f"s{i // 12}" for i in range(48)]}
    search(automl, sites, "--group", "site", "--model", "gaussian_nb", *ALL)
    for flags in ([], ["--bias-variance"]):
        assert "Too few" in automl("curve", 1, *flags, status=1).stderr

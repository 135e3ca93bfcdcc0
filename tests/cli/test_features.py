import json
import shutil
from pathlib import Path

import numpy as np

from report.runs import SELECTING, search, section, table

RELEASED = Path(__file__).parents[1] / "store" / "released" / "0.1.0.db"


def test_twins_share_the_folds_and_stand_in_for_each_other(automl):
    columns, twin = table(shift=2.5), "<b>twin</b>"
    columns[twin] = -columns["signal"] + np.random.default_rng(3).normal(size=48) / 30
    flags = ["--model", "l2_logistic", *SELECTING, "--max-features", 1, "--outer", "2x4"]
    search(automl, columns, *flags)
    listed = json.loads(automl("features", 1, "--json").stdout)
    assert {own["name"]: list(own["stand_ins"]) for own in listed} == {
        "signal": [twin],
        twin: ["signal"],
    }
    assert all(own["frequency"] < own["frequency_with_stand_ins"] == 1 for own in listed)
    share = listed[0]["frequency"]
    stability = 1 - 8 / 7 * 2 * share * (1 - share) / 5 / (0.2 * 0.8)
    automl("report", 1)
    for text in (" ".join(automl("features", 1).stdout.split()), section("features")):
        assert f"chose 1 feature, with a stability of {stability:.2f}" in text
        assert twin in text
        assert "(-1.00)" in text


def test_a_model_with_no_coefficients_gets_importances_and_a_curve(automl):
    search(automl, table(), "--model", "l2_logistic_rbf", *SELECTING)
    first, *others = json.loads(automl("features", 1, "--json").stdout)
    assert (first["name"], first["weights"]) == ("signal", [])
    noise = [own["importance"]["high"] for own in others if own["importance"]]
    assert first["importance"]["low"] > max([0, *noise])
    printed = automl("features", 1).stdout
    assert f"{first['importance']['value']:.3f} ± " in printed
    sizes = printed.partition("held-out error")[2].splitlines()[1:4]
    assert [line.split()[0] for line in sizes] == ["1", "2", "4"]


def test_runs_without_importances_say_why(automl):
    search(automl, table(), "--model", "l2_logistic", "--outer", "none")
    assert "no outer folds" in " ".join(automl("features", 1).stdout.split())
    shutil.copy(RELEASED, "old.db")
    assert "holds no importances" in " ".join(
        automl("features", 1, "--db", "old.db").stdout.split()
    )
    views = "SELECT count(*) FROM feature_results JOIN class_results USING (run_id)"
    assert int(automl("query", views, "--db", "old.db", "--csv").stdout.split()[1]) > 0

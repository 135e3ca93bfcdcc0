"""--simple names the run's simple model in every command that takes it."""

import json
import re
from pathlib import Path

from cli.tables import SEARCH, write_table

MODELS = ("--model", "l1_logistic", "--model", "l2_logistic_rbf", "--scorer", "f_test")
MODELS += ("--trials", 8)


def test_predict_features_and_export_use_the_simple_model(automl):
    write_table()
    shown = json.loads(automl(*SEARCH, *MODELS, "--json").stdout)
    assert shown["simple_model"]["features"] == ["signal"] != shown["model"]["features"]
    listed = automl("features", 1, "--simple").stdout
    assert re.search(r"signal +yes", listed)
    assert not re.search(r"noise\d +yes", listed)

    Path("new.csv").write_text("signal\n-1\n4\n")
    assert "noise1" in automl("predict", 1, "new.csv", status=1).stderr
    predicted = automl("predict", 1, "new.csv", "--simple", "--json").stdout
    assert [row["prediction"] for row in json.loads(predicted)] == ["no", "yes"]
    automl("export", 1, "--simple", "-o", "out")
    assert automl("predict", "out/model.json", "new.csv", "--json").stdout == predicted


def test_a_search_with_no_additive_model_says_so(automl):
    write_table()
    shown = json.loads(automl(*SEARCH, "--model", "l2_logistic_rbf", "--json").stdout)
    assert shown["simple_model"] is None
    assert "no simple model" in automl("predict", 1, "data.csv", "--simple", status=1).stderr

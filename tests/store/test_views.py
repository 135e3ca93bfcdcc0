"""The example queries, on both kinds of database, against what pandas makes of the exports."""

import json

import numpy as np
import pandas as pd
import pytest

from cli.tables import EXAMPLES, LINEAR, SEARCH, write_table

QUERIES = (EXAMPLES / "queries.sql").read_text("utf-8").split("\n\n")


def test_the_views_answer_with_names(automl, location):
    def printed(*words):
        return json.loads(automl(*words, "--db", location, "--json").stdout)

    def answer(comment):
        [sql] = [own for own in QUERIES if own.startswith(f"-- {comment}")]
        return pd.DataFrame(printed("query", sql))

    write_table(labels=("well", "aa 'ill'"))  # neither the shorter label nor the first comes first
    run = printed(*LINEAR)
    automl("export", 1, "--db", location)
    held_out, trials = pd.read_csv("run-1/held_out.csv"), pd.read_csv("run-1/trials.csv")

    [auc] = answer("AUC by data set").itertuples()
    assert (auc.data_path, auc.target) == (run["data"], "y")
    assert auc.auc == run["estimates"]["auc"]["value"]

    listed = pd.json_normalize(printed("features", 1, "--simple")).set_index("name")
    found = answer("How often each feature").set_index("feature")
    expected = listed.loc[found.index, ["frequency", "in_model", "importance.value"]]
    assert (found.index[0], len(found)) == ("signal", len(listed))
    np.testing.assert_allclose(found.drop(columns="folds"), expected.astype(float))

    calibration = answer("Calibration")
    for label in run["classes"]:
        ranked = held_out.sort_values(f"p_{label}")
        cells = np.column_stack([ranked[f"p_{label}"], ranked["actual"] == label])
        own = calibration.loc[calibration["label"] == label, ["predicted", "observed"]]
        assert own.to_numpy() == pytest.approx(cells.reshape(5, -1, 2).mean(axis=1))

    tuned = trials[trials["model"] == "l2_logistic"].sort_values(["inner_score", "trial"])
    best = tuned.drop_duplicates("outer_fold")["params"].map(lambda own: json.loads(own)["lambda"])
    found = answer("Which parameter values")
    assert dict(zip(found["value"].map(float), found["searches"], strict=True)) == dict(
        best.value_counts()
    )


def test_the_views_give_options_baselines_and_a_regressions_predictions(automl, location):
    def printed(*words):
        return json.loads(automl(*words, "--db", location, "--json").stdout)

    y = np.array(write_table(labels=()), float)
    run = printed(*SEARCH, "--model", "ridge", "--seed", 3, "--independent")
    options = {row["option"]: row["value"] for row in printed("query", "SELECT * FROM run_options")}
    assert [options[name] for name in ("seed", "outer", "independent")] == ["3", "1x3", "true"]
    assert "ridge" in json.loads(options["models"])
    [rmse] = printed("query", "SELECT * FROM run_results WHERE metric = 'rmse'")
    assert rmse["baseline"] == pytest.approx(y.std())
    rows = pd.DataFrame(printed("query", "SELECT * FROM prediction_results ORDER BY data_row"))
    assert rows["actual_value"].tolist() == y.tolist()
    errors = rows["predicted_value"] - y
    assert np.sqrt((errors**2).mean()) == pytest.approx(run["estimate"]["value"])

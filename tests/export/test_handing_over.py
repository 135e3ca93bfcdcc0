"""Intervals, explanations and the warning of training rows, as a user meets them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from automl_core import load_model
from cli.tables import LINEAR, SEARCH, read_csv, write_table

RELEASED = Path(__file__).parents[1] / "store" / "released" / "0.1.0.db"
NEIGHBOURS = """
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from automl_core.plugin import Model, hookimpl

def nearest(params=None):
    return KNeighborsClassifier(algorithm="brute")

@hookimpl
def automl_models():
    return [
        Model(name="knn", build=nearest),
        Model(name="scaled", build=lambda _: make_pipeline(MinMaxScaler(), nearest())),
        Model(name="qda", build=lambda _: QuadraticDiscriminantAnalysis()),
    ]
"""


@pytest.mark.parametrize("simple", [[], ["--simple"]], ids=["final", "simple"])
def test_a_run_its_file_and_python_give_the_same_interval_and_reasons(automl, simple):
    write_table(labels=())
    automl(*SEARCH, "--model", "ridge_rbf", "--model", "lasso")
    flags = ("data.csv", "--interval", 0.8, "--explain", "--json")
    result = automl("predict", 1, *flags, *simple)
    automl("export", 1, *simple)
    assert automl("predict", "run-1/model.json", *flags).stdout == result.stdout
    assert "no promise for any one row" in result.stderr

    found, rows = pd.DataFrame(json.loads(result.stdout)), pd.read_csv("data.csv", index_col="id")
    assert f"contributions are {found['explanation'][0]}" in result.stderr
    held_out = pd.read_csv("run-1/held_out.csv")
    margin = (held_out["actual"] - held_out["prediction"]).abs().sort_values().iloc[48]
    assert list(found["high"] - found["prediction"]) == pytest.approx([margin] * 60)
    added = found["base"] + found.filter(like="contribution_").sum(axis=1)
    assert list(added) == pytest.approx(list(found["prediction"]))

    model, found = load_model("run-1/model.json"), found.set_index(rows.index)
    ends = ["prediction", "low", "high"]
    pd.testing.assert_frame_equal(model.predict_interval(rows, 0.8), found[ends])
    pd.testing.assert_frame_equal(model.explain(rows), found.drop(columns=ends[1:]))


def test_a_set_is_a_list_in_json_and_one_cell_in_a_table(automl):
    write_table(labels=("a|b", "c"))
    automl(*LINEAR)
    predict = ("predict", 1, "data.csv", "--interval", 0.98)
    sets = [row["set"] for row in json.loads(automl(*predict, "--json").stdout)]
    cells = [row["set"] for row in read_csv(automl(*predict).stdout)]
    assert cells[sets.index(["c", "a|b"])] == 'c|"a|b"'
    automl(*predict, "-o", "out.xlsx")
    assert list(pd.read_excel("out.xlsx", engine="calamine")["set"]) == cells


def test_a_run_with_no_outer_folds_says_why_it_has_no_interval(automl):
    write_table()
    automl(*LINEAR, "--outer", "none")
    assert (
        "with outer folds" in automl("predict", 1, "data.csv", "--interval", 0.9, status=1).stderr
    )


@pytest.mark.parametrize(
    ("model", "warned"),
    [("l2_logistic_rbf", 1), ("knn", 1), ("scaled", 1), ("qda", 0), ("gaussian_nb", 0)],
)
def test_export_warns_of_training_rows(automl, model, warned):
    write_table()
    Path("plugin.py").write_text(NEIGHBOURS, "utf-8")
    automl(
        *SEARCH, "--outer", "none", "--strategy", "all", "--model", model, "--plugin", "plugin.py"
    )
    assert automl("export", 1).stderr.count("holds 60 of the training rows") == warned


def test_models_of_the_first_release_get_intervals_and_reasons_but_no_equation(automl):
    shutil.copyfile(RELEASED, "automl.db")
    for run in json.loads(automl("runs", "--json").stdout):
        level = ["--interval", 0.8] if run["estimate"] else []
        result = automl("predict", run["run"], RELEASED.with_suffix(".csv"), "--explain", *level)
        assert "every cell missing" in result.stderr
        assert "earlier release" in automl("export", run["run"], "--as", "sql", status=1).stderr
        assert "training rows" not in automl("export", run["run"]).stderr


def test_a_kernel_model_that_never_counted_its_rows_is_warned_of(automl):
    write_table()
    automl(*SEARCH, "--outer", "none", "--model", "l2_logistic_rbf")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        without = "json_remove(document, '$.members[0].training_rows')"
        connection.execute(f"UPDATE models SET document = {without}")
    assert "holds 60 of the training rows" in automl("export", 1).stderr

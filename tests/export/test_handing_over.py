"""Intervals, explanations and what a shared file holds, as a user meets them."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_core import load_model
from automl_core.core.options import ReadOptions
from automl_core.io.files import read_dataset
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.store.stored import open_run
from cli.tables import LINEAR, SEARCH, read_csv, write_table
from export import awkward

RELEASED = Path(__file__).parents[1] / "store" / "released" / "0.1.0.db"
PLUGIN = """
from sklearn.naive_bayes import GaussianNB
from automl_core.plugin import Model, hookimpl

@hookimpl
def automl_models():
    return [
        Model(name="silent", build=lambda _: GaussianNB()),
        Model(name="declared", build=lambda _: GaussianNB(), keeps_rows=False),
    ]
"""


@pytest.mark.parametrize("simple", [[], ["--simple"]], ids=["final", "simple"])
def test_a_run_its_file_and_python_give_the_same_interval_and_reasons(automl, simple):
    write_table(labels=())
    automl(*SEARCH, "--model", "ridge_rbf", "--model", "lasso")
    flags = ("data.csv", "--interval", 0.8, "--explain", "--json")
    result = automl("predict", 1, *flags, *simple)
    automl("export", 1, "--with-rows", *simple)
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
    predict = ("predict", 1, "data.csv", "--interval", 0.96)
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
    ("model", "status"),
    [("l2_logistic_rbf", 1), ("silent", 1), ("declared", 0), ("gaussian_nb", 0)],
)
def test_export_writes_training_rows_only_when_asked(automl, model, status):
    write_table()
    Path("plugin.py").write_text(PLUGIN, "utf-8")
    automl(*SEARCH, "--outer", "none", "--model", model, "--plugin", "plugin.py")
    said = automl("export", 1, status=status).stderr
    assert ("--with-rows" in said, Path("run-1").exists()) == (status, not status)
    assert "--simple" not in said
    automl("export", 1, "--with-rows")


def test_a_model_that_keeps_rows_offers_the_simple_one(automl):
    write_table(labels=())
    models = ("--model", "ridge_rbf", "--model", "ridge", "--param", "ridge.lambda=100")
    automl(*SEARCH, "--outer", "none", *models)
    assert "--simple" in automl("export", 1, status=1).stderr
    automl("export", 1, "--simple")


def private_table():
    """The target follows `dose` and `ward`. The other columns, and one ward, point to people."""
    rng, rows = np.random.default_rng(0), range(90)
    dose, ward = rng.normal(size=90), np.array(["east", "west", "Secretward"])[[2, 2, *[0, 1] * 44]]
    dose[10:20] = np.nan
    return {
        "Secretweight": 71234.5 + rng.normal(size=90).round(2) / 100,
        "Secretcarer": [f"Secretname{row % 6}" for row in rows],
        "dose": ["" if np.isnan(x) else x for x in dose],
        "notes": [f"ring Secretnumber{row} about it" for row in rows],
        "ward": ward,
        "y": np.nan_to_num(dose, nan=2) + 3 * (ward == "west") + rng.normal(0, 0.1, 90),
    }


@pytest.mark.parametrize(
    "flags",
    [
        "--model lasso --param lasso.lambda=0.2 --strategy all",
        "--model extra_trees --strategy top_k --max-features 2",
        "--model ridge --strategy all --drop Secretweight --drop Secretcarer",
    ],
)
def test_shared_files_hold_nothing_unused_or_rare_and_predict_alike(automl, flags):
    awkward.write("data.csv", private_table())
    quick = "--target y --text notes --outer 1x2 --inner 2 --trials 2 --jobs 1"
    automl("search", "data.csv", *f"{quick} {flags}".split())
    automl("export", 1, "--with-rows")
    automl("report", 1, "-o", "report.html")
    shared = "".join(path.read_text("utf-8") for path in Path("run-1").iterdir()).lower()
    assert "west" in shared
    assert "secret" not in shared
    assert "71234." not in shared
    assert not re.search("secretnumber|secretward", Path("report.html").read_text("utf-8").lower())

    whole = Predictor.load(open_run("automl.db", 1).searches[-1].choice.document, Registry.load())
    table = read_dataset(Path("data.csv"), ReadOptions("y", text=("notes",))).dataset.table
    found = json.loads(automl("predict", "run-1/model.json", "data.csv", "--json").stdout)
    assert [row["prediction"] for row in found] == pytest.approx(whole.predict(table)[0], abs=1e-12)


def test_a_row_with_no_usable_value_gets_no_prediction(automl, caplog):
    awkward.write("data.csv", private_table())
    flags = "--target y --model lasso --param lasso.lambda=0.2 --strategy all --drop notes"
    automl("search", "data.csv", *f"{flags} --outer 1x2 --inner 2 --trials 1 --jobs 1".split())
    Path("new.csv").write_text("id,dose,ward\na,1,east\nb,,\nc,,north\nd,,west\n", "utf-8")
    result = automl("predict", 1, "new.csv", "--carry", "id", "--interval", 0.8, "--explain")
    rows = read_csv(result.stdout)
    assert [set(row.values()) == {row["id"], ""} for row in rows] == [False, True, True, False]
    assert "counted from 1: 2, 3." in result.stderr
    assert all(
        row["prediction"] for row in read_csv(automl("predict", 1, "new.csv", "--as-is").stdout)
    )
    Path("empty.csv").write_text("id,dose,ward\na,,\n", "utf-8")
    assert automl("predict", 1, "empty.csv", status=1).stdout == ""

    automl("export", 1)
    found = load_model("run-1/model.json").predict_interval(pd.read_csv("new.csv"), 0.8)
    assert found["low"].isna().tolist() == [False, True, True, False]
    assert "no usable value" in caplog.text


def test_levels_whose_rows_were_not_counted_are_shared_only_when_asked(automl):
    shutil.copyfile(RELEASED, "automl.db")
    said = automl("export", 3, status=1).stderr
    assert "rows were not counted" in said
    assert "--with-rows" in said
    assert not Path("run-3").exists()
    assert "blue" in automl("features", 3).stdout
    automl("report", 3)
    page = Path("run-3.html").read_text("utf-8")
    assert "or may have, are left out" in page
    assert not re.search(r"(>|= )(blue|felt ill)\b", page)


def test_models_of_the_first_release_get_intervals_reasons_and_coefficients(automl):
    shutil.copyfile(RELEASED, "automl.db")
    for run in json.loads(automl("runs", "--json").stdout):
        level = ["--interval", 0.8] if run["estimate"] else []
        result = automl("predict", run["run"], RELEASED.with_suffix(".csv"), "--explain", *level)
        assert "every cell missing" in result.stderr
        automl("export", run["run"], "--with-rows")
    assert "earlier release" in automl("export", 3, "--as", "sql", status=1).stderr
    assert re.search(r"dose +1\.78803 +1\.56", automl("features", 3).stdout)
    assert re.search(r"note:ill +1\.96209", automl("features", 1, "--equation").stdout)


def test_an_earlier_model_that_knows_a_rare_level_is_written_only_when_asked(automl):
    shutil.copyfile(RELEASED.with_name("0.2.0.db"), "automl.db")
    automl("export", 3, "--as", "sql")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        rare = "json_set(recipe, '$.profile.levels.colour', json('[0.96, 0.04, 0]'))"
        connection.execute(f"UPDATE runs SET recipe = {rare}")
    for form in ([], ["--as", "sql"]):
        assert "one or two training rows" in automl("export", 3, *form, status=1).stderr
        automl("export", 3, *form, "--with-rows")


def test_a_file_of_the_last_release_opens_with_a_model_that_is_gone_and_its_one_quantile(automl):
    write_table()
    automl(*SEARCH, "--model", "l2_logistic_rbf")
    automl("export", 1, "--with-rows")
    document = json.loads(Path("run-1/model.json").read_text("utf-8"))
    model, cuts = document["model"], document["intervals"]["cuts"]
    document["intervals"]["cuts"], model["formula"] = cuts[0], model.pop("equation")
    for member in model["members"]:
        member |= {"model": "l1_logistic_rbf", "training_rows": 60 * member.pop("keeps_rows")}
    del document["account"]
    document["versions"]["automl-core"] = "0.2.0"
    Path("old.json").write_text(json.dumps(document), "utf-8")
    assert (
        automl("predict", "old.json", "data.csv").stdout == automl("predict", 1, "data.csv").stdout
    )
    assert "each class" not in automl("predict", "old.json", "data.csv", "--interval", 0.8).stderr
    assert "each class" in automl("predict", 1, "data.csv", "--interval", 0.8).stderr

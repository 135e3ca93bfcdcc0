"""Databases of earlier releases, made by released/make.py, must go on working."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

RELEASED = sorted(Path(__file__).with_name("released").glob("*.db"))


@pytest.mark.parametrize("database", RELEASED, ids=lambda path: path.stem)
def test_a_released_database_opens_shows_and_predicts(automl, database):
    shutil.copyfile(database, "automl.db")  # opening it may upgrade it
    runs = json.loads(database.with_suffix(".json").read_text())
    assert len(json.loads(automl("runs", "--json").stdout)) == len(runs) > 0
    for expected in runs:
        run, model = expected["show"]["run"], expected["show"].pop("model")
        shown = json.loads(automl("show", run, "--json").stdout)
        assert expected["show"].items() <= shown.items()
        assert model.items() <= shown["model"].items()
        assert model["name"] in automl("show", run).stdout
        predicted = automl("predict", run, database.with_suffix(".csv"), "--json").stdout
        rows = [{k: v for k, v in row.items() if k != "cut_off"} for row in json.loads(predicted)]
        assert rows == [pytest.approx(row) for row in expected["predict"]]


def test_an_unfinished_run_of_another_release_says_why_it_cannot_resume(automl):
    shutil.copyfile(RELEASED[0], "automl.db")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        connection.execute("UPDATE runs SET finished_at = NULL WHERE id = 3")
    said = automl("resume", 3, "--data", RELEASED[0].with_suffix(".csv"), status=1).stderr
    assert "started by version 0.1.0" in said
    assert json.loads(automl("trials", 3, "--json").stdout)

"""Databases of earlier releases, made by released/make.py, must go on working."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

RELEASED = sorted(Path(__file__).with_name("released").glob("*.db"))


def within(shown, expected):
    """What is shown, without the keys that later releases have added."""
    if isinstance(expected, dict):
        return {key: within(shown[key], value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [within(*pair) for pair in zip(shown, expected, strict=True)]
    return shown


def assert_predicts(automl, model, rows, expected):
    predicted = within(json.loads(automl("predict", model, rows, "--json").stdout), expected)
    assert predicted == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize("database", RELEASED, ids=lambda path: path.stem)
def test_a_released_database_and_its_models_open_and_predict(automl, database):
    shutil.copyfile(database, "automl.db")  # opening it may upgrade it
    runs, rows = json.loads(database.with_suffix(".json").read_text()), database.with_suffix(".csv")
    assert len(json.loads(automl("runs", "--json").stdout)) == len(runs) > 0
    for expected in runs:
        run = expected["show"]["run"]
        shown = json.loads(automl("show", run, "--json").stdout)
        assert within(shown, expected["show"]) == expected["show"]
        assert shown["model"]["name"] in automl("show", run).stdout
        assert_predicts(automl, run, rows, expected["predict"])
        Path("model.json").write_text(json.dumps(expected["file"]))
        assert_predicts(automl, "model.json", rows, expected["predict"])


@pytest.mark.parametrize("version", ["0.2.0+site", "0.3.0"])
@pytest.mark.parametrize("database", RELEASED[:2], ids=lambda path: path.stem)
def test_an_old_model_opens_whatever_version_its_installation_stated(automl, database, version):
    shutil.copyfile(database, "automl.db")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        stamp = """UPDATE runs SET versions = json_set(versions, '$."automl-core"', ?)"""
        connection.execute(stamp, [version])
    for expected in json.loads(database.with_suffix(".json").read_text()):
        expected["file"]["versions"]["automl-core"] = version
        Path("model.json").write_text(json.dumps(expected["file"]))
        for model in (expected["show"]["run"], "model.json"):
            assert_predicts(automl, model, database.with_suffix(".csv"), expected["predict"])


def test_an_unfinished_run_of_another_release_says_why_it_cannot_resume(automl):
    shutil.copyfile(RELEASED[0], "automl.db")
    with closing(sqlite3.connect("automl.db")) as connection, connection:
        connection.execute("UPDATE runs SET finished_at = NULL WHERE id = 3")
    said = automl("resume", 3, "--data", RELEASED[0].with_suffix(".csv"), status=1).stderr
    assert "started by version 0.1.0" in said
    assert json.loads(automl("trials", 3, "--json").stdout)

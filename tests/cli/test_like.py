"""The same analysis, on the same file or on next month's."""

import json
from pathlib import Path

import pandas as pd

from cli.tables import LINEAR, write_table


def shown(automl, *words):
    return json.loads(automl(*words, "--jobs", 1, "--json").stdout)


def test_a_run_like_another_takes_its_options_but_those_given(automl):
    write_table()
    pd.read_csv("data.csv").to_csv("data.csv", sep="#", index=False)
    options = "--separator", "#", "--drop", "noise2", "--seed", 7, "--positive", "no"
    first = shown(automl, *LINEAR, *options, "--name", "May")
    again = shown(automl, "search", "data.csv", "--like", 1)
    assert (again["estimates"], again["settings"]) == (first["estimates"], first["settings"])

    write_table("june.csv", seed=1)
    june = shown(automl, "search", "june.csv", "--like", 1, "--separator", ",", "--seed", 0)
    assert (june["features"], june["settings"]) == (2, first["settings"] | {"seed": 0})
    names = automl("query", "SELECT name FROM run_details ORDER BY run_id", "--json").stdout
    assert [row["name"] for row in json.loads(names)] == ["May", None, None]


def test_a_changed_labels_file_is_named(automl):
    write_table()
    table = pd.read_csv("data.csv")
    table.drop(columns="y").to_csv("data.csv", index=False)
    table[["id", "y"]].to_csv("labels.csv", index=False)
    automl(*LINEAR, "--labels", "labels.csv")
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("no", "yes", 1))
    assert "labels.csv has changed" in automl("permute", 1, status=1).stderr

"""A model.json that has lost a key is refused, or else it predicts as it did."""

import json
from pathlib import Path

import pandas as pd
import pytest

from automl_core import AutoMLError, load_model

RELEASED = Path(__file__).parents[1] / "store" / "released"
# What may be absent, since no prediction needs it.
OPTIONAL = {"validation", "versions", "profile", "params", "terms", "account", "estimator"}
BY_COLUMN = {"levels", "ranges", "units", "signs", "date_orders", "categorical", "text"}
DECIDING = {
    "classification": ("decision", "calibration", "threshold_rule", "rare"),
    "regression": ("floor",),
    "survival": ("follow_up", "slope", "offset"),
}


def objects(node):
    """Each JSON object of a model whose keys are fields."""
    if isinstance(node, list):
        yield from (found for item in node[:1] for found in objects(item))
    elif isinstance(node, dict):
        yield node
        for key in node.keys() - OPTIONAL - BY_COLUMN:
            yield from objects(node[key])


def one_of_each_task(release):
    runs = json.loads((RELEASED / f"{release}.json").read_text())
    linear = (run["file"] for run in runs[::-1] if run["file"]["model"]["members"][0]["equation"])
    return {file["model"]["task"]: file for file in linear}


@pytest.mark.parametrize("task", DECIDING)
@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_no_key_that_its_release_wrote_gets_a_default(tmp_path, release, task):
    document, path, opened = one_of_each_task(release)[task], tmp_path / "model.json", set()
    path.write_text(json.dumps(document))
    rows = pd.read_csv(RELEASED / f"{release}.csv")
    expected = load_model(path).predict(rows).tolist()
    for node in list(objects(document)):
        for key in list(node):
            value = node.pop(key)
            path.write_text(json.dumps(document))
            node[key] = value
            try:
                model = load_model(path)
            except AutoMLError:
                continue
            opened.add(key)
            assert model.predict(rows).tolist() == expected
    of_other_tasks = {key for other in DECIDING.keys() - {task} for key in DECIDING[other]}
    assert opened - of_other_tasks <= {"equation", "formula", "keeps_rows", "training_rows"}

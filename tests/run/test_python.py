import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_core import load_model
from automl_core.account.documents import estimates_document
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Workers
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.io.frames import from_python
from automl_core.job import job_from_dataset
from automl_core.plugin.registry import Registry
from automl_core.run import run_job
from automl_core.search.planning.plan import make_plan
from automl_core.store.database import open_database
from cli.tables import LINEAR, write_table


@pytest.fixture
def exported(automl):
    write_table()
    automl(*LINEAR)
    automl("export", 1)
    return Path("run-1/model.json")


def test_a_loaded_model_predicts_frames_and_arrays_as_the_command_does(automl, exported):
    expected = pd.DataFrame(json.loads(automl("predict", 1, "data.csv", "--json").stdout))
    model, frame = load_model(exported), pd.read_csv("data.csv")
    assert model.classes_.tolist() == ["no", "yes"]
    for X in (frame, frame.iloc[:, ::-1], frame[["signal", "noise1", "noise2"]].to_numpy()):
        assert model.predict(X).tolist() == expected["prediction"].tolist()
        np.testing.assert_allclose(model.predict_proba(X), expected[["p_no", "p_yes"]])
    with pytest.raises(AutoMLError, match="'signal'"):
        model.predict(frame.drop(columns="signal"))


def test_what_is_not_a_model_of_this_release_is_refused(exported):
    good = json.loads(exported.read_text())
    for text, message in [
        (json.dumps(good | {"format_version": 99}), "newer release"),
        (json.dumps(good | {"model": {}}), "damaged"),
        (json.dumps(good)[:-9], "not JSON"),
        ("[]", "other JSON"),
    ]:
        exported.write_text(text)
        with pytest.raises(AutoMLError, match=message):
            load_model(exported)


def test_data_in_memory_gives_the_commands_result_with_or_without_a_database(automl, exported):
    frame = pd.read_csv("data.csv")
    table, recipe, _ = from_python(frame[["signal", "noise1", "noise2"]])
    dataset = Dataset(table, RowInfo(np.array(frame["y"] == "yes", np.intp)), ("no", "yes"))
    settings = Settings(("l2_logistic",), ("f_test",), trials=3, outer="1x3", inner=2)
    job = job_from_dataset(
        dataset, recipe, make_plan(dataset, settings, Registry.load()), Workers()
    )

    steps = []
    alone = run_job(job, progress=lambda *step: steps.append(step))
    stored = run_job(job, open_database("automl.db"))
    assert steps == [(done, 4) for done in range(5)]
    assert (alone.run, stored.run) == (None, 2)
    assert alone.outcome == stored.outcome
    for run in (1, 2):
        shown = json.loads(automl("show", run, "--json").stdout)
        assert shown["estimates"] == estimates_document(alone.outcome.estimates)
    assert automl("predict", 2, "data.csv").stdout == automl("predict", 1, "data.csv").stdout
    assert "fitted from Python" in automl("permute", 2, status=1).stderr

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLError, load_model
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

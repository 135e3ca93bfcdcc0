"""New rows are refused if a column is plainly not what the model was trained on."""

import re
from copy import copy

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLError, AutoRegressor
from cli.tables import read_csv
from hazards.surfaces import QUICK, fit, noise, search


def patients(rows, seed):
    z = noise(rows, 6, seed)
    table = pd.DataFrame(
        {
            "glucose": (120 + 30 * z["v0"]).round().mask(np.arange(rows) == 3, 0),
            "mass": (32 + 7 * z["v1"]).round(1),
            "age": (50 + 11 * z["v2"]).round(),
            "sex": (z["v3"] > 0) * 1,
            "smoker": np.where(z["v4"] > 0, "yes", "no"),
        }
    )
    return table.assign(y=(z.sum(axis=1) > 0) * 1)


TRAINING, NEW = patients(150, 0), patients(80, 1)


@pytest.fixture(scope="module")
def model():
    return fit(TRAINING)


def predict(automl, rows, *flags, status=0):
    rows.to_csv("new.csv", index=False)
    return automl("predict", 1, "new.csv", *flags, status=status)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("glucose", NEW["glucose"] / 18),
        ("glucose", NEW["glucose"] / 2.2),
        ("glucose", NEW["glucose"] * 0),
        ("mass", NEW["mass"] * 2.2),
        ("mass", NEW["mass"] + 273),
        ("mass", (NEW["mass"] - 32) / 7),
        ("mass", NEW["mass"].where(NEW.index == 0)),
        ("age", NEW["age"] * 12),
        ("sex", NEW["sex"] + 1),
        ("sex", (NEW.index < 3) + 1),
        ("sex", NEW.index % 3),
        ("smoker", NEW["smoker"].map({"yes": "ja", "no": "nein"})),
        ("smoker", (NEW.index < 5) + 1),
        ("smoker", NEW["smoker"].where(NEW.index == 0)),
    ],
)
def test_a_column_in_another_unit_or_coding_is_refused(model, name, values):
    rows = NEW.assign(**{name: values})
    with pytest.raises(AutoMLError, match=f"{name!r} is not what the model was.*as_is=True"):
        model.predict(rows)
    assert len(copy(model).set_params(as_is=True).predict(rows)) == 80


def test_the_commands_refuse_or_tell_what_is_unlike_training(automl):
    search(automl, TRAINING)
    rows, cause = NEW.assign(mass=NEW["mass"] * 2.2), "Column 'mass' is not what the model was"
    refusal = predict(automl, rows, status=1)
    assert (refusal.stdout, cause in refusal.stderr) == ("", True)
    assert "--as-is" in automl("evaluate", 1, "new.csv", status=1).stderr
    done = predict(automl, rows, "--as-is")
    assert (len(read_csv(done.stdout)), cause in done.stderr) == (80, True)
    predict(automl, NEW.assign(**dict.fromkeys(NEW.columns[:-1])), status=1)

    assert "training" not in predict(automl, NEW).stderr
    assert "differ from training: 'age'" in predict(automl, NEW.assign(age=NEW["age"] + 30)).stderr
    said = predict(automl, NEW[:1].assign(age=TRAINING["age"].max() + 5)).stderr
    assert re.search("column 'age'.* is outside the", said)


@pytest.mark.parametrize(
    "spelt",
    [
        {"smoker": NEW["smoker"].str[0].str.upper()},
        {"smoker": NEW["smoker"] == "yes"},
        {"smoker": (NEW["smoker"] == "yes") * 1},
        {"sex": np.where(NEW["sex"], "Yes", "No")},
    ],
    ids=["Y and N", "True for yes", "1 for yes", "Yes for 1"],
)
def test_a_spelling_that_can_mean_only_one_thing_is_matched(model, spelt, caplog):
    assert (model.predict_proba(NEW.assign(**spelt)) == model.predict_proba(NEW)).all()
    assert caplog.messages == []


def test_an_older_and_sicker_cohort_is_predicted_and_its_shifts_are_told(model, caplog):
    assert len(model.predict(NEW.assign(age=NEW["age"] * 1.8, glucose=NEW["glucose"] * 1.4))) == 80
    assert "Columns differ from training: 'age', 'glucose'" in caplog.text


def test_a_cohort_with_one_more_grade_is_predicted_and_a_recoded_one_is_not(caplog):
    model = fit(TRAINING.assign(grade=3 - TRAINING["y"] * (TRAINING.index % 2)))
    assert len(model.predict(NEW.assign(grade=1 + NEW.index % 3))) == 80
    assert "Columns differ from training: 'grade'" in caplog.text
    for recoded in (1 + NEW.index % 2, 3 + NEW.index % 2, np.resize([2, 3, 6], 80)):
        with pytest.raises(AutoMLError, match="'grade' is not what"):
            model.predict(NEW.assign(grade=recoded))


def test_a_random_part_of_a_wide_skewed_table_is_not_refused():
    genes = np.exp(noise(62, 1500)).assign(y=np.arange(62) % 2)
    model = fit(genes[:30], outer=None)
    assert len(model.model_["features"]) == 1500
    for rows in (5, 10, 32):
        assert len(model.predict(genes[-rows:])) == rows
    with pytest.raises(AutoMLError, match="'v7' is not what"):
        model.predict(genes[30:].assign(v7=1000 * genes["v7"]))


def test_a_feature_named_y_is_not_taken_for_the_target():
    X = noise(60, 2).assign(y=5 + noise(60, 1, seed=3)["v0"])
    prices = np.random.default_rng(9).normal(4000, 900, 60)
    assert len(AutoRegressor(models="ridge", **QUICK).fit(X, prices).predict(X)) == 60


def test_a_code_that_training_lacked_is_missing(model):
    gone = NEW.index < 4
    coded, empty = (NEW.assign(mass=NEW["mass"].mask(gone, cell)) for cell in (-999, np.nan))
    assert (model.predict_proba(coded) == model.predict_proba(empty)).all()

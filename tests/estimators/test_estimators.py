import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse as sp
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from automl_core import AutoClassifier, AutoMLError, AutoRegressor

QUICK = {"trials": 2, "inner": 2, "outer": None}
ONE = QUICK | {"trials": 1, "strategies": "all"}
LINEAR = ONE | {"models": "l2_logistic"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    dose, colour = rng.normal(size=60).round(3), rng.choice(["red", "blue"], 60)
    return pd.DataFrame(
        {
            "dose": dose,
            "noise": rng.normal(size=60).round(3),
            "colour": colour,
            "ward": np.arange(60) % 12,
            "y": np.where(dose + (colour == "red") > 0.5, 10, 2),
        }
    )


@pytest.mark.parametrize(
    "estimator",
    [AutoClassifier(models="l2_logistic", **ONE), AutoRegressor(models="ridge", **ONE)],
    ids=["classifier", "regressor"],
)
def test_scikit_learns_checks_pass(estimator):
    reason = "A weight is no repeated row, and these checks leave 9 rows where a search needs 10."
    unmet = {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}
    results = check_estimator(estimator, on_skip=None, expected_failed_checks=unmet)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_works_in_pipelines_clones_and_grids(frame):
    X, y = frame[["dose", "noise"]], frame["y"]
    estimator = AutoClassifier(models=["gaussian_nb"], **QUICK)
    assert cross_val_score(make_pipeline(StandardScaler(), clone(estimator)), X, y).mean() > 0.7
    grid = GridSearchCV(estimator, {"trials": np.arange(1, 3)}, cv=2, error_score="raise")
    assert grid.fit(X, y).best_score_ > 0.7


def test_it_gives_the_commands_result(automl, frame):
    frame.to_csv("data.csv", index=False)
    flags = ["--trials=4", "--outer=2x3", "--inner=2", "--jobs=1", "--seed=3", "--json"]
    shown = json.loads(automl("search", "data.csv", "--target=y", "--group=ward", *flags).stdout)
    X = frame.drop(columns=["y", "ward"])
    model = AutoClassifier(trials=4, outer="2x3", inner=2, random_state=3, db="automl.db")
    model.fit(X, frame["y"], groups=frame["ward"])
    assert model.estimates_ == shown["estimates"]
    assert (model.model_, model.verdict_) == (shown["model"], shown["verdict"])
    assert (model.baseline_, model.families_) == (shown["baseline"], shown["families"])
    assert (
        automl("predict", model.run_, "data.csv").stdout == automl("predict", 1, "data.csv").stdout
    )


def test_labels_keep_their_type_and_probabilities_follow_classes(frame):
    X = frame[["dose", "colour"]]
    model = pickle.loads(pickle.dumps(AutoClassifier(**LINEAR).fit(X, frame["y"])))
    assert model.classes_.tolist() == [2, 10]
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    assert (model.predict(X) == frame["y"]).mean() > 0.9
    assert model.estimates_ == {}


def test_a_frames_columns_are_matched_by_name(frame):
    model = AutoClassifier(**LINEAR).fit(frame[["dose", "colour"]], frame["y"])
    expected = model.predict_proba(frame[["dose", "colour"]])
    np.testing.assert_array_equal(model.predict_proba(frame.iloc[:, ::-1]), expected)
    with pytest.raises(AutoMLError, match="'dose'"):
        model.predict(frame[["colour"]])


def test_a_regression_on_sparse_input_has_an_interval():
    X = sp.random_array((80, 20), density=0.3, rng=0, format="csr")
    y = 5 * X[:, [3]].toarray().ravel()
    rmse = AutoRegressor(trials=3, outer=3, feature="x3").fit(X, y).estimates_["rmse"]
    assert rmse["low"] <= rmse["value"] <= rmse["high"] < y.std() / 2


def test_warnings_are_kept_and_logged(frame, caplog):
    model = AutoClassifier(**LINEAR).fit(frame[["dose"]].assign(copy=frame["y"]), frame["y"])
    assert model.warnings_[0]["code"] == "near_copy_of_target"
    assert "'copy'" in caplog.text


@pytest.mark.parametrize("name", ["y", "groups"])
def test_a_missing_label_or_group_is_refused(frame, name):
    given = {"y": frame["colour"], "groups": frame["ward"]}
    given[name] = given[name].where(frame.index != 7)
    with pytest.raises(AutoMLError, match=f"needs a group|Input {name} contains NaN"):
        AutoClassifier(**LINEAR).fit(frame[["dose"]], **given)


@pytest.mark.parametrize(("dtype", "labels"), [("Int64", "[0, 1]"), ("boolean", "[False, True]")])
def test_nullable_labels_do_not_become_floats(frame, dtype, labels):
    y = (frame["y"] == 10).astype(dtype)
    model = AutoClassifier(positive=y[0], **LINEAR).fit(frame[["dose"]], y)
    assert str(model.classes_.tolist()) == labels


def test_a_level_that_training_never_saw_is_logged(frame, caplog):
    model = AutoClassifier(keep="colour", **LINEAR).fit(frame[["dose", "colour"]], frame["y"])
    model.predict(frame.assign(colour="green"))
    assert "'green' was rare or absent in training" in caplog.text


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, lambda X: pl.from_pandas(X).lazy()])
def test_any_data_frame_acts_as_the_pandas_one(frame, convert):
    X = frame[["dose", "noise", "colour"]]
    expected = AutoClassifier(**LINEAR).fit(X, frame["y"]).predict_proba(X)
    model = AutoClassifier(**LINEAR).fit(convert(X), pl.from_pandas(frame["y"]))
    assert model.feature_names_in_.tolist() == list(X)
    np.testing.assert_array_equal(model.predict_proba(convert(X.iloc[:, ::-1])), expected)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (pd.Series([0.0, 1.0]), 0),
        (pd.Series([0.0, 1.0]), "0"),
        (pd.Series([False, True]), 0),
        (pd.Series([0, 1]), False),
        (pd.Series([2, 10], dtype=object), 2.0),
        (pd.Series([False, True], dtype=object), False),
        (pd.Series([1, "many"]), 1),
        (pd.Series([0.5, 1.5], dtype="category"), 0.5),
        (pd.Series(pd.cut([1, 2], [0, 1, 2])), pd.Interval(0, 1)),
        (pd.Series(pd.to_datetime(["2024-01-01", "2025-01-01"])), pd.Timestamp("2024-01-01")),
    ],
)
def test_labels_and_positive_work_in_any_type(frame, labels, positive):
    y = labels.iloc[(frame["dose"] > 0).astype(int)]
    model = AutoClassifier(positive=positive, **LINEAR).fit(frame[["dose"]], y)
    assert (model.predict(frame[["dose"]]) == y).mean() > 0.9
    [answer] = model.reasons(frame[["dose"]][:1], 1)["answer"]
    assert answer.startswith(f"Risk of {model.classes_.astype(str)[0]}: ")


def test_one_label_in_two_types_is_refused(frame):
    with pytest.raises(AutoMLError, match="two types"):
        AutoClassifier(**LINEAR).fit(frame[["dose"]], pd.Series([1, "1", "a"] * 20))


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("1970-01-01", tz="UTC")])
def test_a_target_of_times_is_in_days_whatever_its_unit(frame, start, unit):
    X, days = frame[["ward"]], frame["ward"] * 2
    y = (start + pd.to_timedelta(days, unit="D")).dt.as_unit(unit)
    model = AutoRegressor(models="ridge", **QUICK).fit(X, y)
    np.testing.assert_allclose(model.predict(X), days, atol=0.5)
    assert model.score(X, y) > 0.99


def test_a_refit_that_raises_leaves_the_model_whole(frame):
    X = frame[["dose"]]
    model = AutoClassifier(**LINEAR).fit(X, frame["y"])
    before = model.predict(X)
    with pytest.raises(AutoMLError):
        model.set_params(metric="nonesuch").fit(frame[["noise", "ward"]], frame["colour"])
    np.testing.assert_array_equal(model.predict(X), before)
    assert model.feature_names_in_.tolist() == ["dose"]

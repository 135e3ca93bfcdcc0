"""A model file among scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer

from automl_core import AutoClassifier, AutoSurvival, load_model
from report.runs import search, table

X = pd.DataFrame(table())
Y = pd.Series(np.where(X.pop("y") == "yes", 10, 9))  # as text, 10 sorts first
QUICK = {"strategies": "all", "trials": 1, "inner": 2, "outer": None, "db": "automl.db"}


@pytest.mark.parametrize("y", [Y, Y == 10, Y.astype(str)], ids=lambda y: str(y.dtype))
def test_a_loaded_model_gives_labels_in_their_type_and_scores_as_the_estimator(automl, y):
    model = AutoClassifier(**QUICK, models="l2_logistic").fit(X, y)
    [file] = model.export("model.json")
    text, typed = (load_model(file, labels=form) for form in ("text", "original"))
    assert text.predict(X).tolist() == model.predict(X).astype(str).tolist()
    assert list(map(repr, typed.predict(X).tolist())) == list(map(repr, model.predict(X).tolist()))
    assert text.score(X, y.astype(str)) == typed.score(X, y) == model.score(X, y)
    for scorer in map(get_scorer, ["roc_auc", "neg_log_loss"]):
        assert scorer(typed, X, y) == scorer(model, X, y)


@pytest.mark.parametrize("labels", [(9, 10), ()])
def test_a_model_from_a_file_works_with_permutation_importance(automl, labels):
    search(
        automl,
        table(labels),
        "--feature",
        "signal",
        "--model",
        "l2_logistic" if labels else "ridge",
    )
    automl("export", 1)
    rows, loaded = pd.read_csv("data.csv"), load_model("run-1/model.json")
    y = rows.pop("y")
    found = permutation_importance(loaded, rows, y, n_repeats=2, random_state=0).importances_mean
    assert found[0] > 0.2 > max(found[1:])
    if labels:
        assert (loaded.predict(rows) == y).mean() > 0.85
        answers = loaded.predict_interval(rows, 0.5)
        assert answers["prediction"].tolist() == loaded.predict(rows).tolist()
        assert [labels[0] for labels in answers["set"]] == loaded.predict(rows).tolist()


def test_a_row_with_no_usable_value_gets_no_label_and_can_still_be_scored(automl):
    fitted = AutoClassifier(**QUICK, models="l2_logistic").fit(X, Y)
    automl("export", 1)
    rows = X.copy()
    rows.iloc[0] = np.nan
    for model in (fitted, load_model("run-1/model.json")):
        assert model.predict(rows).tolist() == [None, *model.predict(X)[1:]]
        assert np.isnan(model.predict_proba(rows)).any(axis=1).nonzero()[0].tolist() == [0]
        assert model.explain(rows)["prediction"].isna().sum() == 1
        assert model.score(rows, Y) > 0.8
    assert load_model("run-1/model.json", as_is=True).predict(rows)[0] in (9, 10)


def test_labels_that_would_be_one_number_stay_text(automl):
    search(
        automl,
        table(("2.1", "2.10", "3")),
        "--feature",
        "signal",
        "--model",
        "gaussian_nb",
        "--task",
        "classification",
    )
    automl("export", 1)
    typed = load_model("run-1/model.json")
    assert typed.classes_.tolist() == ["2.1", "2.10", "3"]


def test_a_survival_model_remembers_which_label_is_the_event(automl):
    days = np.exp(np.random.default_rng(1).normal(-X["signal"]))
    y = pd.DataFrame({"days": days, "state": np.resize(["ill", "ill", "well"], 48)})
    model = AutoSurvival(**QUICK, models="l2_cox", positive="ill").fit(X, y)
    automl("export", 1)
    loaded = load_model("run-1/model.json")
    assert loaded.score(X, y) == model.score(X, y) > 0.75
    found = permutation_importance(loaded, X, y, n_repeats=1, random_state=0).importances_mean
    assert found[0] > 0.2 > max(found[1:])

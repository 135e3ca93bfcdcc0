"""A transformer is fitted inside every fold, and stays with its model."""

import json

import numpy as np
import pandas as pd
import pytest
from optuna.samplers import RandomSampler
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, load_model
from plugins.builtin import TRANSFORMERS

QUICK = {"outer": None, "inner": 2, "trials": 1}


def correlated(rows=80, gaps=0.0):
    """Four noisy readings of one quantity, a colour, and a target that needs both."""
    rng = np.random.default_rng(0)
    hidden, red = rng.normal(size=rows), rng.random(rows) < 0.5
    X = pd.DataFrame(9 + hidden[:, None] + rng.normal(0, 0.1, (rows, 4)), columns=list("abcd"))
    X = X.mask(rng.random(X.shape) < gaps)
    return X.assign(colour=np.where(red, "red", "blue")), hidden + 2 * red


def test_selecting_from_noise_stays_at_chance_inside_the_folds_and_not_before_them():
    X, y = np.random.default_rng(0).normal(size=(60, 1000)), np.arange(60) % 2
    options = {"models": "l2_logistic", "outer": "2x3", "inner": 2, "trials": 1}
    inside = AutoClassifier(preprocess=SelectKBest(k=20), **options).fit(X, y)
    before = AutoClassifier(**options).fit(SelectKBest(k=20).fit_transform(X, y), y)
    assert inside.estimates_["auc"]["value"] < 0.65
    assert before.estimates_["auc"]["value"] > 0.9


def test_the_model_is_that_of_a_scikit_learn_pipeline():
    X, y = correlated()
    X, step = X[list("abcd")], make_pipeline(FunctionTransformer(np.log), PCA(2))
    model = AutoRegressor(
        models="ridge", params={"ridge": {"lambda": 0.1}}, preprocess=step, **QUICK
    )
    oracle = make_pipeline(step, StandardScaler(), Ridge(0.1 * len(y))).fit(X, y)
    assert model.fit(X, y).predict(X) == pytest.approx(oracle.predict(X))


@pytest.mark.parametrize("step", ["pca", "iterative_imputation", PCA(1), KNNImputer()], ids=str)
def test_categories_and_missing_cells_get_through_and_the_stored_model_agrees(step, automl):
    X, y = correlated(gaps=0.1)
    model = AutoRegressor(models="ridge", preprocess=step, db="automl.db", **QUICK).fit(X, y)
    assert model.score(X, y) > 0.9
    automl("export", 1, *["--with-rows"] * (not isinstance(step, str)))
    assert load_model("run-1/model.json").predict(X) == pytest.approx(model.predict(X))
    parts = model.explain(X).filter(regex="^(base|contribution_)")
    assert parts.sum(axis=1).to_numpy() == pytest.approx(model.predict(X))


def test_a_text_s_terms_can_be_transformed():
    y = np.arange(40) % 2
    X = pd.DataFrame({"note": np.where(y, "high fever", "no fever at all"), "ward": [*"aabb" * 10]})
    model = AutoClassifier(models="l2_logistic", text="note", preprocess=TruncatedSVD(2), **QUICK)
    assert model.fit(X, y).score(X, y) == 1


def test_several_are_searched_with_their_parameters_and_stored(automl):
    X, y = correlated()
    X.assign(y=y).to_csv("data.csv", index=False)
    flags = ["--model", "ridge", "--preprocess", "pca", "--preprocess", "none", "--trials", 10]
    automl("search", "data.csv", "--target", "y", "--outer", "none", "--inner", 2, *flags)
    query = "SELECT transformer, transformer_params, simple FROM trial_results"
    trials = json.loads(automl("query", query, "--json").stdout)
    assert {trial["transformer"] for trial in trials} == {None, "pca"}
    assert len({trial["transformer_params"] for trial in trials}) > 2
    assert [trial["transformer"] for trial in trials if trial["simple"]] == [None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preprocess": PCA}, "neither a name nor"),
        ({"preprocess": ColumnTransformer([("log", PCA(), [0])])}, "by name or position"),
        ({"preprocess": PCA(50)}, "Every trial failed.*PCA.*n_components=50"),
        ({"sampler": RandomSampler()}, "lambda seed"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(AutoMLError, match=message):
        AutoRegressor(models="ridge", **options, **QUICK).fit(*correlated())


def test_a_transformer_that_cannot_be_stored_is_refused_before_any_search(tmp_path):
    model = AutoRegressor(preprocess=FunctionTransformer(lambda X: X), db=tmp_path / "a.db")
    with pytest.raises(AutoMLError, match="transformer 'FunctionTransformer' cannot be stored"):
        model.fit(*correlated())


def test_a_sampler_can_be_a_function_of_the_seed():
    seeds = []
    options = {"models": "ridge", "outer": "1x2", "trials": 2}
    model = AutoRegressor(sampler=lambda seed: seeds.append(seed) or RandomSampler(seed), **options)
    model.fit(*correlated())
    assert len(set(seeds)) == 3


def test_the_principal_components_are_scikit_learn_s():
    X = np.random.default_rng(0).normal(size=(30, 6)) * np.arange(1, 7)
    found = TRANSFORMERS["pca"].build({"components": 3}).fit(X, None).transform(X)
    assert np.abs(found) == pytest.approx(np.abs(PCA(3).fit_transform(X)))


def test_imputation_recovers_a_cell_from_the_columns_that_resemble_it():
    whole, gappy = (correlated(200, gaps)[0][list("abcd")].to_numpy() for gaps in (0, 0.15))
    imputer = (
        TRANSFORMERS["iterative_imputation"]
        .build({"rounds": 5, "predictors": 10})
        .fit(gappy[:100], None)
    )
    misses = (imputer.transform(gappy[100:]) - whole[100:])[np.isnan(gappy[100:])]
    assert misses.std() < 0.25 * whole.std()

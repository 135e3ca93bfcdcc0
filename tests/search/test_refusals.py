"""Options that cannot work are refused before any search, with the reason."""

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLError
from search.fits import LINEAR, fit, signal

X, Y = signal()
TABLES = {
    "two": (X, Y),
    "three": signal(classes=3),
    "number": signal(classes=0),
    "one negative": (X, np.arange(60.0) - 1),
    "text": (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(note=[f"some words of note {i % 40}" for i in range(60)]),
        Y,
    ),
    "tiny": signal(rows=9),
}


def fixing(model, **params):
    return {"models": (model,), "params": {model: params}}


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ("tiny", {}, "Too few rows"),
        ("two", {"models": ("l2_logistc",)}, "Did you mean 'l2_logistic'"),
        ("two", {"models": ("f_test",)}, "no model 'f_test'"),
        ("two", {"models": ("ridge",)}, "it does regression, and this is classification"),
        ("two", {"models": ("multinomial_nb",)}, "negative values"),
        ("number", {"models": ("ridge", "poisson")}, "never negative"),
        ("one negative", {"models": ("poisson",)}, "never negative"),
        ("text", {"models": ("gaussian_nb",)}, "no text or sparse columns"),
        ("number", {"scorers": ("t_test",)}, "scorer 't_test' does not suit"),
        ("two", {"scorers": ("f_test",), "strategies": ("forward",)}, "a conditional scorer"),
        ("two", {"scorers": ("f_test",), "strategies": ("all",)}, "of no use to all"),
        ("two", {"metric": "rmse"}, "this is classification"),
        ("two", {"metric": "sensitivity"}, "useless model could win"),
        ("two", {"metric": "acu"}, "no metric 'acu'. Choose from: error, "),
        ("two", {"positive": "z"}, "no class 'z'"),
        ("three", {"positive": 0}, "exactly two classes"),
        ("text", {"keep": ("note",)}, "is a text column.*strategies='all'"),
        ("two", {"max_features": 2, "strategies": ("all",)}, "strategies='top_k'"),
        ("two", {"outer": "half"}, "not a scheme.*holdout:0.3, loo"),
        ("two", {"preprocess": ("pac",)}, "no transformer 'pac'"),
        ("text", {"preprocess": ("pca",)}, "no text or sparse columns"),
        ("two", {"sampler": "tep"}, "no sampler 'tep'"),
        ("two", {"trials": 0}, "trials: It must be"),
        ("two", {"inner": 1}, "inner: It must be"),
        ("two", {"random_state": -1}, "random_state: It must be"),
        ("two", {"confidence": np.nan}, "confidence: It must"),
        ("two", {"time_limit": np.inf}, "time_limit: It must"),
        ("two", {"select": "simplest", "blend": 2}, "Ask for one of them"),
        ("two", {"outer": "holdout:0.001"}, "1 to hold out"),
        ("two", {"outer": "5000x10"}, "50,000 searches"),
        (
            "two",
            {**LINEAR, "params": {"ridge": {"lambda": 1}}},
            "not a model, transformer or scorer",
        ),
        ("two", fixing("l2_logistic", lamda=1), "Did you mean 'lambda'"),
        ("two", fixing("l2_logistic", **{"lambda": 0}), "must be a positive number"),
        ("two", fixing("gaussian_nb", smoothing="much"), "smoothing must be a"),
        ("two", fixing("pairwise_nb", pairs="x0+age"), "'age', which is not a feature"),
        ("two", fixing("pairwise_nb", pairs="x0+x1,x1+x2"), "'x1' twice"),
        ("two", fixing("l2_logistic_poly", degree=0), "degree must be a whole number from 1"),
        ("two", fixing("l2_logistic_poly", degree=2.5), "degree must be a whole number from 1"),
        ("two", fixing("l2_logistic_rbf", landmarks="all"), "landmarks must be a whole number"),
        ("two", fixing("gaussian_nb", smoothing=-1), "smoothing must be a number from 0"),
        ("two", fixing("network", epochs=0.5), "epochs must be a whole number"),
        ("two", fixing("network", dropout=1), "dropout must be a share from 0 and under 1"),
        ("two", fixing("extra_trees", max_features=3), "max_features must be a share"),
        ("two", fixing("pairwise_nb", count=True), "count must be a whole number"),
        ("two", {"preprocess": ("pca",), "params": {"pca": {"components": 0}}}, "components must"),
        ("two", fixing("pairwise_nb", pairs="x0"), "takes pairs such as"),
        ("two", {"scorers": ("t_test",), "params": {"t_test": {"reference": "z"}}}, "not a class"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(table, settings, message):
    with pytest.raises(AutoMLError, match=message):
        fit(*TABLES[table], **settings)


def test_a_parameter_takes_one_value():
    with pytest.raises(AutoMLError, match="must be one number"):
        fit(X, Y, params={"l2_logistic_laplace": {"landmarks": [3]}})

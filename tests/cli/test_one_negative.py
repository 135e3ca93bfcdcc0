"""A target that is negative in one row, so that only the fold that holds it out tries log links."""

import json
from itertools import count
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

from automl_core import load_run

MODELS = "--model", "ridge", "--model", "l1_poisson", "--strategy", "all"
SEARCH = "search", "data.csv", "--target", "y", "--outer", "1x3", "--inner", 2, *MODELS


@pytest.fixture
def shown(automl):
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = np.append(-0.5, np.exp(X[1:, 0] / 2 + X[1:, 2] / 9))
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).to_csv("data.csv", index=False)
    return lambda *words: json.loads(automl(*words, "--jobs", 1, "--json").stdout)


def test_it_resumes_and_repeats_with_no_one_number_of_trials(automl, shown, monkeypatch):
    first, create_study = shown(*SEARCH), optuna.create_study
    assert first["settings"]["trials"] is None

    searches = count(1)

    def interrupted(**options):
        if next(searches) == 3:
            raise KeyboardInterrupt
        return create_study(**options)

    with monkeypatch.context() as patch:
        patch.setattr(optuna, "create_study", interrupted)
        automl(*SEARCH, "--jobs", 1, status=130)
    assert json.loads(automl("show", 2, "--json").stdout)["searches"]["finished"] == 2
    for again in (shown("resume", 2), shown("search", "data.csv", "--like", 1)):
        assert (again["estimates"], again["settings"]) == (first["estimates"], first["settings"])
    table = pd.read_csv("data.csv")
    model = load_run(1)
    assert model.trials_.query("model == 'l1_poisson'")["outer_fold"].nunique() == 1
    assert model.fit(table[["a", "b"]], table["y"]).estimates_ == first["estimates"]


def test_it_is_permuted_resampled_and_reported(automl, shown):
    shown(*SEARCH)
    assert len(shown("permute", 1, "--shuffles", 2)["shuffled"]) == 2
    assert {point["model"] for point in shown("curve", 1)} == {"whole search", "ridge"}
    assert {point["model"] for point in shown("curve", 1, "--bias-variance")} == {"ridge"}
    along = "--bias-variance", "--along", "l1_poisson.lambda"
    assert "never negative" in automl("curve", 1, *along, "--jobs", 1, status=1).stderr
    automl("report", 1)
    page = Path("run-1.html").read_text("utf-8")
    assert "study of several proposals" in page
    assert "only in searches that trained on no negative" in page
    options = json.loads(automl("query", "SELECT option FROM run_options", "--json").stdout)
    assert {row["option"] for row in options} & {"inner", "trials"} == {"inner"}

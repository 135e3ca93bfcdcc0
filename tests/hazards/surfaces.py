"""One table on the command line and in Python, with a search that is quick."""

import json

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, AutoSurvival
from command import run_automl

QUICK = {"strategies": "all", "trials": 1, "outer": "1x4", "inner": 2}
FLAGS = ("--strategy", "all", "--trials", 1, "--outer", "1x4", "--inner", 2, "--jobs", 1)


def noise(rows, columns=5, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns)).round(3)
    return pd.DataFrame(values).add_prefix("v")


def coin(rows, seed=1):
    return np.random.default_rng(seed).permutation(np.arange(rows) % 2)


def search(automl, table, *flags, model="l2_logistic", status=0):
    table.to_csv("t.csv", index=False)
    words = "search", "t.csv", "--target", "y", "--model", model, *FLAGS, *flags
    done = automl(*words, "--json", status=status)
    return json.loads(done.stdout) if status == 0 else " ".join(done.stderr.split())


def fit(table, model="l2_logistic", event=None, **options):
    kind = {"ridge": AutoRegressor, "l2_cox": AutoSurvival}.get(model, AutoClassifier)
    y = table[["y", event]] if event else table["y"]
    X = table.drop(columns=["y", event] if event else "y")
    return kind(models=model, **QUICK | options).fit(X, y)


def inspected(table, *flags, target="y"):
    """What `inspect` says of the table: the checks alone, with no search."""
    words = "inspect", "-", "--target", target, *flags, "--json"
    return json.loads(run_automl(*words, stdin=table.to_csv(index=False)).stdout)


def found(table, *flags, target="y"):
    """The codes of what the checks settle, ask or note."""
    return codes(inspected(table, *flags, target=target)["warnings"])


def asks(automl, table, code, model="l2_logistic", event=None):
    """Both surfaces stop with this code. Returns what each says."""
    flags = ("--event", event) if event else ()
    said = search(automl, table, *flags, model=model, status=1)
    with pytest.raises(AutoMLError) as refusal:
        fit(table, model, event)
    assert [problem.code for problem in refusal.value.problems] == [code]
    assert "--" not in str(refusal.value)
    return said, str(refusal.value)


def codes(warnings):
    return [warning["code"] for warning in warnings]

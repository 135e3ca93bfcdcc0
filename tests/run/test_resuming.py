"""A run that fails while it is being stored ends, once resumed, as it would have."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from automl_core import AutoSurvival
from automl_core import run as execute
from estimators.patients import FAMILY, QUICK, TABLE, X, classifier, printed, y


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (classifier(), y),
        (AutoSurvival(models="l2_cox", **QUICK), TABLE[["died", "months"]]),
    ],
    ids=["classes", "times"],
)
def test_an_interrupted_fit_resumes_from_python_or_a_file(automl, monkeypatch, estimator, target):
    roles = {"groups": FAMILY, "by": "site"}
    whole = clone(estimator).fit(X, target, **roles)
    stored, save = clone(estimator).set_params(db="automl.db"), execute.save_search

    def save_two(connection, run, result):
        assert (result.fold or 3) < 3
        save(connection, run, result)

    with monkeypatch.context() as patch:
        patch.setattr(execute, "save_search", save_two)
        for _ in range(2):
            with pytest.raises(AssertionError):
                stored.fit(X, target, **roles)
    stored.resume(X, target, 1, **roles)
    assert (stored.estimates_, stored.subgroups_) == (whole.estimates_, whole.subgroups_)
    pd.testing.assert_frame_equal(stored.held_out_, whole.held_out_)

    pd.concat([X, target, FAMILY], axis=1).to_csv("rows.csv", index=False)
    resumed = printed(automl("resume", 2, "--data", "rows.csv", "--jobs", 1, "--json"))
    assert resumed["estimates"] == whole.estimates_
    predicted = pd.read_csv(io.StringIO(automl("predict", 2, "rows.csv").stdout))
    np.testing.assert_allclose(predicted["prediction"], stored.predict(X))
    scored = printed(automl("evaluate", 2, "rows.csv", "--json"))
    assert scored["estimate"]["value"] == whole.evaluate(X, target)["estimate"]["value"]


def test_a_fit_that_was_interrupted_after_its_last_search_resumes_with_both_models(
    automl, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(execute, "finish_run", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError) as in_memory:
            classifier().fit(X, y, groups=FAMILY)
        assert not list(Path().iterdir())
        with pytest.raises(ZeroDivisionError) as stored:
            classifier(db="automl.db").fit(X, y, groups=FAMILY)
    assert not hasattr(in_memory.value, "__notes__")
    assert "resume(X, y, run=1)" in stored.value.__notes__[0]
    resumed = classifier(db="automl.db").resume(X, y, groups=FAMILY)
    model = classifier().fit(X, y, groups=FAMILY)
    np.testing.assert_allclose(resumed.simple_.predict_proba(X), model.simple_.predict_proba(X))


def test_a_survival_run_resumes_from_the_command_line(automl, location, monkeypatch):
    TABLE.assign(family=FAMILY).to_csv("t.csv", index=False)
    flags = "--target months --event died --group family --model l2_cox --strategy all --trials 3"
    shared = ("--db", location, "--jobs", 1, "--json")
    search = ("search", "t.csv", *flags.split(), "--outer", "1x3", "--inner", 2, *shared)
    whole = printed(automl(*search))
    with monkeypatch.context() as patch:
        patch.setattr(execute, "finish_run", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            automl(*search)
    resumed = printed(automl("resume", 2, *shared))
    assert resumed["estimates"] == whole["estimates"]
    assert resumed["simple_model"] == whole["simple_model"]

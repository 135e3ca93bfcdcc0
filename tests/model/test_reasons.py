"""Answers and reasons in words, against the predictions that they describe."""

import re

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, AutoSurvival

RNG = np.random.default_rng(0)
X = pd.DataFrame({"dose": RNG.permutation(81) + 10.0, "site": np.resize(["n", "n", "s"], 81)})
SCORE = X["dose"] / 10 - 5 - 2 * (X["site"] == "s") + RNG.normal(size=81)
NEW = pd.DataFrame({"dose": [50, 70, 50, 80], "site": ["n", "n", "s", "s"]})  # typical first
QUICK = {"outer": None, "inner": 2, "trials": 1, "strategies": "all", "feature": "dose"}


def amount(reason):
    return float(re.search(r"by ([\d.]+)", reason)[1]) * (1 if "raises" in reason else -1)


def test_a_case_is_set_against_the_cut_off_and_its_reasons_are_changes_in_that_risk():
    y = np.where(SCORE > 0, "stroke", "none")
    model = AutoClassifier(**QUICK, models="l2_logistic", positive="stroke", threshold=0.1)
    found, risks = model.fit(X, y).reasons(NEW, 2), 100 * model.predict_proba(NEW)[:, 1]
    assert 10 < risks[0] < 50
    assert found["answer"][0] == (
        f"Risk of stroke: {risks[0]:.3g}%. "
        "That is above the cut-off of 10%, so this case is flagged."
    )
    assert found["answer"][2].endswith("below the cut-off of 10%, so this case is not flagged.")
    assert found[["reason_1", "reason_2"]].notna().sum(axis=1).tolist() == [0, 1, 1, 2]
    assert found["reason_1"][1].startswith("dose is 70 (typically 50), which raises the risk by")
    assert found["reason_1"][2].startswith("site is s (typically n), which lowers the risk by")
    assert amount(found["reason_1"][1]) == pytest.approx(risks[1] - risks[0], abs=0.5)
    first, second = (amount(found[name][3]) for name in ("reason_1", "reason_2"))
    assert abs(first) > abs(second)
    assert first + second == pytest.approx(risks[3] - risks[0], abs=1)
    with pytest.raises(AutoMLError, match="1 to 100 reasons"):
        model.reasons(NEW, 0)


@pytest.mark.parametrize(
    ("estimator", "y", "start", "scale"),
    [
        (AutoRegressor(models="ridge"), SCORE, "Prediction: ", 1),
        (
            AutoSurvival(models="l2_cox", horizon=1),
            pd.DataFrame({"time": np.exp(-SCORE), "event": np.arange(81) % 4 > 0}),
            "Risk of the event by 1: ",
            100,
        ),
    ],
)
def test_other_tasks_give_reasons_in_their_own_units(estimator, y, start, scale):
    model = estimator.set_params(**QUICK).fit(X, y)
    found, values = model.reasons(NEW, 1), scale * model.predict(NEW)
    assert float(found["answer"][1].removeprefix(start).rstrip("%.")) == pytest.approx(
        values[1], 0.01
    )
    assert amount(found["reason_1"][1]) == pytest.approx(values[1] - values[0], rel=0.03)


def test_a_term_of_a_text_is_a_reason_for_one_of_several_classes():
    y = np.resize(["a", "b", "c"], 81)
    texts = pd.DataFrame({"note": [f"{label}{label}{label} w{i % 7}" for i, label in enumerate(y)]})
    options = QUICK | {"feature": "note", "independent": True}
    found = (
        AutoClassifier(**options, models="l2_logistic", text="note").fit(texts, y).reasons(texts)
    )
    assert found["answer"][1].startswith("The answer is b, with a probability of")
    assert found["reason_1"][1].startswith("note has 'bbb', which raises the probability by")

import numpy as np
import pytest

from automl_core import AutoMLError
from automl_core.core.rows import RowInfo
from automl_core.tasks.threshold import Threshold
from stats.held_out import noisy, scoring_for

ACTUAL = (np.arange(100) % 5 == 0).astype(int)


def decided(rule, output, positive="b", actual=ACTUAL):
    task = scoring_for(("a", "b"), threshold=rule, positive=positive).task
    return task.decide(RowInfo(actual), output, None)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(("rule", "cut"), [("0.2", 0.2), ("cost:3", 0.25), ("cost:0.25", 0.8)])
def test_a_fixed_cut_off_is_on_the_positive_class_s_probability(rule, cut, positive):
    output = noisy(ACTUAL, 2)[0]
    decision = decided(rule, output, "ab"[positive])
    assert decision.threshold(positive) == pytest.approx(cut)
    assert ((decision.answer(output)[0] == positive) == (output[:, positive] > cut)).all()


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("kind", ["sensitivity", "specificity"])
def test_new_rows_reach_the_share_on_average(kind, positive):
    label, reached = positive if kind == "sensitivity" else 1 - positive, []
    fresh = noisy(np.full(5000, label), 2, seed=999)[0]
    for output in noisy(ACTUAL, 2, repeats=200):
        answers = decided(f"{kind}:0.9", output, "ab"[positive]).answer(fresh)[0]
        reached.append(np.mean(answers == label))
    assert 0.89 < np.mean(reached) < 0.92


def test_tied_risks_do_not_cost_sensitivity():
    risks = noisy(ACTUAL, 2)[0, :, 1].round(1)
    output = np.column_stack([1 - risks, risks])
    assert decided("sensitivity:0.8", output).answer(output)[0][ACTUAL == 1].mean() >= 0.8


@pytest.mark.parametrize(("rule", "cut"), [("sensitivity:0.5", 0), ("specificity:0.5", 1)])
@pytest.mark.parametrize("actual", [ACTUAL, 0 * ACTUAL, 0 * ACTUAL + 1])
def test_useless_risks_meet_the_rule_with_one_answer_for_all(rule, cut, actual):
    assert decided(rule, np.tile([0.8, 0.2], (100, 1)), actual=actual).threshold(1) == cut


@pytest.mark.parametrize(
    "text", ["", "0", "1", "90", "nan", "high", "ppv:0.9", "sensitivity:90", "cost:inf", "cost:-1"]
)
def test_a_bad_rule_is_refused_with_examples(text):
    with pytest.raises(AutoMLError, match="cost:5"):
        Threshold.parse(text)

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from plugins.builtin import METRICS
from stats.held_out import predictions_of

SHARE, GAP, MISS = 0.08, 1.5, 10


def study(rng, rows, gap=GAP):
    """A fixed rule, which flags a marker above 1."""
    y = 1 * (rng.random(rows) < SHARE)
    flagged = 1.0 * (rng.normal(size=rows) + gap * y > 1)
    held_out = predictions_of(y, np.stack([1 - flagged, flagged], axis=-1)[None])
    return replace(held_out, task=replace(held_out.task, threshold_rule=f"cost:{MISS}"))


def test_the_costs_are_the_false_alarms_plus_the_misses_at_their_price():
    rows = study(np.random.default_rng(0), 500)
    y, flagged = rows.actual, rows.predicted[0]
    cost = np.mean(flagged * (1 - y) + MISS * y * (1 - flagged))
    rules = [1 - y.mean(), MISS * y.mean()]
    names = ("cost", "cost_of_all", "cost_of_none", "cost_saved")
    found = [METRICS[name].value(rows) for name in names]
    assert found == pytest.approx([cost, *rules, min(rules) - cost])
    assert METRICS["cost"].without_features(rows) == pytest.approx(min(rules))


@pytest.mark.parametrize("gap", [0, GAP, 3])
def test_the_intervals_hold_the_true_cost_and_the_true_saving(gap):
    rng, cost = (
        np.random.default_rng(0),
        (1 - SHARE) * norm.sf(1) + MISS * SHARE * norm.cdf(1 - gap),
    )
    studies = [study(rng, 200, gap) for _ in range(300)]
    for name, truth in (("cost", cost), ("cost_saved", MISS * SHARE - cost)):
        found = map(METRICS[name].evaluate, studies)
        assert 0.93 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.995

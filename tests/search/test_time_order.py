"""No loop trains on a row later than one it scores. Each loop also meets a leak."""

import numpy as np
import pytest

from automl_core.plugin import AutoMLError, Rows
from automl_core.search.nested import run_search
from search.engine import dataset, plan_for, run
from search.fits import LINEAR, signal
from search.test_leakage_spies import ROWS, Spies, triples

TIMES = np.random.default_rng(0).permutation(ROWS) // 2 * 1.0  # in pairs, and not in file order


def late_loops(groups=None, **settings):
    """The loops in which something learned from a row that was not earlier than all it scored."""
    spies = Spies(groups)
    spies.data = spies.data.having(order=TIMES)
    spies.watch(**{"outer": "1x2"} | settings)
    is_outer = [set(asked) <= set(spies.held_out) for _, _, asked in spies.predictions]
    inner = [own for own, outer in zip(spies.predictions, is_outer, strict=True) if not outer]
    assert inner
    learners = [*spies.preparations, *(fitted for _, fitted, _ in spies.predictions)]
    pairs = {
        "outer": [(rows, spies.held_out) for rows in learners],
        "inner": [(rows, asked) for chose, fitted, asked in inner for rows in (chose, fitted)],
        "wrapper": spies.wrapper_folds,
    }
    late = {
        loop
        for loop, both in pairs.items()
        if any(TIMES[learned].max() >= TIMES[scored].min() for learned, scored in both)
    }
    return late | spies.leaks()


@pytest.mark.parametrize("groups", [None, triples()], ids=["rows", "groups"])
@pytest.mark.parametrize(
    "settings", [{}, {"path": True}, {"outer": "holdout:0.1"}, {"search_rows": 25}], ids=str
)
def test_plugins_learn_only_from_rows_earlier_than_those_they_score(groups, settings):
    assert late_loops(groups, **settings) == set()


@pytest.mark.parametrize(
    ("fewest", "most", "loop"), [(ROWS, ROWS, "outer"), (29, 31, "inner"), (0, 28, "wrapper")]
)
def test_spies_catch_any_loop_that_ignores_time(monkeypatch, fewest, most, loop):
    def careless(count, strata, groups, order):
        return Rows(count, strata, groups, None if fewest <= count <= most else order)

    monkeypatch.setattr("automl_core.search.space.Rows", careless)
    assert loop in late_loops()


def test_the_estimate_and_its_baseline_use_the_later_rows_alone():
    X, _ = signal(90)
    y = np.where(np.arange(90) < 30, np.arange(90) % 10 > 0, np.arange(90) % 4 == 0).astype(int)
    outcome, results = run(dataset(X, y).having(order=np.arange(90.0)), **LINEAR, outer="1x2")
    held_out = np.concatenate([result.choice.held_out.rows for result in results[:-1]])
    assert held_out.tolist() == list(range(30, 90))
    assert outcome.baseline["error"] == pytest.approx(y[30:].mean())


def test_three_times_give_one_fold_and_two_are_refused():
    data = dataset(*signal(60))
    three = data.having(order=np.arange(60) // 20 * 1.0)
    plan = plan_for(three, **LINEAR, outer="auto")
    [fold] = plan.splits.held_out
    assert run_search(plan, three, fold).choice.held_out.rows.tolist() == list(range(40, 60))
    with pytest.raises(AutoMLError, match="too few times"):
        plan_for(data.having(order=np.arange(60) // 30 * 1.0), **LINEAR)


@pytest.mark.parametrize("outer", ["loo", "folds:3"])
def test_schemes_that_cannot_run_forward_are_refused(outer):
    with pytest.raises(AutoMLError, match="run forward in time"):
        plan_for(dataset(*signal(60)).having(order=np.arange(60.0)), **LINEAR, outer=outer)

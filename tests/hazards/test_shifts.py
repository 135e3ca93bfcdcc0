import json

import numpy as np
import pytest

from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset, Table
from automl_core.hazards.shifts import is_training_data, profile_of, shifts

COLUMNS = {"age", "dose", "sex", "y"}


def cohort(seed, rows=400, age=60, women=0.5, lacking=0.0, events=0.3):
    rng = np.random.default_rng(seed)
    dose = np.where(rng.random(rows) < lacking, np.nan, rng.lognormal(size=rows))
    numeric = ["age", "dose"], np.column_stack([rng.normal(age, 10, rows), dose])
    sex = {"sex": np.where(rng.random(rows) < women, "F", "M").tolist()}
    table = Table.build(rows, numeric=numeric, categorical=sex)
    return Dataset(table, RowInfo(1 * (rng.random(rows) < events)), ("no", "yes"))


TRAINING = cohort(0)
PROFILE = json.loads(json.dumps(profile_of(TRAINING), allow_nan=False))


def test_a_shifted_mean_is_measured_in_standard_deviations():
    later = cohort(1, age=70)
    [shift] = shifts(PROFILE, later, COLUMNS)
    then, now = TRAINING.table.dense[:, 0], later.table.dense[:, 0]
    assert (shift.column, shift.kind) == ("age", "mean")
    assert (shift.training, shift.cohort) == pytest.approx((then.mean(), now.mean()))
    spread = np.sqrt((then.var() + now.var()) / 2)
    assert shift.difference == pytest.approx((now.mean() - then.mean()) / spread)
    assert shifts(PROFILE, later, COLUMNS - {"age"}) == []


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"women": 0.8}, ("sex", "share")),
        ({"lacking": 0.3}, ("dose", "missing")),
        ({"lacking": 1}, ("dose", "missing")),
        ({"events": 0.6}, ("y", "share")),
    ],
)
def test_levels_missing_cells_and_the_target_can_shift(change, expected):
    assert [(s.column, s.kind) for s in shifts(PROFILE, cohort(1, **change), COLUMNS)] == [expected]


def test_small_cohorts_of_the_same_population_seldom_seem_shifted():
    assert sum(bool(shifts(PROFILE, cohort(seed, 30), COLUMNS)) for seed in range(1, 201)) <= 8


def test_the_training_rows_are_recognised_in_any_order():
    assert is_training_data(PROFILE, TRAINING.take(np.arange(400)[::-1]), COLUMNS)
    assert not is_training_data(PROFILE, cohort(1), COLUMNS)

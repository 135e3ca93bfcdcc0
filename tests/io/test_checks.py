import numpy as np
import pytest
from scipy import sparse as sp

from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset, Table
from automl_core.io.checks import check
from messages import kept

Y = np.repeat([0, 1], 50)
NOISE = np.random.default_rng(0).normal(size=(100, 2000))


def warnings(X, y=Y, classes=("a", "b"), groups=None):
    block = {"sparse" if sp.issparse(X) else "numeric": ([f"c{j}" for j in range(X.shape[1])], X)}
    dataset = Dataset(Table.build(len(y), **block), RowInfo(y, groups), classes)
    return {problem.code: problem.message for problem in check(dataset)}


@pytest.mark.parametrize("wrap", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    "copy",
    [Y, np.r_[1, Y[1:]], Y * np.exp(3 * NOISE[:, 1]), np.where(Y, NOISE[:, 1], np.nan)],
    ids=["exact", "one slip", "zero or any amount", "missing in one class"],
)
def test_a_near_copy_of_the_target_is_named(copy, wrap):
    found = warnings(wrap(np.column_stack([NOISE[:, 0], copy])))
    assert found["near_copy_of_target"].startswith("'c1':")


def test_a_rising_function_of_a_regression_target_is_named():
    y = NOISE[:, 0]
    found = warnings(np.column_stack([y + NOISE[:, 1] / 3, np.exp(3 * y)]), y, ())
    assert found["near_copy_of_target"].startswith("'c1':")


def test_noise_constants_and_good_features_give_no_warning():
    assert warnings(np.column_stack([NOISE, np.ones(100), 2 * Y + NOISE[:, 0]])) == {}


def test_chance_in_a_small_wide_table_is_no_copy():
    assert list(warnings(NOISE[:10], Y[45:55])) == ["few_rows_in_class"]


@pytest.mark.parametrize("wrap", [np.array, sp.csr_array])
def test_duplicates_count_unless_a_group_holds_them_together(wrap):
    X, groups = NOISE[:, :3].copy(), np.arange(100)
    X[1] = X[2] = X[99] = X[0]  # the last has the other label
    assert "2 of 100" in warnings(wrap(X))["duplicate_rows"]
    groups[:3] = 0
    assert warnings(wrap(X), groups=groups) == {}


def test_a_rare_class_is_named():
    found = warnings(NOISE[:, :2], (np.arange(100) < 8).astype(int))
    assert "'b' has 8" in found["few_rows_in_class"]


@pytest.mark.parametrize(
    ("extra", "wild"),
    [([999, 999], "999 in 'x'"), ([-999, ""], "-999 in 'x'"), ([300], None), ([500, 999], None)],
)
def test_a_value_far_from_all_others_is_named(read_column, extra, wild):
    reading = read_column([*np.linspace(20.5, 80.5, 31), *extra])
    found = [problem.message for problem in kept(reading) if problem.code == "wild_value"]
    assert [wild in message for message in found] == ([True] if wild else [])


def test_a_long_tail_is_not_wild_but_a_code_or_a_slip_is():
    tail = 100 / np.arange(1, 101) ** 1.5
    assert "wild_value" not in warnings(np.r_[1500, tail[1:]][::-1, None] * 1.0)
    assert "wild_value" not in warnings(np.exp(2 * NOISE))
    assert "9999 in" in warnings(np.r_[9999, tail[1:]][:, None])["wild_value"]
    assert "1750 in" in warnings(np.r_[1750, 170 + 9 * NOISE[1:, 0]][:, None])["wild_value"]

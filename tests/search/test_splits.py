import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl_core import AutoMLError
from automl_core.plugin import Rows
from automl_core.search.outer import Outer, OuterSplits
from plugins.builtin import SPLITTERS
from search.engine import dataset

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
seeds = st.integers(0, 2**32 - 1)


def rows_of(data):
    return Rows(len(data), data.y, data.info.groups)


def cross_validation(data, wanted, seed):
    return list(SPLITTERS["folds"].split(rows_of(data), wanted, np.random.default_rng(seed)))


def resolved(typed):
    return Outer.parse(typed).resolve(SPLITTERS, SPLITTERS["folds"])


def assignments(typed, data, seed):
    """(repeats, rows) the fold that holds each row out, or 0."""
    outer, splitter = resolved(typed)
    folds = np.zeros((outer.repeats, len(data)), dtype=int)
    splits = OuterSplits.make(splitter, outer, rows_of(data), seed)
    for (repeat, fold), rows in splits.held_out.items():
        folds[repeat - 1, rows] = fold
    return folds


@st.composite
def datasets(draw, grouped):
    """Classes and groups of very uneven sizes."""
    sizes = draw(st.lists(st.integers(1, 30), min_size=2, max_size=5))
    rng = np.random.default_rng(draw(seeds))
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    groups = None
    if draw(grouped):
        groups = 7 * rng.geometric(0.2, len(y))
        groups[0] = 0
    return dataset(np.zeros((len(y), 1)), y, groups)


@seeded
@given(datasets(st.booleans()), st.integers(2, 12), seeds)
def test_folds_hold_each_row_out_once_and_keep_groups_whole(data, wanted, seed):
    folds = cross_validation(data, wanted, seed)
    units = np.arange(len(data)) if data.info.groups is None else data.info.groups
    assert 2 <= len(folds) <= wanted
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(data)))
    for train, test in folds:
        assert len(train) + len(test) == len(data)
        assert min(len(train), len(test)) > 0
        assert not set(units[train]) & set(units[test])


@seeded
@given(datasets(st.just(False)), st.integers(2, 12), seeds)
def test_each_class_is_spread_evenly(data, wanted, seed):
    folds = cross_validation(data, wanted, seed)
    counts = np.array([np.bincount(data.y[test], minlength=5) for _, test in folds])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@seeded
@given(datasets(st.just(False)), st.floats(0.05, 0.95), seeds)
def test_a_sample_takes_its_share_of_each_class(data, share, seed):
    rows = rows_of(data).sample(share, np.random.default_rng(seed))
    assert len(rows) == max(round(share * len(data)), 1)
    expected = np.bincount(data.y, minlength=5) * len(rows) / len(data)
    assert np.abs(np.bincount(data.y[rows], minlength=5) - expected).max() <= 1


@seeded
@given(datasets(st.just(True)), st.sampled_from(["3x2", "loo", "holdout:0.4"]), seeds)
def test_every_scheme_keeps_groups_whole(data, scheme, seed):
    for repeat in assignments(scheme, data, seed):
        assert len(set(repeat)) > 1
        assert len(set(zip(data.info.groups, repeat, strict=True))) == len(set(data.info.groups))


def test_groups_of_a_rare_class_go_to_different_folds():
    groups = np.arange(60) // 3
    data = dataset(np.zeros((60, 1)), (groups < 4).astype(int), groups)
    assert [data.y[test].sum() for _, test in cross_validation(data, 4, seed=0)] == [3] * 4


@pytest.mark.parametrize(("sizes", "folds"), [((50, 50), 10), ((50, 4), 4), ((50, 50, 1), 10)])
def test_folds_shrink_only_to_keep_two_classes_in_each(sizes, folds):
    y = np.repeat(np.arange(len(sizes)), sizes)
    assert len(cross_validation(dataset(np.zeros((len(y), 1)), y), 10, seed=0)) == folds


def test_repeats_differ():
    first, second = assignments("2x5", dataset(np.zeros((50, 1)), np.arange(50) % 2), 0)
    assert np.mean(first == second) < 0.5


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("5x10", "5x10"), (" 2×3", "2x3"), ("7", "1x7"), ("LOO", "loo"), ("holdout", "holdout:0.3")],
)
def test_schemes_are_read(typed, meant):
    assert str(resolved(typed)[0]) == meant


@pytest.mark.parametrize("typed", ["", "1", "0x5", "5x1", "holdout:1", "holdout:0", "holdout:nan"])
def test_other_schemes_are_refused(typed):
    with pytest.raises(AutoMLError, match="is not a scheme"):
        resolved(typed)

"""Rows that belong together stay together, whatever the table calls them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from hazards.surfaces import asks, codes, coin, fit, noise, search

REMEMBERS = "l2_logistic_rbf"  # a model that can recognise a unit
UNITS = np.random.default_rng(2).permutation(np.repeat(np.arange(60), 4))


def visits(columns=8, wobble=0.05, units=UNITS):
    """Pure noise: 60 patients with near-equal visits."""
    table = noise(60, columns).iloc[units].reset_index(drop=True)
    return (table + wobble * noise(len(units), columns, seed=3)).assign(y=coin(60)[units])


def parted(held_out, units=UNITS):
    return int((held_out.groupby(units[held_out.index])["outer_fold"].nunique() > 1).sum())


@pytest.mark.parametrize(
    ("column", "said"),
    [
        ({"patient_id": UNITS + 1001}, "Rows with one value of 'patient_id'"),
        ({"mouse": [f"m{unit}" for unit in UNITS]}, "Rows with one value of 'mouse'"),
        ({"mouse": UNITS + 1}, "Rows with one value of 'mouse'"),
        ({}, "Rows that are as alike as one individual's"),
    ],
    ids=["patient_id", "names", "numbers", "no column"],
)
def test_visits_are_grouped_and_noise_stays_noise(automl, column, said):
    table = visits().assign(**column)
    shown, model = search(automl, table, model=REMEMBERS), fit(table, REMEMBERS)
    assert shown["estimates"] == model.estimates_
    assert set(shown["verdicts"].values()) == {"not_shown"}
    assert (shown["features"], parted(model.held_out_)) == (8, 0)
    assert codes(shown["warnings"])[0] == "grouped"
    assert said in " ".join(automl("show", 1).stdout.split())
    assert len(model.predict(visits()[:3])) == 3


def test_the_user_can_call_the_rows_independent(automl):
    """The same table then shows what grouping prevents."""
    shown = search(automl, visits(), "--independent", model=REMEMBERS)
    assert shown["estimate"]["value"] < 0.15
    assert shown["estimates"] == fit(visits(), REMEMBERS, independent=True).estimates_


def test_a_unit_counts_even_if_its_column_is_dropped_or_has_gaps():
    names = pd.Series([f"m{unit}" for unit in UNITS])
    assert parted(fit(visits(wobble=1).assign(mouse=names), drop="mouse").held_out_) == 0
    model = fit(visits(wobble=1).assign(mouse=names.mask(UNITS == 0)))
    assert parted(model.held_out_) <= 1


def test_units_that_follow_each_other_in_the_file_are_found_though_they_differ_more():
    units = np.sort(UNITS)
    assert parted(fit(visits(20, 0.6, units)).held_out_, units) <= 6


def test_units_that_overlap_are_a_question_but_only_for_an_estimate(automl):
    table = visits(5, 0.3)
    said, _ = asks(automl, table, "rows_alike")
    assert "--group COL" in said
    assert "--independent" in said
    assert codes(fit(table, outer=None).warnings_) == ["rows_alike"]


@pytest.mark.parametrize("columns", [noise(60, 8), noise(60, 12) > 0], ids=["numbers", "yes or no"])
def test_copies_stay_on_one_side_of_every_split(automl, columns):
    units = UNITS[UNITS < 45]
    table = columns.assign(y=coin(60)).iloc[units].reset_index(drop=True)
    shown = search(automl, table.assign(id=range(len(table))), model=REMEMBERS)
    assert "duplicate_rows" in codes(shown["warnings"])
    assert set(shown["verdicts"].values()) == {"not_shown"}
    assert parted(fit(table).held_out_, units) == 0


def test_copies_join_the_users_groups_and_splits():
    units = UNITS[UNITS < 45]
    table = noise(60).assign(y=coin(60)).iloc[units].reset_index(drop=True)
    X, y, quick = table.drop(columns="y"), table["y"], fit(table, REMEMBERS)
    assert parted(quick.fit(X, y, groups=np.arange(len(y))).held_out_, units) == 0
    assert quick.set_params(outer=KFold(6)).fit(X, y).estimates_["error"]["value"] > 0.3


def test_time_order_keeps_its_question_and_says_that_units_return():
    table = visits().assign(patient_id=UNITS)
    model = fit(table).fit(table.drop(columns="y"), table["y"], order_by=np.arange(240))
    assert "repeated_identifier" in codes(model.warnings_)
    assert "grouped" not in codes(model.warnings_)


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_tables_are_left_alone(seed):
    values = noise(300, 6, seed)
    values = values.add(values["v0"], axis=0)
    y = (values["v0"] + 2 * noise(300, 1, 9)["v0"] > 0).astype(int)
    regions = pd.qcut(values["v1"], 10, labels=list("abcdefghij"))
    for X in (values.iloc[:, :4] > 0, values.round(), (5 * values).round().assign(region=regions)):
        assert codes(fit(X.assign(y=y).sort_values("y"), outer=None).warnings_) == []

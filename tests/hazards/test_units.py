"""Rows that belong together stay together, whatever the table calls them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from automl_core.core.options import ReadOptions
from automl_core.io.frames import read_frame
from hazards.surfaces import asks, codes, coin, fit, found, noise, search

REMEMBERS = "l2_logistic_rbf"  # a model that can recognise a unit
UNITS = np.random.default_rng(2).permutation(np.repeat(np.arange(60), 4))


def visits(columns=8, wobble=0.05, units=UNITS):
    """Pure noise: 60 patients with near-equal visits."""
    table = noise(60, columns).iloc[units].reset_index(drop=True)
    return (table + wobble * noise(len(units), columns, seed=3)).assign(y=coin(60)[units])


def parted(held_out, units=UNITS):
    return int((held_out.groupby(units[held_out.index])["outer_fold"].nunique() > 1).sum())


def read(table, target="y", **options):
    """The checks alone, with no search."""
    roles = [target, *filter(None, [options.get("event")])]
    given = {name: table[name] for name in roles}
    return read_frame(table.drop(columns=roles), given, ReadOptions(target, **options))


def split_up(table, units=UNITS, **options):
    """How many units the checks leave in more than one group."""
    groups = pd.Series(read(table, **options).dataset.info.units)
    return int((groups.groupby(units).nunique() > 1).sum())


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
def test_visits_are_grouped_whatever_names_them(column, said):
    table = visits().assign(**column)
    reading = read(table)
    assert (split_up(table), len(reading.recipe.features)) == (0, 8)
    assert reading.problems[-1].message.startswith(said)


def test_grouped_noise_stays_noise_on_both_surfaces(automl):
    table = visits().assign(mouse=UNITS + 1)
    shown, model = search(automl, table, model=REMEMBERS), fit(table, REMEMBERS)
    assert shown["estimates"] == model.estimates_
    assert set(shown["verdicts"].values()) == {"not_shown"}
    assert (shown["features"], parted(model.held_out_)) == (8, 0)
    assert "Rows with one value of 'mouse'" in " ".join(automl("show", 1).stdout.split())
    assert len(model.predict(visits()[:3])) == 3


@pytest.mark.parametrize("columns", [3, 30])
def test_rounding_and_a_few_copies_do_not_hide_units(columns):
    table = visits(columns, 0.02).round(2)
    table.iloc[np.flatnonzero(UNITS < 5)] = visits(columns, 0)[UNITS < 5]
    assert split_up(table) <= 2


def test_units_show_in_amounts_and_in_times_to_an_event():
    outcome = noise(60, 1, seed=7)["v0"].to_numpy()[UNITS]
    assert split_up(visits().assign(y=outcome)) == 0
    assert split_up(visits().assign(y=np.exp(outcome), dead=coin(60)[UNITS]), event="dead") == 0


def test_the_user_can_call_the_rows_independent(automl):
    """The same table then shows what grouping prevents."""
    shown = search(automl, visits(), "--independent", model=REMEMBERS)
    assert shown["estimate"]["value"] < 0.15
    assert shown["estimates"] == fit(visits(), REMEMBERS, independent=True).estimates_


def test_a_unit_counts_even_if_its_column_is_dropped_or_has_gaps():
    names = pd.Series([f"m{unit}" for unit in UNITS])
    assert split_up(visits(wobble=1).assign(mouse=names), drop=("mouse",)) == 0
    assert split_up(visits(wobble=1).assign(mouse=names.mask(UNITS == 0))) <= 1


def test_units_that_follow_each_other_in_the_file_are_found_though_they_differ_more():
    units = np.sort(UNITS)
    assert split_up(visits(20, 0.6, units), units) <= 6


def test_units_that_overlap_are_a_question_but_only_for_an_estimate(automl):
    table = visits(5, 0.3)
    said, _ = asks(automl, table, "rows_alike")
    assert "--group COL" in said
    assert "--independent" in said
    assert codes(fit(table, outer=None).warnings_) == ["rows_alike"]


@pytest.mark.parametrize("columns", [noise(60, 8), noise(60, 12) > 0], ids=["numbers", "yes or no"])
def test_copies_stay_on_one_side_of_every_split(columns):
    units = UNITS[UNITS < 45]
    table = columns.assign(y=coin(60)).iloc[units].reset_index(drop=True)
    assert found(table.assign(id=range(len(table)))) == ["identifier", "duplicate_rows"]
    assert split_up(table, units) == 0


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
        assert found(X.assign(y=y).sort_values("y")) == []


def test_a_category_with_a_large_effect_stays_a_feature():
    rng = np.random.default_rng(0)
    district = np.minimum(rng.geometric(0.12, 200), 26) - 1
    price = rng.normal(size=26)[district] + rng.normal(size=200)
    assert found(noise(200).assign(y=price, district=[chr(65 + d) for d in district])) == []

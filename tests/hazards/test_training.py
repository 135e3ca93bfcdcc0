"""Columns that give the target away, time that is not declared, and codes."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import sparse as sp

from automl_core import AutoClassifier, AutoMLError, AutoSurvival
from hazards.surfaces import FLAGS, QUICK, asks, codes, coin, fit, noise, search

Y, EXTRA = coin(120), noise(120, 3, seed=5)
TABLE = noise(120).assign(y=Y)


def follow_up():
    rng = np.random.default_rng(0)
    event, censoring = rng.exponential(400, (2, 120)).round() + 1
    return noise(120).assign(y=np.minimum(event, censoring), status=(event <= censoring) * 1)


@pytest.mark.parametrize("name", ["X", "position"])
def test_a_counter_with_gaps_is_no_feature(automl, name):
    table = TABLE.sort_values("y").assign(**{name: range(1, 121)}).drop(TABLE.index[[7, 90]])
    for shown in (
        search(automl, table)["warnings"],
        fit(table.sample(frac=1, random_state=0)).warnings_,
    ):
        assert (shown[0]["code"], shown[0]["column"]) == ("identifier", name)


@pytest.mark.parametrize(
    "copy",
    [
        np.where(Y, "gone", "here"),
        np.r_[1 - Y[:2], Y[2:]],
        Y * np.exp(3 * EXTRA["v1"]),
        np.where(Y, EXTRA["v1"], np.nan),
    ],
    ids=["recoded", "two slips", "zero or any amount", "missing in one class"],
)
def test_a_copy_of_the_target_is_a_question(automl, copy):
    said, in_python = asks(automl, TABLE.assign(leak=copy), "near_copy_of_target")
    assert "--drop leak" in said
    assert "feature='leak'" in in_python


def test_the_question_is_answered_by_feature_or_drop_and_not_by_keep(automl):
    table = TABLE.assign(leak=Y)
    assert "all but gives" in search(automl, table, "--keep", "leak", status=1)
    assert search(automl, table, "--feature", "leak")["estimate"]["value"] == 0
    assert fit(table, drop="leak").verdict_ == "not_shown"
    assert codes(fit(table, outer=None).warnings_) == ["near_copy_of_target"]


def test_a_copy_among_sparse_columns_is_a_question():
    X = sp.csr_array(np.column_stack([Y, np.eye(120)]))
    with pytest.raises(AutoMLError, match="'x0' alone all but gives"):
        AutoClassifier(**QUICK).fit(X, Y)


@pytest.mark.parametrize("recode", [np.exp, lambda y: pd.qcut(y, 3, labels=list("abc"))])
def test_a_function_of_an_amount_is_a_question(automl, recode):
    table = noise(120).assign(y=EXTRA["v0"], leak=recode(EXTRA["v0"]))
    assert "'leak' alone" in asks(automl, table, "near_copy_of_target", "ridge")[0]


def test_good_features_and_chance_in_a_wide_table_are_no_question():
    assert fit(TABLE.assign(good=3 * Y + EXTRA["v0"], constant=1), outer=None).warnings_ == []
    wide = noise(12, 2000).assign(y=coin(12))
    assert codes(fit(wide, outer=None).warnings_) == ["few_rows_in_class"]


def test_a_status_beside_its_follow_up_time_is_a_question(automl):
    time = np.where(Y, 100, 400) * np.exp(EXTRA["v0"])
    said, _ = asks(automl, TABLE.assign(futime=time.round()), "looks_censored")
    assert "--target futime and --event y" in said
    assert fit(TABLE.assign(tenure=time.round())).warnings_ == []


def test_a_follow_up_time_beside_its_status_stops_even_without_an_estimate(automl):
    follow_up().rename(columns={"y": "time"}).to_csv("t.csv", index=False)
    said = automl("search", "t.csv", "--target", "time", "--outer", "none", status=1).stderr
    assert "the predictions would be too low" in said


def test_a_date_that_predicts_the_target_is_a_question(automl):
    days = np.arange(120)
    waves = (np.sin(days / 8) + EXTRA["v0"] / 2 > 0) * 1
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(3 * days, "D")
    table = noise(120).assign(y=waves, seen=dates)
    assert "--order-by seen" in asks(automl, table, "date_predicts_target")[0]
    assert search(automl, table, "--order-by", "seen")["features"] == 5
    assert search(automl, table, "--feature", "seen")["features"] == 6
    assert fit(table.assign(y=Y)).warnings_ == []
    assert codes(fit(table.rename(columns={"seen": "date_of_birth"})).warnings_) == []


@pytest.mark.parametrize("unit", [1, 30.44])
def test_a_second_endpoint_is_a_question(automl, unit):
    table = follow_up()
    earlier = np.where(EXTRA["v0"] > 0.3, np.abs(EXTRA["v1"]) / 4, 1)
    table["other"] = (table["y"] * earlier / unit).round(2)
    assert "another endpoint" in asks(automl, table, "near_copy_of_target", "l2_cox", "status")[0]


def test_an_event_named_for_censoring_is_a_question(automl):
    table = follow_up().rename(columns={"status": "CNSR"})
    assert "--positive 0" in asks(automl, table, "event_coding", "l2_cox", "CNSR")[0]
    flipped = fit(table.assign(CNSR=1 - table["CNSR"]), "l2_cox", "CNSR", positive=0)
    assert flipped.estimates_ == fit(follow_up(), "l2_cox", "status").estimates_


def test_value_labels_decide_the_event(automl):
    table, asked = follow_up(), ("--target", "y", "--event", "status")
    events = f"{table['status'].sum()} of 120 rows have"

    def save(table, labels):
        pyreadstat.write_sav(table, "t.sav", variable_value_labels={"status": labels})

    save(table.assign(status=1 - table["status"]), {0: "dead", 1: "alive"})
    assert "--positive dead" in automl("search", "t.sav", *asked, *FLAGS, status=1).stderr
    for positive in ("dead", 0):
        assert events in automl("inspect", "t.sav", *asked, "--positive", positive).stderr
    save(table, {0: "alive", 1: "dead"})
    assert events in automl("inspect", "t.sav", *asked).stderr


def test_censored_rows_without_a_time_are_refused_unless_both_kinds_lack_it_alike(automl):
    table = follow_up()
    uneven = table.assign(y=table["y"].mask((table["status"] == 0) & (table.index > 5)))
    assert (
        "censored rows have no value"
        in asks(automl, uneven, "missing_times", "l2_cox", "status")[0]
    )
    even = table.assign(y=table["y"].mask(table.index % 10 == 0))
    assert search(automl, even, "--event", "status", model="l2_cox")["rows"] == 108


def test_censoring_may_have_several_codes_or_none_and_competing_risks_get_no_advice(automl):
    table = follow_up()
    expected = fit(table, "l2_cox", "status").estimates_
    named = table.assign(status=np.where(table["status"], "dead", np.where(Y, "lost", "ended")))
    said, _ = asks(automl, named, "competing_risks", "l2_cox", "status")
    assert "recode" not in said
    flags = "--event", "status", "--censored", "lost", "--censored", "ended"
    assert search(automl, named, *flags, model="l2_cox")["estimates"] == expected
    automl("evaluate", 1, "t.csv")
    blank = table.assign(status=table["status"].replace(0, np.nan))
    assert "no row would be censored" in search(automl, blank, "--event", "status", status=1)
    assert fit(blank, "l2_cox", "status", censored="").estimates_ == expected


def test_dates_are_no_times_and_durations_count_in_days():
    table = follow_up()
    X, spans = noise(120), pd.to_timedelta(table["y"], "D")
    model = AutoSurvival(models="l2_cox", horizon=pd.Timedelta(hours=2400), **QUICK)
    assert model.fit(X, table[["status"]].assign(y=spans)).horizon_ == 100
    with pytest.raises(AutoMLError, match="is not a number"):
        model.fit(X, table[["status"]].assign(y=pd.Timestamp("2020-01-01") + spans))


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        (EXTRA["v0"], [-999]),
        ((EXTRA["v0"] + 3).round().clip(1, 5), [-9]),
        ((4 * EXTRA["v0"] + 27).round(1), [-99]),
        ((12 * EXTRA["v0"] + 70).round(), [998, 999]),
    ],
    ids=["-999", "-9 in a score", "-99 in a BMI", "998 beside 999"],
)
def test_a_code_gives_the_result_of_an_empty_cell(automl, values, missing):
    y, gone = values / values.std() + EXTRA["v1"] / 2, np.arange(120) % 12 == 0
    coded = noise(120).assign(y=y, x=values.mask(gone, np.resize(np.repeat(missing, 12), 120)))
    empty = fit(coded.assign(x=values.mask(gone)), "ridge")
    shown, model = search(automl, coded, model="ridge"), fit(coded, "ridge")
    assert shown["estimates"] == model.estimates_ == empty.estimates_
    assert codes(shown["warnings"]) == ["missing_code"]
    assert (model.predict(coded) == empty.predict(coded.assign(x=values.mask(gone)))).all()
    assert fit(coded, "ridge", numeric="x").estimates_ != empty.estimates_


def test_a_code_in_the_target_is_a_question(automl):
    table = noise(120).assign(y=EXTRA["v0"].mask(np.arange(120) < 3, -999))
    assert "--missing -999" in asks(automl, table, "missing_code", "ridge")[0]
    assert search(automl, table, "--missing", -999, model="ridge")["rows"] == 117
    assert search(automl, table, "--numeric", "y", model="ridge")["rows"] == 120


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.where(np.arange(120) % 10, 0, 1990 + np.arange(120) // 10), []),
        (np.r_[1500, 100 / np.arange(2, 121) ** 1.5], []),
        (np.r_[99, 18 + np.arange(119) % 70], []),
        (np.r_[1750, 170 + 9 * EXTRA["v0"][1:]], ["wild_value"]),
    ],
    ids=["a year that is mostly 0", "a long tail", "99 years old", "a slip"],
)
def test_only_a_rare_slip_gets_a_note(values, expected):
    assert codes(fit(TABLE.assign(x=values), outer=None).warnings_) == expected

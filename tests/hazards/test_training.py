"""Columns that give the target away, time that is not declared, and codes."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse as sp
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, AutoSurvival
from automl_core.plugin import Model
from hazards.surfaces import FLAGS, QUICK, asks, codes, coin, fit, found, inspected, noise, search

Y, EXTRA = coin(120), noise(120, 3, seed=5)
TABLE = noise(120).assign(y=Y)


def kind(table, name):
    return next(each["kind"] for each in inspected(table)["columns"] if each["name"] == name)


def follow_up():
    rng = np.random.default_rng(0)
    event, censoring = rng.exponential(400, (2, 120)).round() + 1
    return noise(120).assign(y=np.minimum(event, censoring), status=(event <= censoring) * 1)


@pytest.mark.parametrize("name", ["X", "position"])
@pytest.mark.parametrize(
    "counter",
    [np.delete(np.arange(1, 123), [7, 90]), np.arange(3, 123), np.r_[1, 1:120]],
    ids=["gaps", "first rows gone", "one twice"],
)
def test_a_counter_is_no_feature(name, counter):
    table = TABLE.sort_values("y").assign(**{name: counter})
    for rows in (table, table.sample(frac=1, random_state=0)):
        assert (found(rows), kind(rows, name)) == (["identifier"], "identifier")


@pytest.mark.parametrize(
    "copy",
    [
        np.where(Y, "gone", "here"),
        np.r_[1 - Y[:2], Y[2:]],
        Y * np.exp(3 * EXTRA["v1"]),
        np.where(Y, EXTRA["v1"], np.nan),
        np.where(EXTRA["v1"] > 1, np.nan, Y),
    ],
    ids=["recoded", "two slips", "zero or any amount", "missing in one class", "with gaps"],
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


def test_merged_classes_and_a_rare_class_in_few_rows_are_copies_too():
    stage = np.arange(120) % 4
    assert found(noise(120).assign(y=stage, ill=stage > 0)) == ["near_copy_of_target"]
    rare = np.arange(40) % 8 == 0
    assert "near_copy_of_target" in found(noise(40).assign(y=rare, leak=rare * 1))


def test_a_copy_among_sparse_columns_is_a_question():
    X = sp.csr_array(np.column_stack([Y, np.eye(120)]))
    with pytest.raises(AutoMLError, match="'x0' alone all but gives"):
        AutoClassifier(**QUICK).fit(X, Y)


@pytest.mark.parametrize("recode", [np.exp, lambda y: pd.qcut(y, 3, labels=list("abc"))])
def test_a_function_of_an_amount_is_a_question(automl, recode):
    table = noise(120).assign(y=EXTRA["v0"], leak=recode(EXTRA["v0"]))
    assert "'leak' alone" in asks(automl, table, "near_copy_of_target", "ridge")[0]


def test_good_features_and_chance_in_a_wide_table_are_no_question():
    assert found(TABLE.assign(good=3 * Y + EXTRA["v0"], constant=1)) == []
    assert found(noise(12, 2000).assign(y=coin(12))) == ["few_rows_in_class"]
    assert found((noise(24, 2000) > 0).assign(y=coin(24))) == []


def test_a_status_beside_its_follow_up_time_is_a_question(automl):
    time = np.where(Y, 100, 400) * np.exp(EXTRA["v0"])
    said, _ = asks(automl, TABLE.assign(futime=time.round()), "looks_censored")
    assert "--target futime and --event y" in said


@pytest.mark.parametrize(
    ("status", "time", "asked"),
    [
        ("Status", "N_Days", True),
        ("dead", "surv_mo", True),
        ("delta", "T", True),
        ("outcome", "months", True),
        ("churn", "tenure_months", False),
        ("attended", "months_as_member", False),
        ("died", "age_years", False),
    ],
)
def test_a_follow_up_time_is_known_by_its_name_and_its_values(status, time, asked):
    rng = np.random.default_rng(0)
    event, end = rng.exponential(600, 120), rng.uniform(300, 1200, 120)
    table = noise(120).assign(**{status: event < end, time: np.minimum(event, end).round()})
    assert found(table, target=status) == ["looks_censored"] * asked


def test_the_term_of_a_loan_is_no_follow_up_time():
    term = (6 * (6 - 2 * Y + 2 * EXTRA["v0"]).round()).clip(6, 60)
    assert found(noise(120).assign(Status=Y, Time=term), target="Status") == []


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
    assert found(table, "--feature", "seen") == found(table.assign(y=Y)) == []
    assert search(automl, table, "--order-by", "seen")["features"] == 5
    assert found(table.rename(columns={"seen": "date_of_birth"})) == []
    assert found(table.assign(seen=dates.strftime("%Y%m%d").astype(int))) == [
        "date_predicts_target"
    ]


@pytest.mark.parametrize(("unit", "digits"), [(1, 0), (30.44, 0), (365.25, 1)])
def test_a_second_endpoint_is_a_question(automl, unit, digits):
    table = follow_up()
    earlier = np.where(EXTRA["v0"] > 0.3, np.abs(EXTRA["v1"]) / 4, 1)
    table["other"] = (table["y"] * earlier / unit).round(digits)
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


def with_codes(values, missing):
    """A table whose column has these codes, and the same with empty cells."""
    y, gone = values / values.std() + EXTRA["v1"] / 2, np.arange(120) % 12 == 0
    coded = noise(120).assign(y=y, x=values.mask(gone, np.resize(np.repeat(missing, 12), 120)))
    return coded, coded.assign(x=values.mask(gone))


def test_a_code_gives_the_result_of_an_empty_cell(automl):
    coded, empty = with_codes(EXTRA["v0"], [-999])
    shown, model, right = (
        search(automl, coded, model="ridge"),
        *(fit(table, "ridge") for table in (coded, empty)),
    )
    assert shown["estimates"] == model.estimates_ == right.estimates_
    assert codes(shown["warnings"]) == ["missing_code"]
    assert (model.predict(coded) == right.predict(empty)).all()
    assert inspected(coded)["columns"] == inspected(empty)["columns"]


def column_as_fitted(table, **options):
    """The cells of x that reach the final model."""
    seen = []

    def build(params):
        watch = FunctionTransformer(lambda X: seen.append(X[:, -1]) or X)
        return make_pipeline(watch, SimpleImputer(), KNeighborsRegressor(10))

    spy = Model(name="spy", build=build, input="values", tasks=("regression",))
    model = AutoRegressor(plugins=[spy], models="spy", **QUICK | {"outer": None} | options)
    model.fit(table.drop(columns="y"), table["y"])
    return max(seen, key=len)


SCORE, AGE = (EXTRA["v0"] + 3).round().clip(1, 5), (12 * EXTRA["v0"] + 70).round()


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        (SCORE, [-9]),
        (SCORE, [-1]),
        (SCORE, [8, 9]),
        ((4 * EXTRA["v0"] + 27).round(1), [-99]),
        (AGE, [998, 999]),
        (AGE, [-1]),
    ],
)
def test_codes_are_missing_unless_the_user_calls_them_real(values, missing):
    coded, empty = with_codes(values, missing)
    assert_array_equal(column_as_fitted(coded), empty["x"])
    assert_array_equal(column_as_fitted(coded, numeric="x"), coded["x"])


def test_a_code_in_the_target_is_a_question(automl):
    table = noise(120).assign(y=EXTRA["v0"].mask(np.arange(120) < 3, -999))
    assert "--missing -999" in asks(automl, table, "missing_code", "ridge")[0]
    assert inspected(table, "--missing", -999)["rows"] == 117
    assert inspected(table, "--numeric", "y")["rows"] == 120
    classes = TABLE.assign(y=np.where(np.arange(120) < 12, 9, Y))
    assert "--missing 9" in search(automl, classes, status=1)
    assert found(classes, "--task", "classification") == []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.where(np.arange(120) % 10, 0, 1990 + np.arange(120) // 10), []),
        (np.r_[1500, 100 / np.arange(2, 121) ** 1.5], []),
        (np.r_[99, 18 + np.arange(119) % 70], []),
        (SCORE - 2, []),
        (np.r_[9, SCORE[1:]], []),
        (np.r_[1750, 170 + 9 * EXTRA["v0"][1:]], ["wild_value"]),
    ],
    ids=["a year that is mostly 0", "a long tail", "99 years old", "from -1", "one 9", "a slip"],
)
def test_only_a_rare_slip_gets_a_note(values, expected):
    assert found(TABLE.assign(x=values)) == expected

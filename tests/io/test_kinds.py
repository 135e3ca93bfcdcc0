import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from automl_core import AutoMLError
from messages import kept, remarks

NAN = np.nan
FEB_13 = 19766  # 2024-02-13, in days since 1970


def first(reading):
    return reading.dataset.table.dense[:, 0]


def codes(reading):
    return [problem.code for problem in kept(reading)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "?", "NA", "n/a", "#N/A", " ", "null", "Na", "2"], [1, *[NAN] * 8, 2]),
        (["1e3", "+2", "−3", ".5"], [1000, 2, -3, 0.5]),
        (["$1,200.50", "-$3", "NA"], [1200.5, -3, NAN]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["0,125", "1,234", ""], [0.125, 1.234, NAN]),
        (["1'234.5", "1 000"], [1234.5, 1000]),
        (["84 kg", "70.5kg", "NA"], [84, 70.5, NAN]),
        (["1,5 mg/dL", "2 mg/dL"], [1.5, 2]),
        (["-3 °C", "1e1 °C"], [-3, 10]),
        (["08", "09", "10"], [8, 9, 10]),
        (["06:00", "6:00 PM", "12:00 am", ""], [0.25, 0.75, 0, NAN]),
        (
            ["36:00:00", "1 days 06:00:00", "-1 day, 18:00:00", "-6:00:00"],
            [1.5, 1.25, -0.25, -0.25],
        ),
        (["1:30.0", "1:30:00"], [1 / 960, 1 / 16]),
        (["1h 30min", "PT6H", "45 min", "2 days 12 hours"], [1 / 16, 0.25, 1 / 32, 2.5]),
    ],
)
def test_numbers_as_typed(read_column, cells, values):
    assert_array_equal(first(read_column(cells)), values)


@pytest.mark.parametrize(
    ("cell", "as_point", "as_comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_doubtful_decimal_mark_is_asked_for(read_column, cell, as_point, as_comma):
    with pytest.raises(AutoMLError, match=r"Line 3, column 'x'.*decimal"):
        read_column(["7", cell], separator=";")
    assert first(read_column(["7", cell], separator=";", decimal="."))[1] == as_point
    assert first(read_column(["7", cell], separator=";", decimal=","))[1] == as_comma


def test_another_column_settles_the_decimal_mark(read):
    assert_array_equal(first(read("a;b;y\n1.234;0,5;p\n2.000;1,5;q")), [1234, 2000])


def test_more_missing_markers(read_column):
    reading = read_column(["1", "-999.0", "lost", "2"], missing=("-999", "lost"))
    assert_array_equal(first(reading), [1, NAN, NAN, 2])


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["None", "Mild", "NA", "?", ""], ("Mild", "NA", "None")),
        (["1", "2", "3+", "3+", "1.0"], ("1", "2", "3+")),
        ([0, 1, 2] * 10 + ["3+"], ("0", "1", "2", "3+")),
        (["<1", *[1, 2] * 20, "≥3"], ("1", "2", "<1", "≥3")),
        (["02134", "10001", "", "02134"], ("02134", "10001")),
        (["True", "1", "0", "FALSE"], ("false", "true")),
        (
            ["250.0", "250.00", "250.1", "V45", "E8", "V9"],
            ("250.0", "250.00", "250.1", "E8", "V45", "V9"),
        ),
        (["1_2", "3_4"], ("1_2", "3_4")),
        (["TRUE", "true", "False"], ("false", "true")),
        (["5-9", "10-14"], ("10-14", "5-9")),
        (["may", "june"], ("june", "may")),
    ],
)
def test_levels(read_column, cells, levels):
    assert read_column(cells).recipe.levels["x"] == levels


def test_words_that_differ_only_in_case_are_one_level(read_column, read_new):
    reading = read_column(["male", "Male", "male", "F", "f", "F", "MALE"])
    assert reading.recipe.levels["x"] == ("F", "male")
    assert reading.dataset.table.dense[:, 1].tolist() == [1, 1, 1, 0, 0, 0, 1]
    assert (kept(reading)[0].code, kept(reading)[0].treatment) == ("similar_levels", "settled")
    assert read_new(reading, "x,z\nMALE,0")[1].dense.tolist() == [[0, 1]]


def test_genotypes_stay_apart_with_a_note(read_column):
    reading = read_column(["AA", "AA", "Aa"])
    assert reading.recipe.levels["x"] == ("AA", "Aa")
    assert kept(reading)[0].code == "similar_levels"
    assert "Line 4, column 'x'" in kept(reading)[0].message


@pytest.mark.parametrize(
    ("cell", "fraction"),
    [
        ("2024-02-13", 0),
        ("2024/2/13", 0),
        ("13/02/2024", 0),
        ("2/13/24", 0),
        ("13.02.2024", 0),
        ("13 Feb 2024", 0),
        ("13FEB2024", 0),
        ("2024年2月13日", 0),
        ("2024-02-13 06:00:00 CET", 0.25),
        ("Tuesday, February 13th, 2024", 0),
        ("2024-02-13 06:00", 0.25),
        ("2/13/2024 6:00:00 PM", 0.75),
        ("2024-02-13T08:30:00-03:30", 0.5),
        ("Feb 2024", -12),
    ],
)
def test_dates_are_days_since_1970(read_column, cell, fraction):
    reading = read_column([cell, "NA"])
    assert_allclose(first(reading), [FEB_13 + fraction, NAN], rtol=0, atol=1e-9)
    assert "days since 1970" in remarks(reading)[-1]


def days(*dates):
    return np.array(dates, "M8[D]").astype(float)


PERIODS = {
    "{m:02}.{y}": 1,
    "{m}.{y}": 1,
    "{m:02}{y}": 1,
    "{m:02}/{y}": 1,
    "{y}.{m}": 1,
    "{y}{m:02}": 1,
    "{y}M{m:02}": 1,
    "{name}-{short}": 1,
    "{name}{y}": 1,
    "15{m:02}{y}": 15,
    "{y}{m:02}15": 15,
    "{y}Q{q}": None,
    "Q{q} {y}": None,
}


@pytest.mark.parametrize("spelling", PERIODS)
def test_periods_are_dates_and_run_in_time_order(read_column, spelling):
    months = [(2020, 4, "Apr"), (2020, 11, "Nov"), (2021, 1, "Jan"), (2021, 10, "Oct")]
    cells = [spelling.format(y=y, m=m, name=n, short=y % 100, q=(m + 2) // 3) for y, m, n in months]
    day = PERIODS[spelling]
    right = days(*(f"{y}-{m if day else m - (m - 1) % 3:02}-{day or 1:02}" for y, m, _ in months))
    assert_array_equal(first(read_column(cells)), right)
    assert_array_equal(read_column(cells, order_by="x").dataset.info.order, right)


def test_months_that_a_spreadsheet_made_numbers_are_dates(read_column, read_new):
    reading = read_column([4.202, 11.202, 1.2021])
    assert_array_equal(first(reading), days("2020-04-01", "2020-11-01", "2021-01-01"))
    assert read_new(reading, "x,z\n2.202,0")[1].dense[0, 0] == days("2020-02-01")


@pytest.mark.parametrize(
    "values",
    [[1.2, 2.2, 3.19], [1.1987, 1.2003, 1.2011], [12000, 22000, 32000], [2020.5, 2021.1, 2021.7]],
)
def test_amounts_that_resemble_months_are_amounts(read_column, values):
    assert first(read_column(values)).tolist() == values
    assert read_column(values, order_by="x").dataset.info.order.tolist() == values


@pytest.mark.parametrize("cells", [["Apr-02", "Apr-30", "May-01"], ["04.21", "11.20", "01.22"]])
def test_what_could_be_days_or_years_is_not_put_in_order(read_column, cells):
    with pytest.raises(AutoMLError, match=f"'{cells[0]}', but the order in time"):
        read_column(cells, order_by="x")


@pytest.mark.parametrize(
    "years",
    [
        [1952],
        range(1938, 2006, 3),
        range(1925, 2016),
        range(1918, 1950, 2),
        [1941, 1955, 2010, 2019],
        range(1995, 2029),
    ],
)
def test_two_digit_years_keep_their_order(read_column, read_new, years):
    reading = read_column([f"03/14/{year % 100:02}" for year in [*years, years[0]]])
    right = days(*(f"{year}-03-14" for year in years))
    assert_array_equal(first(reading)[:-1], right)
    assert read_new(reading, f"x,z\n03/14/{years[0] % 100},0")[1].dense[0, 0] == right[0]


def test_a_cell_can_be_given_a_number(read_column, read_new):
    cells = ["<0,5", "1,5", "2,25", ">= 9", "3"] + [f"{i},75" for i in range(20)]
    with pytest.raises(AutoMLError, match="recode='<0,5=0,5'"):
        read_column(cells)
    reading = read_column(cells, recode=("<0,5=0.25", ">=9=10"))
    assert first(reading)[:5].tolist() == [0.25, 1.5, 2.25, 10, 3]
    assert read_new(reading, "x;z\n<0,5;1")[1].dense.tolist() == [[0.25, 1]]
    assert first(read_column(["<1 mg", "2 mg"], recode=("<1 mg=0.5",))).tolist() == [0.5, 2]
    for faulty in ("<0.5", "=1", "a=b", "a=inf"):
        with pytest.raises(AutoMLError, match="recode: "):
            read_column([1, 2], recode=(faulty,))


def test_the_option_settles_the_order_of_a_date(read_column):
    assert first(read_column(["12/02/2024", ""], dates="dmy"))[0] == FEB_13 - 1
    assert first(read_column(["02/12/2024", ""], dates="mdy"))[0] == FEB_13 - 1


def test_free_text_is_recognised_aloud(read_column):
    reading = read_column(["Win a prize now", "See you at six, then"])
    assert "prize" in reading.dataset.table.layout.text["x"]
    assert "free text" in remarks(reading)[-1]


def test_many_levels_are_said_aloud(read_column):
    assert "has 60 levels" in remarks(read_column([f"{i % 60}:00h" for i in range(240)]))[-1]


def test_a_group_is_no_feature_and_needs_no_warning(read_column):
    reading = read_column(["S1", "S2", "s1", "S3"], "subject", group="Subject")
    assert reading.dataset.info.groups.tolist() == [0, 1, 0, 2]
    assert reading.dataset.table.layout.columns == ("z",)
    assert "grouped" not in codes(reading)
    with pytest.raises(AutoMLError, match="Line 3, column 'x': The cell is empty"):
        read_column(["S1", "", "S2"], group="x")


def test_a_nameless_column_with_spilled_text_is_left_out_aloud(read):
    reading = read("x,y,,\n1,a,,\n2,b,oops,\n")
    assert reading.dataset.table.layout.columns == ("x",)
    assert "line 3" in kept(reading)[0].message


def test_flags_override_and_must_agree(read_column):
    assert read_column(["01", "1"], categorical=("X",)).recipe.levels["x"] == ("01", "1")
    assert read_column(["1", "oops", "2"], drop=("x",)).dataset.table.layout.columns == ("z",)
    with pytest.raises(AutoMLError, match="two uses"):
        read_column([1, 2], drop=("y",))
    with pytest.raises(AutoMLError, match="No column is left"):
        read_column([1, 2], drop=("x", "z"))


def test_padded_amounts_can_be_declared_numbers(read_column):
    assert "numeric" in remarks(read_column([f"{i * 7:04}" for i in range(30)]))[-1]
    assert first(read_column(["045", "102"], numeric=("x",))).tolist() == [45, 102]


def test_a_dropped_column_is_not_asked_about(read):
    assert len(read("a;b;y\n1.234;1;p\n1.234;2;q\n2.500;3;p\n", drop=("a",)).dataset) == 3

import json
from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from automl_core import AutoMLError
from automl_core.core.documents import from_document
from automl_core.core.options import ReadOptions
from automl_core.core.recipe import Recipe
from messages import kept, remarks

NAN = np.nan
TRAINING = """id;dose;seen;ward;y
007;1,5;13/01/1970;01;ill
008;lost;14/01/1970;2;well
009;2,5;15/01/1970;2.0;ill
010;3,5;16/01/1970;NA;well
"""


@pytest.fixture(scope="module")
def reading(read):
    return read(TRAINING, categorical=("ward",), missing=("lost",))


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("dose,seen,ward\n1.234,02/01/1970,01", [1.234, 1, 0]),
        ("dose;seen;ward\n1,234;1970-01-02;1", [1.234, 1, 0]),
        ("Title\nWARD,extra,Seen,dose\n2.0,inf,01/31/1970,lost", [NAN, 30, 1]),
        ("dose,seen,ward\n,,NA", [NAN, NAN, 2]),
        ("id,dose,seen,ward\n1,,,", [NAN, NAN, NAN]),
    ],
)
def test_one_row_is_read_as_in_training(reading, read_new, text, row):
    rows, table = read_new(reading, text)
    assert_array_equal(table.dense, [row])
    assert kept(rows) == ()


def test_only_needed_columns_matter(reading, read_new):
    assert read_new(reading, "dose,seen\n4,soon", needed=["dose"])[1].dense[0, 0] == 4
    assert len(read_new(reading, "other\n1\n2", needed=[])[1]) == 2
    with pytest.raises(AutoMLError, match="lack: 'ward'"):
        read_new(reading, "dose,seen\n4,")
    with pytest.raises(AutoMLError, match="Line 2, column 'seen': 'soon' is not a date"):
        read_new(reading, "dose,seen,ward\n4,soon,2")


def test_a_new_level_is_missing_and_warned_of(reading, read_new):
    rows, table = read_new(reading, "ward\n2\n9", needed=["ward"])
    assert_array_equal(table.dense[:, 2], [1, NAN])
    assert [problem.code for problem in kept(rows)] == ["unseen_level"]


@pytest.mark.parametrize("cells", ["5%,€5", "5%,5", "5,5", ","])
def test_a_sign_may_be_left_out(read, read_new, cells):
    reading = read("share,cost,y\n12%,€3,a\n15%,€4,b")
    assert kept(read_new(reading, f"id,share,cost\n1,{cells}")[0]) == ()


@pytest.mark.parametrize(("cells", "column"), [("0.05,€5", "share"), ("5%,$5", "cost")])
def test_another_sign_or_scale_is_refused(read, read_new, cells, column):
    reading = read("share,cost,y\n12%,€3,a\n15%,€4,b")
    with pytest.raises(AutoMLError, match=f"'{column}' is not what the model was trained on"):
        read_new(reading, f"id,share,cost\n1,{cells}")


def test_blank_rows_between_new_rows_are_counted_aloud(reading, read_new):
    rows, table = read_new(reading, '\ndose\n1\n""\n\n2\n\n\n', needed=["dose"])
    assert table.dense[:, 0].tolist() == [1, 2]
    assert remarks(rows)[0].startswith("Blank rows are skipped: 2, from line 4 on.")


def test_identifiers_are_carried_as_typed(reading, read_new):
    rows, _ = read_new(reading, "ID,dose\n0042,1.50", needed=[], carry=["id", "dose"])
    assert rows.carried == {"ID": ("0042",), "dose": ("1.50",)}


def test_the_target_is_coded_by_the_classes_of_training(reading, read_scored):
    cohort = read_scored(reading, "dose,y\n1,well\n2,\n3,WELL", ["dose"])
    assert cohort.dataset.y.tolist() == [1, 1]
    assert cohort.dataset.table.dense[:, 0].tolist() == [1, 3]
    assert kept(cohort)[0].code == "missing_target"
    with pytest.raises(AutoMLError, match="Line 2, column 'y': 'dead' is none of"):
        read_scored(reading, "dose,y\n1,dead", ["dose"])
    with pytest.raises(AutoMLError, match="needs the target"):
        read_scored(reading, "dose\n1", ["dose"])


@pytest.mark.parametrize("text", ["a,5,6,7", "?,5,6,7,", "5,6,7", "5 6 7", "1,2,3,4\na,5,6,7"])
def test_headerless_rows_come_with_or_without_their_target(read, read_new, text):
    reading = read("a,1,2,3\nb,3,4,5", "1", header=False)
    assert_array_equal(read_new(reading, text)[1].dense, [[5, 6, 7]])
    with pytest.raises(AutoMLError, match="2 columns and no names"):
        read_new(reading, "5,6")


def test_headerless_prose_is_not_split(read, read_new):
    reading = read("ham\thello\nspam\tprize", "1", header=False, text=("2",))
    assert_array_equal(read_new(reading, "hello, prize")[1].sparse.toarray(), [[1, 1]])


def test_options_survive_json():
    options = ReadOptions(target="y", drop=("a", "b"), header=False, decimal=",")
    assert from_document(ReadOptions, json.loads(json.dumps(asdict(options)))) == options


def test_options_of_the_first_release_load():
    assert from_document(ReadOptions, {"target": "y", "drop": ["a"]}) == ReadOptions(
        "y", drop=("a",)
    )


@pytest.mark.parametrize(
    ("trained", "cells", "values"),
    [
        (["False", "True"], ["1", "0", "1.0"], [1, 0, 1]),
        ([0, 1], ["True", "FALSE", "1"], [1, 0, 1]),
        (["02134", "10001"], ["10001", "2134"], [1, 0]),
        (["84 kg", "70 kg"], ["60kg", "61"], [60, 61]),
        (["08:00", "09:30"], ["6:00:00 AM", "12:00:00"], [0.25, 0.5]),
    ],
)
def test_another_spelling_of_a_value_is_that_value(read_column, read_new, trained, cells, values):
    rows, _ = read_new(read_column(trained), "\n".join(["x", *cells]), ["x"])
    assert (rows.table.dense.ravel().tolist(), kept(rows)) == (values, ())


@pytest.mark.parametrize("cell", ["185 lb", "Yes"])
def test_another_unit_is_refused(read_column, read_new, cell):
    with pytest.raises(AutoMLError, match=f"'{cell}' is not a number of kg"):
        read_new(read_column(["84 kg", "70 kg"]), f"x\n{cell}", ["x"])


@pytest.mark.parametrize(("cell", "far"), [(1250, True), (-0.5, True), (2.5, False), ("NA", False)])
def test_a_case_outside_training_is_told_so(read_column, read_new, cell, far):
    reading = read_column([0, 1, 2, 3] * 5, "dose")
    assert Recipe.load(json.loads(json.dumps(reading.recipe.dump()))) == reading.recipe
    rows, _ = read_new(reading, f"dose,z\n1,500\n{cell},1", ["dose"])
    expected = f"Line 3, column 'dose': {cell} is outside the 0 to 3 of training"
    assert [problem.message.startswith(expected) for problem in kept(rows)] == [True] * far

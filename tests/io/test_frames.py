import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse as sp

from automl_core import AutoMLError
from automl_core.core.options import ReadOptions
from automl_core.core.problems import lasting_problems
from automl_core.io.frames import new_table, read_frame


def from_python(X, recipe=None, **options):
    if recipe:
        return new_table(X, recipe, recipe.features), recipe, None
    y = {"y": np.arange(np.shape(X)[0]) % 2 * 1.5}
    reading = read_frame(X, y, ReadOptions("y", "regression", **options))
    return reading.dataset.table, reading.recipe, lasting_problems(reading.problems)


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "patient_id": 2**60 + np.arange(4),
            "dose": [0.1, np.nan, 1.234, 3],
            "visits": pd.array([1, None, 1, 4], "Int64"),
            "smoker": [True, False, True, False],
            "city": pd.Categorical(["Oslo", None, "Bern", "Oslo"]),
            "sex": ["f", "m", None, "f"],
            "seen": pd.to_datetime(
                ["2024-01-01 06:00", None, "2024-02-01 00:00", "2024-03-01 12:30"]
            ),
            "note": ["a cough for weeks", "no pain at all", "pain in left knee", None],
        }
    )


def test_a_frame_and_its_file_give_one_table(frame, read):
    reading = read(frame.assign(y=list("abab")).to_csv(index=False))
    expected = reading.dataset.table
    table, recipe, problems = from_python(frame)
    assert list(recipe.kinds.values()) == [
        *("identifier", "numeric", "numeric"),
        *("categorical", "categorical", "categorical", "date", "text"),
    ]
    assert [problem.code for problem in problems] == ["identifier"]
    for found in (table, from_python(frame.iloc[:, ::-1], reading.recipe)[0]):
        assert found.layout == expected.layout
        assert_array_equal(found.dense, expected.dense)
        assert_array_equal(found.sparse.toarray(), expected.sparse.toarray())


def test_overrides_and_declared_categories():
    frame = pd.DataFrame({"a": [1, 2], "b": pd.Categorical([1, 2]), "c": ["hi", "ho"]})
    layout = from_python(frame, categorical=["a"], text=["c"])[0].layout
    assert layout.categorical == {"a": ("1", "2"), "b": ("1", "2")}
    assert layout.text == {"c": ("hi", "ho")}


@pytest.mark.parametrize(
    "wrap", [np.array, np.ndarray.tolist, pd.DataFrame, lambda X: X.astype(object)]
)
def test_an_array_loses_no_column(wrap):
    X = np.column_stack([np.arange(30.0), np.full(30, np.nan)])
    table, recipe, problems = from_python(wrap(X))
    assert (table.layout.numeric, problems) == (("x0", "x1"), ())
    assert_array_equal(table.dense, X)
    assert_array_equal(from_python(wrap(X[:1]), recipe)[0].dense, X[:1])


def test_an_array_takes_the_names_of_a_files_features(read):
    recipe = read("b,y,a\n1,p,2\n3,q,4").recipe
    assert_array_equal(from_python([[5, 6]], recipe)[0].dense, [[6, 5]])


def test_sparse_input_stays_sparse_but_for_columns_with_missing_cells():
    X = sp.lil_array((50, 4))
    X[0, 0], X[1, 1], X[2, 3] = 1, np.nan, 3
    table = from_python(X)[0]
    assert (table.layout.numeric, table.layout.sparse) == (("x1",), ("x0", "x2", "x3"))
    assert_array_equal(table.sparse.toarray(), X.toarray()[:, [0, 2, 3]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1, 2], [3, np.inf]]), "Row 2, column 'x1' holds infinity"),
        (sp.csr_array([[0, 0], [0, np.inf]]), "Row 2, column 'x1' holds infinity"),
        (pd.DataFrame({"a": [-np.inf, 1]}), "Row 1, column 'a' holds infinity"),
        (np.ones(3), "Reshape your data"),
        (np.ones((3, 0)), "no columns"),
        (np.ones((2, 2), complex), "Complex"),
    ],
)
def test_faulty_input_gets_a_message(X, message):
    with pytest.raises(AutoMLError, match=message):
        from_python(X)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_other_libraries_frames_give_the_same_table(frame, convert):
    frame = frame.assign(born=frame["seen"].dt.date, stay=frame["seen"] - frame["seen"][0])
    expected, recipe, _ = from_python(frame)
    table, other, _ = from_python(convert(frame))
    assert other == recipe
    assert (recipe.kinds["born"], recipe.kinds["stay"]) == ("date", "numeric")
    assert_array_equal(table.dense, expected.dense)


@pytest.mark.parametrize("names", [[0, 1, 2], [30, 10, 20]])
def test_numbered_columns_in_another_order_are_refused(names, caplog):
    frame = pd.DataFrame(np.eye(3), columns=names)
    recipe = from_python(frame)[1]
    for same in (frame, np.eye(3)):
        assert_array_equal(from_python(same, recipe)[0].dense, np.eye(3))
    assert not caplog.messages
    with pytest.raises(AutoMLError, match="in another order"):
        from_python(frame.iloc[:, ::-1], recipe)


@pytest.mark.parametrize("wrap", [np.array, lambda X: pd.DataFrame(X, columns=["a", "b"])])
def test_values_far_outside_training_are_noted(wrap, caplog):
    recipe = from_python(wrap(np.random.default_rng(0).normal(size=(20, 2))))[1]
    from_python(wrap([[0, 0.5]]), recipe)
    assert not caplog.messages
    from_python(wrap([[0, -40]]), recipe)
    [message] = caplog.messages
    assert "-40 is outside" in message

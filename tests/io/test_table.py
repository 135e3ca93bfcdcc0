import json
import unicodedata
from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse as sp

from automl_core import AutoMLError
from automl_core.core.table import Layout, Table, split_terms

NAN = np.nan


@pytest.fixture
def table():
    return Table.build(
        2,
        numeric=(["B", "a"], np.array([[1, 2], [3, NAN]])),
        categorical={"sex": ["m", "f"], "city": [None, "Oslo"]},
        sparse=(["s"], sp.csr_array([[0], [5]])),
        text={"note": ["No, no pain", None]},
    )


def test_columns_levels_and_terms_are_sorted(table):
    assert list(table.layout.features) == ["a", "B", "city", "sex", "s", "note:no", "note:pain"]
    assert table.layout.origins.tolist() == [0, 1, 2, 3, 4, 5, 5]
    assert_array_equal(table.dense, [[2, 1, NAN, 1], [NAN, 3, 0, 0]])
    assert_array_equal(table.sparse.toarray(), [[0, 2, 1], [5, 0, 0]])


def test_new_rows_take_the_numbering_of_a_layout(table):
    new = Table.build(
        2,
        numeric=(["s", "extra", "b"], np.array([[7, 9, 1], [0, 9, NAN]])),
        categorical={"SEX": ["m", "x"]},
        text={"note": ["pain again", "no"]},
    ).align(table.layout, ["B", "sex", "s", "note"])
    assert_array_equal(new.dense[:, 1:], [[1, NAN, 1], [NAN, NAN, NAN]])
    assert_array_equal(new.sparse.toarray(), [[7, 0, 1], [0, 1, 0]])


def test_a_needed_column_that_is_absent_is_named(table):
    with pytest.raises(AutoMLError, match="lack: 'a', 'note'"):
        Table.build(1).align(table.layout, ["a", "note"])


def test_taken_rows_are_a_copy(table):
    taken = table.take(np.array([1]))
    assert_array_equal(taken.sparse.toarray(), [[5, 0, 0]])
    assert not np.shares_memory(taken.dense, table.dense)


def test_a_layout_survives_json(table):
    assert Layout.load(json.loads(json.dumps(asdict(table.layout)))) == table.layout


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Не БОЛИТ, ok_2", "не болит ok_2"),  # noqa: RUF001
        ("हिन्दी किताब।", "हिन्दी किताब"),
        ("مُحَمَّد كتب", "مُحَمَّد كتب"),
        ("头痛3天。カゼ・fever", "头 痛 3 天 カ ゼ fever"),
    ],
)
def test_words_stay_whole_in_any_script_and_unspaced_text_is_split(text, terms):
    assert split_terms(text) == unicodedata.normalize("NFC", terms).split()

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from automl_core.core.table import Table
from automl_core.plugin.encoding import Encoder

TEXTS = {
    "note": ["low fever low", "high fever", "", "cough"] * 3,
    "title": ["first visit", "visit", "second visit visit", "first"] * 3,
}


def test_each_text_column_is_tf_idf_on_its_noted():
    table = Table.build(12, numeric=(["age"], np.arange(12.0)[:, None]), text=TEXTS)
    expected = [TfidfVectorizer(sublinear_tf=True).fit_transform(t) for t in TEXTS.values()]
    terms = Encoder.fit(table, "standardised").transform(table).toarray()[:, 1:]
    assert terms == pytest.approx(np.hstack([block.toarray() for block in expected]))


def test_a_text_column_that_is_not_read_changes_no_other():
    table = Table.build(12, text=TEXTS)
    encoder = Encoder.fit(table, "standardised")
    alone = Table.build(12, text={"note": TEXTS["note"]}).align(table.layout, ["note"])
    noted = [name.startswith("note:") for name in encoder.columns.names]
    whole, part = (encoder.transform(rows).toarray()[:, noted] for rows in (table, alone))
    assert part == pytest.approx(whole)


def test_a_level_or_term_of_one_or_two_rows_is_not_learned():
    cells = ["common"] * 3 + ["rare"] * 2
    table = Table.build(5, categorical={"town": cells}, text={"note": cells})
    encoder = Encoder.fit(table, "counts")
    assert encoder.columns.names.tolist() == ["town", "note:common"]
    assert encoder.transform(table).toarray().tolist() == [[1, 1]] * 3 + [[0, 0]] * 2


def test_a_column_that_is_often_missing_is_followed_by_a_mark_of_where():
    values = np.random.default_rng(0).normal(size=(20, 3))
    values[:6, 0] = values[:2, 1] = values[10:, 2] = np.nan
    table = Table.build(20, numeric=(list("abc"), values), categorical={"d": "xy" * 10})
    encoder = Encoder.fit(table, "standardised")
    assert encoder.columns.names.tolist() == list("aabccdd")
    marks = encoder.transform(table)[:, [1, 4]]
    assert marks.tolist() == np.isnan(values[:, [0, 2]]).tolist()

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from automl_core.core.table import Table
from automl_core.plugin.encoding import Encoder

TEXTS = {
    "note": ["low fever low", "high fever", "", "cough"],
    "title": ["first visit", "visit", "second visit visit", "first"],
}


def test_each_text_column_is_tf_idf_on_its_own():
    table = Table.build(4, numeric=(["age"], np.arange(4.0)[:, None]), text=TEXTS)
    expected = [TfidfVectorizer(sublinear_tf=True).fit_transform(t) for t in TEXTS.values()]
    terms = Encoder.fit(table, "standardised").transform(table).toarray()[:, 1:]
    assert terms == pytest.approx(np.hstack([block.toarray() for block in expected]))


def test_a_text_column_that_is_not_read_changes_no_other():
    table = Table.build(4, text=TEXTS)
    encoder = Encoder.fit(table, "standardised")
    alone = Table.build(4, text={"note": TEXTS["note"]}).align(table.layout, ["note"])
    own = [name.startswith("note:") for name in encoder.columns.names]
    whole, part = (encoder.transform(rows).toarray()[:, own] for rows in (table, alone))
    assert part == pytest.approx(whole)

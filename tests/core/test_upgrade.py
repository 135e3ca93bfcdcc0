import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from automl_core.core.recipe import Recipe
from automl_core.core.upgrade import rare_values


def test_the_terms_of_one_or_two_texts_are_found_from_their_scales():
    texts = ["one two three all", "two three all", "three all", *["all"] * 7]
    fitted = TfidfVectorizer().fit(texts)
    terms = list(fitted.get_feature_names_out())
    layout = {"categorical": {}, "sparse": ["gene"], "text": {"note": terms}}
    encoder = {"known": list(range(5)), "weights": np.append(99, fitted.idf_).tolist()}
    model = {"layout": layout, "members": [{"encoder": encoder}]}
    assert rare_values(model, Recipe({}), len(texts)) == {("note:one", None), ("note:two", None)}

"""Contributions, against Shapley values from every order of the features."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.special import logit

from automl_core import AutoMLError
from automl_core.core.table import Table
from automl_core.model import explanation
from automl_core.model.explanation import explain
from search.engine import dataset, search
from search.fits import signal


def fitted(classes, models, text=False, **settings):
    """A predictor, and rows for it. Three numbers, one with gaps, and a category."""
    X, y = signal(rows=90, columns=3, classes=classes, shift=1)
    X[:, 1] *= 1 + y
    X[::7, 2] = np.nan
    other = {
        "categorical": {
            "c": [("p", "q", None, "q")[int(own > 0) + at % 3] for at, own in enumerate(y)]
        }
    }
    if text:
        other["text"] = {
            "t": [f"{('bad', 'good')[int(own > 0)]} w{at % 9}" for at, own in enumerate(y)]
        }
    data = dataset(X, y if classes else y - y.min(), **other)
    result = search(data, models=models, strategies=("all",), stored=False, **settings)
    return result.choice.predictor, data.table.take(np.arange(8))


def shapley(predictor, table, value):
    """(rows, features) by brute force, through `predict` alone."""
    orders, found = list(permutations(range(4))), np.zeros((len(table), 4))
    for order in orders:
        dense = np.repeat(predictor.reference.dense, len(table), axis=0)
        for feature in order:
            found[:, feature] -= value(predictor.predict(Table(table.layout, dense, None)))
            dense[:, feature] = table.dense[:, feature]
            found[:, feature] += value(predictor.predict(Table(table.layout, dense, None)))
    return found / len(orders)


def total(found):
    return found.base + found.contributions.sum(axis=1)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_a_logistic_model_is_explained_exactly_in_log_odds(positive):
    predictor, table = fitted(2, ("l2_logistic",), positive=positive, metric="auc")

    def log_odds(answers):
        return logit(answers[1][:, "ab".index(positive)])

    found = explain(predictor, table)
    assert (found.exact, set(found.explained)) == (True, {f"log odds of {positive}"})
    assert total(found) == pytest.approx(log_odds(predictor.predict(table)))
    assert found.contributions == pytest.approx(shapley(predictor, table, log_odds))


def test_three_classes_are_explained_for_the_predicted_one():
    predictor, table = fitted(3, ("l2_logistic",))
    (predicted, probabilities), found = predictor.predict(table), explain(predictor, table)
    logs = np.log(probabilities)
    assert total(found) == pytest.approx(logs[np.arange(8), predicted] - logs.mean(axis=1))
    assert list(found.explained) == [f"centred score of {'abc'[code]}" for code in predicted]


def test_a_floor_has_a_contribution_of_its_own():
    predictor, table = fitted(0, ("ridge",))
    table.dense[0, 0] = -100
    found = explain(predictor, table)
    assert total(found) == pytest.approx(predictor.predict(table)[0])
    assert found.features[-1] == "(floor)"
    assert (found.contributions[:, -1] > 0).tolist() == [True] + [False] * 7


@pytest.mark.parametrize(
    ("classes", "models"),
    [(2, ("l2_logistic_rbf",)), (3, ("gaussian_nb",)), (0, ("gradient_boosting",))],
)
def test_other_models_come_close_to_the_shapley_values(classes, models, monkeypatch):
    predictor, table = fitted(classes, models, trials=2)
    chosen = predictor.predict(table)[0] if classes == 3 else 1

    def value(answers):
        return answers[1][np.arange(8), chosen] if classes else answers[0]

    found, expected = explain(predictor, table), shapley(predictor, table, value)
    assert not found.exact
    assert total(found) == pytest.approx(value(predictor.predict(table)))
    assert np.abs(found.contributions - expected).max() < 0.1 * np.abs(expected).max()
    monkeypatch.setattr(explanation, "BATCH_CELLS", 1)  # each row alone
    assert explain(predictor, table).contributions == pytest.approx(found.contributions)


def test_terms_of_text_are_explained_alone_and_in_a_blend():
    predictor, table = fitted(2, ("l2_logistic",), text=True)
    found, probability = explain(predictor, table), predictor.predict(table)[1][:, 1]
    assert total(found) == pytest.approx(logit(probability), abs=1e-5)
    assert "t:w8" not in found.features  # none of these rows has it
    good = found.contributions[:, found.features.index("t:good")]
    assert (np.sign(good) == np.arange(8) % 2).all()
    blend = replace(predictor, members=predictor.members * 2, weights=(0.5, 0.5))
    assert total(explain(blend, table)) == pytest.approx(probability)


def test_too_many_contributions_are_refused(monkeypatch):
    monkeypatch.setattr(explanation, "MOST_CELLS", 31)
    with pytest.raises(AutoMLError, match="8 rows by 4 features"):
        explain(*fitted(0, ("ridge",)))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_change_in_probability_is_shared_out_as_that_of_its_log_odds(classes):
    predictor, table = fitted(classes, ("l2_logistic",))
    predicted, probabilities = predictor.predict(table)
    found = explain(predictor, table, in_prediction=True)
    assert total(found) == pytest.approx(probabilities[range(8), predicted if classes > 2 else 1])
    if classes == 2:
        odds = shapley(predictor, table, lambda answers: logit(answers[1][:, 1]))
        shares = odds / odds.sum(axis=1, keepdims=True)
        assert found.contributions == pytest.approx(shares * (total(found) - found.base)[:, None])

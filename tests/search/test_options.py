"""What each option does to a search."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score

from automl_core.plugin import Model
from search.fits import LINEAR, failures, fit, signal, winners


@pytest.mark.parametrize(("outer", "rows"), [("2x3", 24), ("loo", 24), ("holdout:0.5", 12)])
def test_each_scheme_gives_an_estimate(automl, outer, rows):
    options = {"models": "shared_gaussian_nb", "trials": 1, "feature": "x0", "db": "automl.db"}
    model = fit(*signal(24, 2, shift=8), **options, outer=outer)
    assert failures(model) == set()
    assert {warning["code"] for warning in model.warnings_} <= {"few_events", "leave_one_out"}
    for estimate in model.estimates_.values():
        assert -np.inf < estimate["low"] <= estimate["value"] <= estimate["high"] < np.inf
    confusion = json.loads(automl("show", 1, "--json").stdout)["confusion"]
    assert (model.verdict_, np.sum(confusion)) == ("beats_baseline", rows)
    assert model.estimates_["auc"]["value"] == 1


def test_no_outer_folds_give_a_model_and_no_estimate():
    model = fit(*signal(), **LINEAR, outer=None)
    assert (model.estimates_, model.verdicts_) == ({}, {})
    assert model.verdict_ != "beats_baseline"
    assert model.trials_["outer_fold"].isna().all()
    assert "x0" in model.model_["features"]


@pytest.mark.parametrize("positive", [0, 1])
def test_the_stored_threshold_is_the_one_that_decides(positive):
    X, _ = signal(300, 2, shift=0)
    y = (np.arange(300) % 10 == 0).astype(int)
    X += y[:, None]
    options = {"metric": "balanced_accuracy", "positive": positive, "outer": None}
    model = fit(X[:200], y[:200], **LINEAR, **options)
    answers, risks = model.predict(X[200:]), model.predict_proba(X[200:])
    assert ((risks[:, positive] > model.model_["threshold"]) == (answers == positive)).all()
    tuned, likeliest = (
        balanced_accuracy_score(y[200:], a) for a in (answers, risks.argmax(axis=1))
    )
    assert tuned > likeliest


def test_simplest_takes_fewer_features_for_a_slightly_worse_score():
    X, y = signal(120, 6)
    X[:, 1:3] += 0.7 * y[:, None]
    best, simplest = (
        winners(fit(X, y, **LINEAR, trials=12, inner=5, select=rule, outer=None)).iloc[0]
        for rule in ("best", "simplest")
    )
    assert 0 < simplest["size"] < best["size"]
    assert best["inner_score"] < simplest["inner_score"] < best["inner_high"]


def test_a_kept_column_is_in_every_subset():
    subsets = set()

    class Watched(DummyClassifier):
        def set_columns(self, columns):
            subsets.add(frozenset(columns.names))

    X, y = signal(60, 8, shift=4)
    X = pd.DataFrame(X).add_prefix("x").assign(Site=["p", "q", "r"] * 20)
    plugins = [Model(name="watched", build=lambda params: Watched())]
    options = {"models": "watched", "strategies": ("top_k", "forward"), "trials": 8, "outer": None}
    fit(X, y, plugins=plugins, **options, keep=("site", "x5"))
    assert len({len(subset) for subset in subsets}) > 1
    assert frozenset.intersection(*subsets) >= {"x5", "Site"}
    assert all("x0" in subset for subset in subsets)


def test_keeping_every_column_leaves_nothing_to_choose():
    model = fit(*signal(columns=2), **LINEAR, keep=("x0", "x1"), trials=6, outer=None)
    assert (model.model_["features"], failures(model)) == (["x0", "x1"], set())


def test_a_fixed_parameter_is_not_searched():
    fixed = {"gaussian_nb": {"smoothing": 0, "temperature": 2}}
    model = fit(*signal(), models="gaussian_nb", params=fixed, trials=12, outer=None)
    tried = model.trials_.query("model == 'gaussian_nb'")["params"]
    assert len(tried) > 3
    assert all(params == fixed["gaussian_nb"] for params in tried)


def test_stop_words_are_never_features():
    y = np.arange(40) % 2
    X = pd.DataFrame({"note": np.where(y, "a bad", "The good")})
    options = {"models": "multinomial_nb", "strategies": "all", "text": "note", "outer": None}
    model = fit(X, y, **options, stop_words=("THE", "a"))
    assert model.model_["features"] == ["note:bad", "note:good"]


def test_a_search_on_a_sample_refits_on_every_row():
    X, y = signal(200, 1, classes=0)
    sampled, whole = (fit(X, y, models="baseline", search_rows=n, outer=None) for n in (20, None))
    assert sampled.predict(X) == pytest.approx(y.mean())
    assert winners(sampled)["inner_score"].item() != winners(whole)["inner_score"].item()


def test_the_search_tempers_ten_copies_of_a_feature():
    X, y = signal(300, 1, shift=1)

    def brier(copies, **fixed):
        options = {"models": "gaussian_nb", "params": {"gaussian_nb": {"smoothing": 0} | fixed}}
        return fit(np.tile(X, copies), y, strategies="all", **options).estimates_["brier"]["value"]

    tempered = brier(10)
    assert tempered == pytest.approx(brier(1), abs=0.01)
    assert brier(10, temperature=1) > tempered + 0.04


def test_weights_are_in_the_units_of_the_columns():
    X = pd.DataFrame(signal(80, 2)[0] * [1, 1000], columns=["a", "b"])
    big = np.arange(80) % 2
    y = 3 * X["a"] - 0.002 * X["b"] + 5 * big
    X["size"] = np.where(big, "big", "small")
    terms = fit(X, y, models="ridge", strategies="all", outer=None).coefficients_
    weights = terms["coefficient"].set_axis(terms["level"].fillna(terms["feature"]))
    found = (weights["a"], weights["b"], weights["big"] - weights["small"])
    assert found == pytest.approx((3, -0.002, 5), rel=0.01)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "macro_f1"])
def test_leave_one_out_cannot_read_a_label_from_the_class_counts(metric):
    X, y = np.ones((16, 1)), np.repeat([0, 1], [10, 6])
    model = fit(X, y, models="baseline", outer="loo", inner=5, metric=metric)
    assert model.estimates_[metric]["value"] <= 0.5

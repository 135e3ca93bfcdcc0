"""What a fitted estimator offers beyond `predict`, with and without a database."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from automl_core import AutoMLError
from automl_core.plugin import Model
from estimators.patients import FAMILY, X, classifier, printed, y


@pytest.fixture(scope="module")
def model():
    return classifier().fit(X, y, groups=FAMILY)


def test_the_frames_agree_with_the_estimate_and_the_predictions(model):
    held_out = model.held_out_
    assert held_out["actual"].equals(y.rename("actual"))
    assert (held_out["prediction"] != y).mean() == pytest.approx(model.estimates_["error"]["value"])
    assert held_out.groupby(FAMILY)["outer_fold"].nunique().max() == 1

    terms = model.coefficients_.set_index("feature")
    assert set(terms["score"]) == {"log odds of 10"}
    sites = terms.loc["site"].set_index("level")["coefficient"]
    numbers = X.drop(columns="site")
    score = numbers @ terms["coefficient"][numbers.columns] + X["site"].map(sites)
    score += terms["coefficient"]["(intercept)"]
    np.testing.assert_allclose(expit(score), model.predict_proba(X)[:, 1])

    assert list(model.importances_.index[:2]) == ["size", "noise"]
    winners = model.trials_.set_index("winner").loc[1]
    assert winners["outer_fold"].fillna(0).tolist() == [0, 1, 2, 3]


def test_a_run_in_memory_is_the_run_in_a_database(automl, model):
    stored = classifier(db="automl.db").fit(X, y, groups=FAMILY)
    copied = pickle.loads(pickle.dumps(model))
    for name in ("held_out_", "coefficients_", "importances_"):
        pd.testing.assert_frame_equal(getattr(copied, name), getattr(stored, name))
    shown = automl("show", 1, "--full").stdout.replace("--outer 1x3", "outer='1x3'")
    assert copied.summary(full=True) in shown

    X.to_csv("new.csv", index=False)
    asked = pd.DataFrame(
        printed(automl("predict", 1, "new.csv", "--interval", 0.95, "--explain", "--json"))
    )
    sets = model.predict_interval(X, 0.95)
    assert sets["prediction"].tolist() == model.predict(X).tolist()
    assert sets["set"].tolist() == [tuple(map(int, own)) for own in asked["set"]]
    np.testing.assert_allclose(model.explain(X)["contribution_size"], asked["contribution_size"])

    Path("automl.db").unlink()
    classifier(db="automl.db", outer=None).fit(X, y)
    with pytest.raises(AutoMLError, match="another run"):
        stored.summary()


def test_a_notebook_shows_the_summary_with_names_as_text(model):
    shown = model._repr_mimebundle_()
    assert "Nested estimate" in shown["text/plain"]
    assert "automl " not in shown["text/plain"]
    assert "&lt;b&gt;age" in shown["text/html"]
    assert "AutoClassifier" in clone(model)._repr_html_()
    with pytest.raises(NotFittedError):
        clone(model).summary()


def test_the_report_shows_later_work_and_names_no_command(model, tmp_path):
    model = pickle.loads(pickle.dumps(model))
    test = model.permute(X, y, shuffles=2, groups=FAMILY)
    assert (test["run"], test["p_value"]) == (None, pytest.approx(1 / 3))
    assert set(model.curve(X, y, groups=FAMILY)["curve"]) == {"learning"}
    model.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "0.333" in page
    assert "earning curve" in page
    assert "<code>automl" not in page


def test_other_rows_or_folds_are_refused(model):
    with pytest.raises(AutoMLError, match="other rows"):
        model.permute(X, y[::-1], groups=FAMILY)
    with pytest.raises(AutoMLError, match="other rows"):
        model.permute(X, y, groups=FAMILY, sample_weight=np.arange(60) + 1)
    with pytest.raises(AutoMLError, match="other folds"):
        model.curve(X, y)
    unseeded = classifier(outer=KFold(2, shuffle=True)).fit(X, y)
    with pytest.raises(AutoMLError, match="other folds"):
        unseeded.permute(X, y)


def test_an_infinite_parameter_is_refused_only_by_a_database(automl):
    mine = Model(name="mine", build=lambda params: GaussianNB(), options={"most": 1.0})
    options = {"plugins": mine, "models": "mine", "params": {"mine": {"most": np.inf}}}
    assert classifier(**options, outer=None).fit(X, y).model_["params"] == {"most": np.inf}
    with pytest.raises(AutoMLError, match="params: A database holds only finite"):
        classifier(**options, db="automl.db").fit(X, y)


def test_a_run_without_outer_folds_has_empty_frames_and_no_intervals():
    model = classifier(outer=None, models="gaussian_nb").fit(X, y)
    assert model.held_out_.empty
    assert model.importances_["importance"].isna().all()
    assert model.coefficients_.empty
    with pytest.raises(AutoMLError, match="outer"):
        model.predict_interval(X)

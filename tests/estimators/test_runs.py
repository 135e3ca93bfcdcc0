"""A run between Python and the command line: the simple model, exports, loading and comparing."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold

import automl_core
from automl_core import AutoClassifier, AutoMLError, compare, load_model, load_run

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(90, 4)).round(2), columns=["marker", "age", "noise", "other"])
y = pd.Series(np.where(2 * X["marker"] + X["age"] + RNG.normal(size=90) > 0, 10, 9), name="y")
QUICK = {"outer": "1x3", "inner": 2, "trials": 1, "strategies": "all"}
PLUGIN = """
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from automl_core.plugin import Model, hookimpl

open("ran", "w").close()
print("loading")

@hookimpl
def automl_models():
    return [Model(name="lda", build=lambda params: LinearDiscriminantAnalysis(), keeps_rows=False)]
"""


@pytest.fixture(scope="module")
def model():
    """A blend that keeps training rows, beside a simple model."""
    models = ["l2_logistic_rbf", "l1_logistic"]
    return AutoClassifier(**QUICK, models=models, blend=2, threshold=0.3).fit(X, y)


def search(automl, *flags):
    pd.concat([X, y], axis=1).to_csv("data.csv", index=False)
    quick = ["--outer=1x3", "--inner=2", "--trials=1", "--strategy=all", "--jobs=1"]
    task = ["--target=y", "--task=classification"]
    return json.loads(automl("search", "data.csv", *task, *quick, *flags, "--json").stdout)


def test_every_command_has_a_counterpart_in_python_or_a_reason(automl, model):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    table = re.findall(r"^\| (`.+?) \| (.+) \|$", page.partition("## Commands")[2], re.MULTILINE)
    said = {name: text for names, text in table for name in re.findall(r"`(\w+)`", names)}
    listed = automl("--help").stdout.partition("Commands:")[2]
    assert set(said) == set(re.findall(r"(?m)^  (\w+)", listed))
    for command, text in said.items():
        names = [] if re.fullmatch(r"None\. \S.+\.", text) else re.findall(r"`(\w+)", text) or [""]
        assert all(n in automl_core.__all__ or n in dir(model) for n in names), command


def test_the_simple_model_has_its_own_predictions_and_results(model):
    simple = model.simple_
    terms = simple.coefficients_.set_index("feature")["coefficient"]
    score = X[terms.index[1:]] @ terms[1:] + terms["(intercept)"]
    np.testing.assert_allclose(simple.predict_proba(X)[:, 1], 1 / (1 + np.exp(-score)))
    assert not np.allclose(simple.predict_proba(X), model.predict_proba(X))
    assert simple.estimates_ == model.simple_model_["estimates"] != model.estimates_
    squares = (simple.held_out_["p_10"] - (y == 10)) ** 2
    assert squares.mean() == pytest.approx(simple.estimates_["brier"]["value"])
    assert simple.summary().startswith("The simple model beats")
    assert simple.evaluate(X, y)["simple"]
    with pytest.raises(AutoMLError, match="cannot be fitted alone"):
        clone(simple)


def test_the_cut_off_is_said_wherever_answers_appear(model, tmp_path, caplog):
    rule = "above a risk of 30% (the cut-off)"
    model.simple_.export(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert rule in caplog.text
    for each in (model, model.simple_, loaded):
        assert rule in each.cut_off_["message"]
        assert rule in " ".join(each._repr_mimebundle_()["text/html"].split())
        for frame in (each.reasons(X[:2]), each.predict_interval(X[:2]), each.explain(X[:2])):
            assert frame["cut_off"].tolist() == pytest.approx([0.3, 0.3])
    assert model.held_out_["cut_off"].to_numpy() == pytest.approx(0.3)


def test_an_export_takes_its_form_from_its_name_and_holds_rows_only_if_asked(model, tmp_path):
    with pytest.raises(AutoMLError, match=r"keeps training rows.*with_rows=True.*`simple_`"):
        model.export(tmp_path / "all")
    with pytest.raises(AutoMLError, match=r"Nothing is exported as \.pkl"):
        model.export(tmp_path / "model.pkl")
    assert not list(tmp_path.iterdir())
    [file, *tables] = model.export(tmp_path / "all", with_rows=True)
    assert [table.name for table in tables] == ["trials.csv", "held_out.csv"]
    np.testing.assert_allclose(load_model(file).predict_proba(X), model.predict_proba(X))

    starts = {"m.sql": b"--", "m.R": b"#", "m.xlsx": b"PK", "m.db": b"SQLite", "m.py": b""}
    for name, start in starts.items():
        [path] = model.simple_.export(tmp_path / name)
        assert path.read_bytes().startswith(start)
    predict = runpy.run_path(str(tmp_path / "m.py"))["predict_row"]
    expected = model.simple_.predict_proba(X[:1])[0, 1]
    assert predict(X.iloc[0].to_dict(), 1)["p_10"] == pytest.approx(expected)


@pytest.mark.parametrize("unused", [["noise"], ["noise", "other"]])
def test_an_exported_model_with_zero_coefficients_predicts_as_the_fitted_one(tmp_path, unused):
    rows = X[["marker", "age", *unused]]
    options = QUICK | {"outer": None, "params": {"l1_logistic": {"lambda": 0.07}}}
    fitted = AutoClassifier(**options, models="l1_logistic").fit(rows, y)
    assert set(fitted.model_["features"]) == {"marker", "age"}
    [file] = fitted.export(tmp_path / "model.json")
    np.testing.assert_allclose(load_model(file).predict_proba(rows), fitted.predict_proba(rows))


def test_a_loaded_run_has_its_results_and_repeats_its_analysis(automl):
    shown = search(automl, "--model=l2_logistic", "--drop=other", "--threshold=0.3", "--seed=5")
    loaded = load_run(1)
    assert (loaded.estimates_, loaded.model_) == (shown["estimates"], shown["model"])
    assert (loaded.conclusion_, loaded.cut_off_) == (shown["conclusion"], shown["cut_off"])
    assert loaded.held_out_["actual"].tolist() == y.tolist()
    assert loaded.columns_["other"] == "dropped"
    predicted = pd.DataFrame(json.loads(automl("predict", 1, "data.csv", "--json").stdout))
    assert loaded.predict(X).tolist() == predicted["prediction"].astype(int).tolist()
    assert len(loaded.permute(shuffles=1)["shuffled"]) == 1

    again = clone(loaded).fit(X, y)
    assert (again.run_, again.estimates_) == (2, loaded.estimates_)
    assert load_run(db="automl.db").predict(X).tolist() == again.predict(X).tolist()


@pytest.mark.parametrize("db", [None, "automl.db"])
def test_two_estimators_are_compared_on_the_same_rows_with_other_columns(automl, db):
    def fit(rows, **options):
        return AutoClassifier(**QUICK, models="l2_logistic", db=db, **options).fit(rows, y)

    plain, full = fit(X.drop(columns="marker")), fit(X, name="Full")
    found = compare(plain, full, "brier")
    assert found["conclusion"].startswith("Full (run 2), with 'marker', is clearly better")
    gap = plain.estimates_["brier"]["value"] - full.estimates_["brier"]["value"]
    assert found["difference"]["value"] == pytest.approx(gap)
    if db:
        assert json.loads(automl("compare", 1, 2, "--metric=brier", "--json").stdout) == found
    else:
        with pytest.raises(AutoMLError, match="same folds"):
            compare(full, fit(X, random_state=1))
        with pytest.raises(AutoMLError, match="another order"):
            compare(full, fit(X[::-1]))


def test_a_plugin_file_is_asked_for_by_name_and_never_run_unasked(automl, caplog):
    plugin = Path("lda.py").absolute()
    plugin.write_text(PLUGIN)
    search(automl, "--model=lda", "--plugin=lda.py")
    automl("export", 1)
    assert str(plugin.parent) not in Path("run-1/model.json").read_text()
    Path("ran").unlink()
    later = [("predict", 1, "data.csv"), ("permute", 1), ("search", "data.csv", "--like", 1)]
    for words in later:
        assert f"--plugin {plugin}" in automl(*words, status=1).stderr
    assert "--plugin lda.py" in automl("predict", "run-1/model.json", "data.csv", status=1).stderr
    with pytest.raises(AutoMLError, match=r"pass plugins='.*lda\.py'"):
        load_run(1)
    assert not Path("ran").exists()

    assert json.loads(automl("plugins", "--plugin", plugin, "--json").stdout)
    equation = ("export", "run-1/model.json", "--as", "sql", "--plugin", plugin)
    assert "Wrote" in automl(*equation).stderr
    assert "no trials" in automl(*equation, "--optuna", "studies.db", status=2).stderr
    assert "changed" not in automl(*later[0], "--plugin", plugin).stderr
    plugin.write_text(PLUGIN + "# edited")
    assert "has changed" in automl(*later[0], "--plugin", plugin).stderr
    assert "has changed" in automl(*later[1], "--plugin", plugin, status=1).stderr
    assert load_run(1, plugins=plugin).score(X, y) > 0.8
    assert "has changed" in caplog.text


def test_the_gains_count_the_events_among_the_highest_held_out_risks(model):
    for each in (model, model.simple_):
        top = each.held_out_.nlargest(27, "p_10")
        line = each.gains_.set_index("rows").loc[0.3]
        assert line["events"] == pytest.approx((top["actual"] == 10).sum() / (y == 10).sum())
        assert line["low"] < line["events"] < line["high"]


@pytest.mark.parametrize("outer", ["1x3", KFold(3)])
def test_weights_count_in_the_estimate_and_rows_of_no_weight_are_left_out(outer):
    weights = pd.Series(np.resize([0, 1, 5, 2], 90))

    def wrong(actual, predicted, sample_weight=None):
        return np.average(actual != predicted, weights=sample_weight)

    options = QUICK | {"outer": outer, "models": "l2_logistic", "metric": wrong}
    fitted = AutoClassifier(**options).fit(X, y, sample_weight=weights)
    held_out = fitted.held_out_
    assert held_out["weight"].to_dict() == weights[weights > 0].to_dict()
    expected = wrong(y[held_out.index], held_out["prediction"], held_out["weight"])
    for name in ("wrong", "error"):
        assert fitted.estimates_[name]["value"] == pytest.approx(expected)
    if outer != "1x3":
        assert (held_out["outer_fold"] == held_out.index // 30 + 1).all()
    found = fitted.evaluate(X, y, sample_weight=weights)["estimates"]["error"]["value"]
    assert found == pytest.approx(1 - fitted.score(X, y, weights))


def test_a_recalibrated_model_is_a_new_one_whose_risks_fit_the_cohort(model, tmp_path):
    rows, before = pd.concat([X[y == 9], X[y == 10][:15]]), model.predict_proba(X)
    actual = y[rows.index]
    updated = model.recalibrate(rows, actual)
    risks = [each.predict_proba(rows)[:, 1].mean() for each in (updated, model)]
    assert risks[0] == pytest.approx((actual == 10).mean(), abs=0.01)
    assert risks[1] > risks[0] + 0.05
    np.testing.assert_array_equal(model.predict_proba(X), before)
    assert "recalibrated to" in updated.summary()
    assert updated.estimates_["brier"] != model.estimates_["brier"]
    with pytest.raises(AutoMLError, match="keeps training rows"):
        updated.export(tmp_path / "model.json")
    [file] = updated.export(tmp_path / "model.json", with_rows=True)
    assert load_model(file).predict(X).tolist() == updated.predict(X).tolist()


def test_a_runs_groups_and_weights_are_not_forgotten_for_other_rows(automl):
    rows = X.assign(ward=np.arange(90) // 9, w=np.resize([1, 4], 90))
    options = QUICK | {"models": "l2_logistic", "db": "automl.db"}
    fitted = AutoClassifier(**options).fit(rows, y, groups="ward", sample_weight="w")
    named = fitted.evaluate(X, y, groups=rows["ward"], sample_weight=rows["w"])["estimates"]
    assert fitted.evaluate(rows, y)["estimates"] == named != fitted.evaluate(X, y)["estimates"]
    assert clone(load_run(1)).fit(rows, y).estimates_ == fitted.estimates_
    with pytest.raises(AutoMLError, match="groups='ward', which X lacks"):
        load_run(1).fit(X, y)


def test_a_name_that_is_not_text_is_taken_as_text():
    model = AutoClassifier(name=np.int64(3), models="l2_logistic", **QUICK).fit(X, y)
    assert "Run 1 (3)" in model.summary()

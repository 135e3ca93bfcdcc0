"""Samples that are not the population: weights, a known prevalence, and recalibration."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from automl_core import load_model

QUICK = ("--outer", "1x4", "--trials", 2, "--jobs", 1, "--model", "l2_logistic", "--json")


def cohort(rows, seed, intercept=-3.5, slope=1.5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    return frame.assign(ill=(rng.random(rows) < expit(intercept + slope * frame.a)).astype(int))


POPULATION = cohort(20_000, 0)
SHARE = POPULATION.ill.mean()
SAMPLE = POPULATION.groupby("ill").head(200).sample(frac=1, random_state=0)
SAMPLE = SAMPLE.assign(w=np.where(SAMPLE.ill, SHARE, 1 - SHARE) * 100)


def search(automl, frame, *options, **how):
    frame.to_csv("rows.csv", index=False)
    result = automl("search", "rows.csv", "--target", "ill", *QUICK, *options, **how)
    return result.stderr if how else json.loads(result.stdout)


def evaluate(automl, model, frame, *options):
    frame.to_csv("other.csv", index=False)
    return json.loads(automl("evaluate", model, "other.csv", "--json", *options).stdout)


@pytest.mark.parametrize("how", [("--weight", "w"), ("--drop", "w", "--prevalence", SHARE)])
def test_a_case_control_sample_gives_the_populations_risks_and_predictive_value(automl, how):
    run = search(automl, SAMPLE, *how, "--threshold", "sensitivity:0.8")
    truth = evaluate(automl, "last", POPULATION.head(6000))["estimates"]
    assert truth["observed_expected"]["value"] == pytest.approx(1, abs=0.15)
    for metric in ("ppv", "npv", "brier", "auc"):
        assert run["estimates"][metric]["low"] < truth[metric]["value"]
        assert run["estimates"][metric]["high"] > truth[metric]["value"]
    assert run["estimates"]["ppv"]["high"] < 0.45  # in the sample itself it is near 0.8
    assert "The rows are weighted" in automl("show", "last").stdout
    share = "SELECT sum(weight * (actual_label = '1')) / sum(weight) AS p FROM prediction_results"
    [row] = json.loads(automl("query", share, "--json").stdout)
    assert row["p"] == pytest.approx(SHARE)
    if "--prevalence" in how:
        assert "prevalence" in [note["code"] for note in evaluate(automl, 1, SAMPLE)["warnings"]]
    again = evaluate(automl, "last", SAMPLE, *how[-2:])["estimates"]
    assert again["observed_expected"]["value"] == pytest.approx(1, abs=0.1)


def test_rows_of_weight_zero_count_for_nothing_and_scale_does_not_matter(automl):
    spoilt = SAMPLE.head(30).assign(a=-50.0, w=0)
    both = search(automl, pd.concat([SAMPLE.assign(w=SAMPLE.w * 1e6), spoilt]), "--weight", "w")
    alone = search(automl, SAMPLE, "--weight", "w")
    assert both["estimate"] == pytest.approx(alone["estimate"])


@pytest.mark.parametrize(
    ("weights", "said"),
    [
        (np.r_[-1, np.ones(399)], "holds '-1.0', but every row needs a weight"),
        (np.r_[np.nan, np.ones(399)], "is empty, but every row needs a weight"),
        (1 - SAMPLE.ill, "Every row of class '1' has a weight of zero"),
    ],
)
def test_bad_weights_are_refused(automl, weights, said):
    error = search(automl, SAMPLE.assign(w=weights), "--weight", "w", status=1)
    assert said in " ".join(error.split())


def test_a_plugin_that_takes_no_weights_is_refused_by_name_and_else_left_out(automl, tmp_path):
    (tmp_path / "plain.py").write_text(
        "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA\n"
        "from automl_core.plugin import Model, hookimpl\n"
        "@hookimpl\n"
        "def automl_models(): return [Model(name='plain', build=lambda params: LDA())]\n"
    )
    options = ("--weight", "w", "--plugin", "plain.py")
    assert "takes no weights" in search(automl, SAMPLE, *options, "--model", "plain", status=1)
    automl("search", "rows.csv", "--target", "ill", "--outer", "none", "--trials", 1, *options)
    tried = automl("query", "SELECT DISTINCT model FROM trial_results", "--csv").stdout.split()
    assert "l2_logistic" in tried
    assert "plain" not in tried


@pytest.mark.parametrize("method", ["intercept", "slope"])
def test_recalibration_mends_the_risks_at_another_hospital(automl, method):
    search(automl, cohort(600, 1, -2), "--blend", 1, "--strategy", "all")
    here = cohort(1500, 2, -0.7, 1.5 if method == "intercept" else 0.7)
    found = evaluate(automl, "last", here, "--recalibrate", method, "-o", "new.json")
    assert found["estimates"]["observed_expected"]["low"] > 1.3
    after = found["recalibrated"]["estimates"]
    assert after["observed_expected"]["value"] == pytest.approx(1, abs=0.02)
    assert after["brier"]["value"] < found["estimates"]["brier"]["value"]

    automl("export", "last", "-o", "old")
    old, new = (load_model(path) for path in ("old/model.json", "new.json"))
    scores = logit(old.predict_proba(here)[:, 1])
    design, offset = sm.add_constant(scores), None
    if method == "intercept":
        design, offset = design[:, :1], scores
    oracle = sm.GLM(here.ill, design, sm.families.Binomial(), offset).fit()
    risks = new.predict_proba(here)[:, 1]
    assert risks == pytest.approx(oracle.fittedvalues.to_numpy(), abs=0.005)

    with open("new.json") as file:
        equation = json.load(file)["model"]["equation"]
    written = sum(here[term["feature"]] * term["coefficients"][0] for term in equation["terms"])
    assert expit(equation["intercepts"][0] + written.to_numpy()) == pytest.approx(risks)
    automl("export", "new.json", "--as", "python")
    script = runpy.run_path("new.py")["predict"](here.head(5).to_dict("records"))
    assert [row["p_1"] for row in script] == pytest.approx(risks[:5])
    assert "optimistic" in evaluate(automl, "new.json", here)["conclusion"]


def test_recalibration_of_a_survival_model_matches_the_observed_risk(automl):
    def followed(rows, seed, rate):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=rows).round(3)
        time, end = rng.exponential(np.exp(-x) / rate), rng.uniform(0.5, 4, rows)
        return pd.DataFrame({"x": x, "time": np.minimum(time, end), "died": 1 * (time < end)})

    followed(300, 0, 0.2).to_csv("rows.csv", index=False)
    options = ("--target", "time", "--event", "died", "--horizon", 1, "--model", "l2_cox")
    automl("search", "rows.csv", *options, "--outer", "none", "--trials", 1)
    found = evaluate(automl, "last", followed(600, 1, 0.6), "--recalibrate", "intercept")
    later = evaluate(automl, "recalibrated.json", followed(2000, 2, 0.6))
    assert found["estimates"]["horizon_observed_expected"]["low"] > 1.5
    assert later["estimates"]["horizon_observed_expected"]["value"] == pytest.approx(1, abs=0.12)

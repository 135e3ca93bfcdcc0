"""Each setting that a reader of the paper would need changes the paragraph."""

import json
from importlib.metadata import version

import pytest
from sqlalchemy import create_engine

from automl_core.report.findings import Findings
from automl_core.report.methods import methods
from automl_core.report.results import results
from automl_core.store.stored import open_run
from plugins.builtin import MODELS
from report.runs import SELECTING, TWO, messages, search, table, write

PLAIN = [*TWO, "--strategy", "all"]
SITES = table() | {"site": [f"s{i // 8}" for i in range(48)]}
GAPS = table() | {"noise0": ["", "", *table()["noise0"][2:]]}
TEXT = ["--text", "body", "--model", "multinomial_nb", "--strategy", "all"]
WEIGHED = table(shift=1) | {"w": [1, 2, 3] * 16}

RUNS = {
    "selection": (
        table() | {"id": [f"P{i}" for i in range(48)]},
        [*TWO, *SELECTING, "--outer", "2x2", "--keep", "noise1", "--drop", "noise2"],
        "2 repeats of 2 stratified outer folds",
        "chosen by ranking on the F statistic",
        "was given noise1, which the built-in linear models did not penalise",
        "left out the columns noise2 and id",
    ),
    "holdout": (
        GAPS,
        [*PLAIN, "--outer", "holdout:0.25", "--metric", "auc", "--seed", 7, "--confidence", 0.9],
        "stratified random holdout of 25% of the rows",
        "had 2 missing values, in 2 rows. They were replaced by",
        "scored by AUC",
        "were recalibrated on the inner",
        "random seed 7",
        "(90% interval",
    ),
    "groups": (
        SITES,
        [*PLAIN, "--outer", "loo", "--group", "site", "--threshold", "sensitivity:0.9"],
        "leaving out one group at a time",
        "same site stayed on one side",
        "48 rows, which formed 6 groups by site",
        "at a sensitivity of 90%",
    ),
    "text": (
        messages(),
        [*TEXT, "--stop-words", "english", "--outer", "none", "--metric", "balanced_accuracy"],
        "there is no nested estimate",
        "term in the column body",
        "stop words",
        "cut-off was chosen for the best balanced accuracy",
    ),
    "limits": (
        table(),
        [*PLAIN, "--param", "l2_logistic.lambda=0.5", "--select", "simplest", "--search-rows", 20],
        "logistic regression we fixed lambda = 0.5",
        "simplest candidate within one standard error",
        "a sample of about 20 rows",
    ),
    "preprocessing": (
        table(),
        [*PLAIN, "--preprocess", "pca", "--threshold", "cost:4", "--test", "test.csv"],
        "was fitted to the training rows of every fold",
        "a miss as 4 times as costly",
        "In a cohort of 48 rows (no: 24, yes: 24)",
    ),
    "prespecified": (
        WEIGHED,
        ["--model", "logistic", "--spline", "signal", "--weight", "w", "--prevalence", 0.2],
        "weighted by w and then to a prevalence of 20% for yes",
        "It was prespecified",
        "with robust standard errors",
        "signal had a restricted cubic spline",
        "with their knots, were in signal (",
    ),
}
CLAIMS = [claim for _, _, *claims in RUNS.values() for claim in claims]


def paragraph(*parts):
    findings = Findings(open_run("automl.db", "last"))
    return " ".join(text for part in parts or (methods, results) for text in part(findings))


@pytest.mark.parametrize("kind", RUNS)
def test_each_setting_is_stated_and_no_step_that_was_not_taken(automl, kind):
    columns, flags, *claims = RUNS[kind]
    write(table(seed=1), "test.csv")
    search(automl, columns, *flags)
    text = paragraph()
    assert [claim for claim in claims if claim not in text] == []
    assert ("widened" in text) == (kind not in ("holdout", "text"))
    assert (
        ("Optuna study" in text) == ("inner cross-validation" in text) == (kind != "prespecified")
    )


def test_a_plain_run_states_its_numbers_and_versions_and_none_of_those_settings(automl):
    search(automl, table(), *PLAIN)
    text, shown = paragraph(), json.loads(automl("show", 1, "--json").stdout)
    assert [claim for claim in CLAIMS if claim in text] == []
    for fact in (
        "y (no: 24, yes: 24) from 4 candidate features in 48 rows",
        "3 proposals",
        "Brier score in inner cross-validation with 2 stratified folds",
        "{value:.1%} (95% interval {low:.1%} to {high:.1%})".format(**shown["estimate"]),
        f"was {MODELS[shown['model']['name']].prose} (",
        "No feature had missing values",
        "numbers were scaled to mean 0",
        "not recalibrated",
        "With yes as the positive class, at a cut-off of 0.5, it had sensitivity",
        "AUC {value:.3f} ({low:.3f} to {high:.3f})".format(**shown["estimates"]["auc"]),
        f"scikit-learn {version('scikit-learn')}",
    ):
        assert fact in text
    assert "%" not in paragraph(methods)
    assert "blend" not in text


def test_a_model_that_could_not_be_stored_is_not_said_to_lack_a_recalibration(automl):
    search(automl, table(), *PLAIN, "--metric", "auc")
    assert "were recalibrated" in paragraph(methods)
    with create_engine("sqlite:///automl.db").begin() as connection:
        failure = json.dumps({"failure": "It could not be stored."})
        connection.exec_driver_sql("UPDATE models SET document = ?", (failure,))
    assert "recalibrated" not in paragraph(methods)


def test_a_default_search_is_told_without_code_names(automl):
    write(table(shift=1.2))
    automl("search", "data.csv", "--target", "y", "--outer", "1x2", "--inner", 2, "--jobs", 1)
    text, shown = paragraph(), json.loads(automl("show", 1, "--json").stdout)
    assert "_" not in text
    assert "the plugin" not in text
    assert f"a blend of {len(shown['model']['members'])} fits" in text
    assert f"simple model was {MODELS[shown['simple_model']['name']].prose} (" in text


def test_selection_that_was_allowed_and_never_tried_is_not_claimed(automl):
    search(automl, table(), *TWO, "--trials", 2)
    assert json.loads(automl("show", 1, "--json").stdout)["settings"]["scorers"]
    assert "subsets" not in paragraph()
    assert "Parzen" not in paragraph()


def test_it_gives_the_folds_that_were_run_and_not_those_asked_for(automl):
    search(automl, SITES, *PLAIN, "--group", "site", "--outer", "1x10")
    assert "6 stratified outer folds" in paragraph()

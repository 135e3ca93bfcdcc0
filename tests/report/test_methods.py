"""Each setting that a reader of the paper would need changes the paragraph."""

import json
from importlib.metadata import version

import pytest

from automl_core.report.findings import load_findings
from automl_core.report.methods import methods
from automl_core.store.database import open_database
from automl_core.store.runs import find_run
from report.runs import SELECTING, TWO, messages, search, table, write

PLAIN = [*TWO, "--strategy", "all"]
SITES = table() | {"site": [f"s{i // 8}" for i in range(48)]}
TEXT = ["--text", "body", "--model", "multinomial_nb", "--strategy", "all"]

CLAIMS = {
    "2 repeats of stratified 4-fold cross-validation": (table(), [*PLAIN, "--outer", "2x4"]),
    "stratified random holdout of 25% of the rows": (table(), [*PLAIN, "--outer", "holdout:0.25"]),
    "leaving out one group at a time": (SITES, [*PLAIN, "--outer", "loo", "--group", "site"]),
    "same site stayed on one side": (SITES, [*PLAIN, "--outer", "none", "--group", "site"]),
    "there is no nested estimate": (table(), [*PLAIN, "--outer", "none"]),
    "the strategy top_k with the scorer f_test": (table(), [*TWO, *SELECTING]),
    "subset of features included noise1": (table(), [*TWO, *SELECTING, "--keep", "noise1"]),
    "left out the column noise2": (table(), [*PLAIN, "--drop", "noise2"]),
    "left out the column id": (table() | {"id": [f"P{i}" for i in range(48)]}, PLAIN),
    "term in the column body": (messages(), TEXT),
    "stop words": (messages(), [*TEXT, "--stop-words", "english"]),
    "l2_logistic.lambda = 0.5": (table(), [*PLAIN, "--param", "l2_logistic.lambda=0.5"]),
    "scored by AUC": (table(), [*PLAIN, "--metric", "auc"]),
    "threshold was chosen on the inner folds": (table(), [*PLAIN, "--metric", "balanced_accuracy"]),
    "within one standard error": (table(), [*PLAIN, "--select", "simplest"]),
    "up to 2 model families were averaged": (table(), [*PLAIN, "--blend", 2]),
    "a sample of about 20 rows": (table(), [*PLAIN, "--search-rows", 20]),
    "(90% interval": (table(), [*PLAIN, "--confidence", 0.9]),
    "random seed 7": (table(), [*PLAIN, "--seed", 7]),
    "On a separate test file": (table(), [*PLAIN, "--test", "test.csv"]),
}


def paragraph():
    database = open_database("automl.db")
    with database.reading() as connection:
        run = find_run(connection, "last")
    return methods(load_findings(database, run))


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_setting_is_stated(automl, claim):
    columns, flags = CLAIMS[claim]
    write(table(seed=1), "test.csv")
    search(automl, columns, *flags)
    assert claim in paragraph()


def test_a_plain_run_states_its_numbers_and_versions_and_none_of_those_settings(automl):
    search(automl, table(), *PLAIN)
    text, shown = paragraph(), json.loads(automl("show", 1, "--json").stdout)
    assert [claim for claim in CLAIMS if claim in text] == []
    for fact in (
        "y (no: 24, yes: 24) from 4 candidate features in 48 rows",
        "3 proposals",
        "Brier score in inner cross-validation with 2 stratified folds",
        "{value:.1%} (95% interval {low:.1%} to {high:.1%})".format(**shown["estimate"]),
        f"was {shown['model']['name']} (",
        f"scikit-learn {version('scikit-learn')}",
    ):
        assert fact in text


def test_it_gives_the_folds_that_were_run_and_not_those_asked_for(automl):
    search(automl, SITES, *PLAIN, "--group", "site", "--outer", "1x10")
    assert "stratified 6-fold" in paragraph()


def test_a_holdout_interval_is_not_said_to_be_widened(automl):
    search(automl, table(), *PLAIN)
    assert "widened" in paragraph()
    search(automl, table(), *PLAIN, "--outer", "holdout")
    assert "widened" not in paragraph()

"""A third party's plugin, from the command line and from Python."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from automl_core import AutoClassifier
from automl_core.plugin import Model

EXAMPLES = Path(__file__).parents[2] / "examples"
SEARCH = [
    "search",
    EXAMPLES / "patients.csv",
    "--target",
    "diagnosis",
    "--outer",
    "1x2",
    "--inner",
    2,
]
PLUGIN = """
import numpy as np
from automl_core.plugin import Model, hookimpl

class Nearest:
    def fit(self, X, y):
        self.means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

    def predict_proba(self, X):
        near = 1 / ((X[:, None] - self.means) ** 2 + 0.1).sum(axis=2) ** 4
        return near / near.sum(axis=1, keepdims=True)

class Unsure(Nearest):
    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)

@hookimpl
def automl_models():
    return [
        Model(name="nearest", summary="[red]The nearest mean", build=lambda params: Nearest()),
        Model(name="unsure", build=lambda params: Unsure(), default=False),
        Model(name="unbuilt", build=lambda params: 1 / 0, default=False),
    ]
"""
MINE = ["--plugin", "mine.py"]


@pytest.fixture(autouse=True)
def _plugin_file(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)


def search(automl, *models, jobs=1, status=0):
    flags = [word for model in models for word in ("--model", model)]
    return automl(*SEARCH, *MINE, *flags, "--trials", 3, "--jobs", jobs, status=status)


def query(automl, sql):
    return json.loads(automl("query", sql, "--json").stdout)


def test_the_list_gives_origin_tasks_space_and_abilities(automl):
    listed = {
        entry["name"]: entry for entry in json.loads(automl("plugins", *MINE, "--json").stdout)
    }
    gaussian = listed["gaussian_nb"]
    assert gaussian["origin"].startswith("automl-core ")
    assert (gaussian["kind"], gaussian["tasks"]) == ("model", ["classification"])
    assert set(gaussian["space"]) == {"smoothing", "temperature"}
    assert gaussian["abilities"] == ["weights", "path", "contributions", "json"]
    assert listed["forward"]["abilities"] == ["conditional"]
    assert (listed["nearest"]["default"], listed["unsure"]["default"]) == (True, False)
    assert listed["unbuilt"]["abilities"] == ["fails to build"]
    printed = automl("plugins", *MINE).stdout
    assert all(f"  {name} " in printed for name in listed)
    assert "Models from mine.py" in printed
    assert "[red]The nearest mean" in printed


@pytest.mark.parametrize("words", [["check", "nearest", *MINE], [*MINE, "check", "nearest"]])
def test_the_check_command_passes_a_sound_plugin(automl, words):
    assert automl("plugins", *words).stdout == "nearest passes every check.\n"


def test_the_check_command_prints_json(automl):
    printed = automl("plugins", "check", "top_k", "--json").stdout
    assert json.loads(printed) == {"name": "top_k", "passed": True}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unsure", "'unsure' breaks the rule 'valid predictions'"),
        ("unbuilt", "was raised at mine.py, line 22"),
        ("neerest", "Did you mean 'nearest'?"),
    ],
)
def test_the_check_command_fails_with_the_reason(automl, name, message):
    assert message in automl("plugins", "check", name, *MINE, status=1).stderr


def test_a_file_gives_the_same_trials_with_two_jobs(automl):
    for jobs in (1, 2):
        search(automl, "nearest", jobs=jobs)
    columns = "outer_fold, model, scorer, k, inner_score"
    one, two = (
        query(
            automl, f"SELECT {columns} FROM trial_results WHERE run_id = {run} ORDER BY {columns}"
        )
        for run in (1, 2)
    )
    assert one == two
    assert {row["model"] for row in one if row["inner_score"]} == {"baseline", "nearest"}


def test_an_object_works_in_other_processes():
    parent, y = os.getpid(), np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 2)) + 4 * y[:, None]

    def build(params):
        assert os.getpid() != parent
        return GaussianNB()

    model = Model(name="mine", build=build)
    options = {"trials": 2, "outer": 2, "n_jobs": 2, "feature": ["x0", "x1"]}
    fitted = AutoClassifier(plugins=[model], models="mine", **options).fit(X, y)
    assert (fitted.model_["name"], fitted.verdict_) == ("mine", "beats_baseline")
    assert fitted.score(X, y) == 1


def test_failed_trials_are_stored_with_their_message_and_counted_in_the_summary(automl):
    summary = " ".join(search(automl, "nearest", "unsure").stdout.split())
    trials = query(automl, "SELECT model, inner_score, failure FROM trial_results")
    failed = [trial for trial in trials if trial["model"] == "unsure"]
    assert all(trial["inner_score"] is None and "NaN" in trial["failure"] for trial in failed)
    assert f"{len(failed)} of {len(trials)} trials failed" in summary


def test_a_run_of_nothing_but_failures_fails(automl):
    assert "Every trial failed" in search(automl, "unsure", status=1).stderr


def test_only_predicting_needs_the_plugin(automl):
    search(automl, "nearest")
    shutil.move("mine.py", "moved_away")
    assert "patients.csv" in automl("runs").stdout
    for command in ("show", "trials"):
        assert "nearest" in automl(command, 1).stdout
    predict = ["predict", 1, EXAMPLES / "new_patients.csv"]
    assert "mine.py, which is loaded only if you name it" in automl(*predict, status=1).stderr
    shutil.move("moved_away", "mine.py")
    answers = [line.split(",")[0] for line in automl(*predict, *MINE).stdout.split()]
    assert set(answers) == {"prediction", "benign", "malignant"}

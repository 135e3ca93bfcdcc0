import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cli.tables import EXAMPLES, LINEAR, QUICK, SEARCH, read_csv, write_table


@pytest.fixture(autouse=True)
def labels(automl):
    return write_table()


def test_the_patients_from_search_to_prediction(automl, location):
    db = ("--db", location)
    data = EXAMPLES / "patients.csv"
    printed = automl("search", data, "--target", "diagnosis", *QUICK, *db, "--json").stdout
    found = json.loads(printed)
    assert printed == automl("show", "last", *db, "--json").stdout
    assert [found[key] for key in ("run", "status", "task", "target", "rows", "features")] == [
        1, "complete", "classification", "diagnosis", 100, 30,
    ]  # fmt: skip
    assert found["classes"] == {"benign": 63, "malignant": 37}
    error = found["estimates"]["error"]
    assert error["low"] < error["value"] < error["high"] < found["baseline"]["error"] == 0.37
    assert found["verdict"] == "beats_baseline"
    assert found["verdicts"] == dict.fromkeys(["auc", "brier", "error"], "beats_baseline")
    assert {"name", "params", "scorer", "strategy", "features"} <= set(found["model"])

    sql = "SELECT value, low, high FROM run_results WHERE metric = 'error'"
    assert json.loads(automl("query", sql, *db, "--json").stdout) == [error]
    [listed] = json.loads(automl("runs", *db, "--json").stdout)
    assert listed["estimate"] == error

    new = EXAMPLES / "new_patients.csv"
    predictions = read_csv(automl("predict", 1, new, *db).stdout)
    assert list(predictions[0]) == ["prediction", "p_benign", "p_malignant"]
    assert {row["prediction"] for row in predictions} == {"benign", "malignant"}

    automl("delete", 1, *db)
    assert json.loads(automl("runs", *db, "--json").stdout) == []


def test_the_summary_fits_a_screen_and_marks_the_optimistic_scores(automl):
    text = automl(*SEARCH).stdout
    found = json.loads(automl("show", 1, "--json").stdout)
    lines = text.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    places = [text.index(word) for word in ("beats", "Nested", "Model ", "Features", "Next")]
    assert places == sorted(places)

    def line(start):
        return next(line for line in lines if line.startswith(start))

    error = found["estimates"]["error"]
    assert re.findall(r"[\d.]+%", line("Nested")) == [f"{x:.1%}" for x in error.values()]
    for name, scores in found["optimistic"].items():
        assert re.findall(r"[\d.]+%", line(name.title())) == [f"{scores['error']:.1%}"]
        assert "optimistic" in line(name.title())
    full = automl("show", 1, "--full").stdout
    assert "sensitivity" in full
    assert "actual \\ predicted" in full


def test_the_summary_names_the_strongest_feature_first(automl):
    assert (
        "Features  signal, noise" in automl(*SEARCH, "--model=l2_logistic", "--strategy=all").stdout
    )


def test_a_long_metric_and_a_threshold_keep_the_summary_narrow(automl):
    lines = automl(*SEARCH, "--metric", "balanced_accuracy", "--positive", "no").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("Cut-off") for line in lines)


def test_with_json_the_warnings_reach_stderr_too(automl):
    assert "Column 'id' is left out" in automl(*LINEAR, "--json").stderr


def test_without_outer_folds_nothing_looks_like_an_estimate(automl):
    text = automl(*LINEAR, "--outer", "none").stdout
    assert "No verdict" in text
    assert "Nested" not in text
    assert "interval" not in text
    assert json.loads(automl("show", 1, "--json").stdout)["estimates"] == {}


def test_a_test_file_is_scored_apart_from_the_nested_estimate(automl):
    truth = write_table("test.csv", labels=("yes", "no"), seed=1, rows=40)
    found = json.loads(automl(*LINEAR, "--test", "test.csv", "--json").stdout)
    predicted = [row["prediction"] for row in read_csv(automl("predict", 1, "test.csv").stdout)]
    wrong = sum(a != b for a, b in zip(truth, predicted, strict=True))
    assert found["test_estimates"]["error"]["value"] == wrong / 40 > 0.5
    assert found["estimates"]["error"]["value"] < 0.5
    assert "test_rows_in_training" not in str(found["warnings"])
    assert "also training rows" in automl(*LINEAR, "--test", "data.csv", "--json").stdout


def test_a_test_file_that_shares_groups_with_training_gets_a_warning(automl):
    write_table("test.csv", seed=1, rows=20)
    grouped = (*LINEAR, "--group", "id", "--test", "test.csv", "--json")
    assert "also occur in training: 20." in automl(*grouped).stderr
    Path("test.csv").write_text(Path("test.csv").read_text().replace("P0", "Q0"))
    assert "also occur in training" not in automl(*grouped).stderr


def test_stop_words_come_from_a_file_or_the_english_list(automl):
    Path("stop.txt").write_text("The, and\nFever", "utf-8-sig")

    def stored(source):
        printed = automl(*LINEAR, "--outer", "none", "--stop-words", source, "--json").stdout
        return json.loads(printed)["settings"]["stop_words"]

    assert stored("stop.txt") == ["and", "fever", "the"]
    assert {"the", "whereas"} <= set(stored("english"))


def test_a_fixed_parameter_is_in_every_trial(automl):
    listed = json.loads(automl("plugins", "--json").stdout)
    [name] = next(plugin["space"] for plugin in listed if plugin["name"] == "l2_logistic")
    automl(*LINEAR, "--param", f"l2_logistic.{name}=0.25")
    trials = json.loads(automl("trials", 1, "--model", "l2_logistic", "--json").stdout)
    assert {trial["params"][name] for trial in trials} == {0.25}


def test_many_runs_on_the_same_data_get_a_warning(automl):
    search = (*SEARCH, "--model", "baseline")
    warned = ["earlier runs" in automl(*search).stdout for _ in range(6)]
    assert warned == [False] * 5 + [True]
    write_table(seed=1)
    assert "earlier runs" not in automl(*search).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("search", "absent.csv", "--target", "y"), "absent.csv"),
        (("search", "data.csv"), "--target"),
        ((*SEARCH, "--target", "signl"), "Did you mean 'signal'"),
        ((*SEARCH, "--model", "l2_logistc"), "Did you mean 'l2_logistic'"),
        ((*SEARCH, "--param", "nonsense"), "PLUGIN.NAME=VALUE"),
        ((*SEARCH, "--stop-words", "absent.txt"), "absent.txt"),
        ((*SEARCH, "--plugin", "absent.py"), "absent.py"),
        ((*SEARCH, "--test", "absent.csv"), "In the test file"),
        ((*SEARCH, "--jobs", 0), "--jobs"),
        ((*SEARCH, "--db", "data.csv"), "not a database"),
        ((*SEARCH, "--db", "absent/automl.db"), "folder that exists"),
        (("show", "last"), "no database of runs"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(automl, arguments, message):
    before = Path("data.csv").read_bytes()
    result = automl(*arguments, status=1)
    assert message in result.stderr
    assert result.stdout == ""
    assert [(file.name, file.read_bytes()) for file in Path().iterdir()] == [("data.csv", before)]


BROKEN = """
from automl_core.plugin import Model, hookimpl

@hookimpl
def automl_models():
    return [Model(name="broken", build=lambda params: 1 / 0)]
"""


def test_failed_trials_are_mentioned_and_showing_them_needs_no_plugin(automl):
    Path("broken.py").write_text(BROKEN)
    automl(*LINEAR, "--plugin", "broken.py", "--model", "broken")
    Path("broken.py").unlink()
    assert "trials failed" in automl("show", 1).stdout
    assert "ZeroDivisionError" in automl("trials", 1, "--model", "broken").stdout


LOUD = """
from sklearn.naive_bayes import GaussianNB
from automl_core.plugin import Model, hookimpl

print("loading")

@hookimpl
def automl_models():
    return [Model(name="loud", build=lambda params: print("building") or GaussianNB())]
"""


def test_what_a_plugin_prints_stays_out_of_the_results(automl):
    Path("loud.py").write_text(LOUD)
    for words in ((*SEARCH, "--model", "loud"), ("predict", 1, "data.csv"), ["plugins"]):
        result = automl(*words, "--plugin", "loud.py", "--json")
        assert json.loads(result.stdout)
        assert "loading" in result.stderr


def test_a_run_with_no_estimate_cannot_be_permuted(automl):
    automl(*LINEAR, "--outer", "none")
    assert "no estimate to test" in automl("permute", 1, status=1).stderr


def test_shuffles_are_not_run_by_a_changed_plugin(automl):
    Path("loud.py").write_text(LOUD)
    automl(*SEARCH, "--model", "loud", "--plugin", "loud.py")
    Path("loud.py").write_text(LOUD + "# edited")
    assert (
        "has changed since the run" in automl("permute", 1, "--plugin", "loud.py", status=1).stderr
    )


def test_an_argument_that_cannot_be_stored_leaves_no_run(automl):
    assert "not valid UTF-8" in automl(*LINEAR, "--missing", "caf\udce9", status=1).stderr
    assert json.loads(automl("runs", "--json").stdout) == []


def test_if_every_trial_fails_no_run_is_left(automl):
    Path("broken.py").write_text(BROKEN)
    result = automl(*SEARCH, "--plugin", "broken.py", "--model", "broken", status=1)
    assert "ZeroDivisionError" in result.stderr
    assert "resume" not in result.stderr
    assert json.loads(automl("runs", "--json").stdout) == []


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
@pytest.mark.parametrize("form", ["--csv", "--json"])
def test_output_that_a_full_disk_cuts_short_is_an_error(automl, form):
    import resource

    write_table()
    automl(*LINEAR)
    with open("out", "wb") as out:
        done = subprocess.run(
            [sys.executable, "-m", "automl_core.cli", "query", "SELECT * FROM held_out", form],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, b"free space" in done.stderr) == (1, True)

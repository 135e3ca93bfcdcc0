import json
import subprocess
import sys
from pathlib import Path

import pytest

from cli.tables import LINEAR, SEARCH, read_csv, write_table


@pytest.fixture
def labels(automl):
    labels = write_table()
    automl(*LINEAR)
    return labels


def ask(automl, *arguments):
    return json.loads(automl(*arguments, "--json").stdout)


def test_trials_are_those_of_the_view_in_any_format(automl, labels):
    view = ask(automl, "query", "SELECT * FROM trial_results ORDER BY inner_score")
    listed = ask(automl, "trials", 1, "--sort", "score")
    assert [*listed[0]] == [*view[0]][1:]
    assert [t["inner_score"] for t in listed] == [t["inner_score"] for t in view]
    table = read_csv(automl("trials", 1, "--sort", "score", "--csv", "--limit", 2).stdout)
    assert [json.loads(row["params"]) for row in table] == [t["params"] for t in listed[:2]]
    _, *lines = automl("trials", 1).stdout.partition("\n\n")[0].splitlines()
    assert lines[0].startswith("final*")
    assert len(lines) == min(15, len(listed))
    assert "Did you mean" in automl("trials", 1, "--model", "l2_logistik", status=1).stderr


def test_an_exported_run_stands_without_the_database(automl, labels):
    expected = automl("predict", 1, "data.csv").stdout
    error = ask(automl, "show", 1)["estimates"]["error"]["value"]
    trials = ask(automl, "trials", 1)
    automl("export", 1)
    Path("automl.db").unlink()
    assert automl("predict", "run-1/model.json", "data.csv").stdout == expected
    assert len(read_csv(Path("run-1/trials.csv").read_text())) == len(trials)
    held_out = read_csv(Path("run-1/held_out.csv").read_text())
    assert {int(row["row"]): row["actual"] for row in held_out} == dict(enumerate(labels, 1))
    assert sum(row["actual"] != row["prediction"] for row in held_out) / 60 == error


def test_predictions_carry_columns_only_on_request(automl, labels):
    automl("predict", 1, "data.csv", "--carry", "ID", "-o", "out.csv")
    rows = read_csv(Path("out.csv").read_text())
    assert [*rows[0]] == ["id", "prediction", "p_no", "p_yes"]
    assert [row["id"] for row in rows] == [f"P{i:03}" for i in range(60)]
    plain = ask(automl, "predict", 1, "data.csv")
    assert [*plain[0]] == ["prediction", "p_no", "p_yes"]
    assert [row["p_yes"] for row in plain] == [float(row["p_yes"]) for row in rows]


def test_an_output_never_replaces_an_input(automl, labels):
    write_table("new.csv", seed=1)
    link = Path.hardlink_to if sys.platform == "win32" else Path.symlink_to  # it needs a privilege
    link(Path("link.csv"), "data.csv")
    Path("folder").mkdir()
    Path("folder/trials.csv").hardlink_to("data.csv")
    before = {file: file.read_bytes() for file in Path().glob("**/*.*")}
    for output in ("new.csv", "data.csv", "link.csv", "automl.db"):
        refusal = automl(
            "predict", 1, "new.csv", "-o", output, "--db", "sqlite:///automl.db", status=1
        )
        assert "would destroy" in refusal.stderr
    automl("export", 1, "-o", "folder", status=1)
    assert {file: file.read_bytes() for file in Path().glob("**/*.*")} == before


def test_compare_pairs_runs_on_the_same_folds_and_refuses_others(automl, labels):
    automl(*LINEAR, "--drop", "signal")
    automl(*LINEAR, "--seed", 1)
    automl(*LINEAR, "--outer", "1x2")
    errors = [ask(automl, "show", run)["estimates"]["error"]["value"] for run in (1, 2)]
    found = ask(automl, "compare", 2, 1)
    assert [run["run"] for run in found["runs"]] == [1, 2]
    assert found["difference"]["value"] == errors[1] - errors[0] > 0.2
    assert found["metrics"]["error"].items() <= found.items()
    printed = automl("compare", 1, 2).stdout
    assert " ".join(printed.split()).startswith(found["conclusion"])
    assert "un 2, without 'signal', is " in found["conclusion"]
    for name, label in {"auc": "AUC", "brier": "Brier score"}.items():
        a, b = (ask(automl, "show", run)["estimates"][name]["value"] for run in (1, 2))
        assert abs(found["metrics"][name]["difference"]["value"]) == abs(b - a)
        assert f"{label} {a:.3f} {b:.3f} {b - a:+.3f} (" in " ".join(printed.split())
    assert "same folds" in automl("compare", 1, 3, status=1).stderr
    assert "differ in their outer folds" in automl("compare", 1, 4, status=1).stderr


def test_permuting_adds_to_the_stored_shuffles_and_gives_chance_frequencies(automl, labels):
    assert ask(automl, "features", 1)[0]["chance"] is None
    first = ask(automl, "permute", 1, "--shuffles", 2, "--jobs", 1)
    more = ask(automl, "permute", 1, "--shuffles", 3, "--jobs", 1)
    assert more["shuffled"][:2] == first["shuffled"]
    assert (first["p_value"], more["p_value"]) == (1 / 3, 1 / 4)
    Path("data.csv").unlink()
    assert "p = 0.25" in automl("permute", 1, "--shuffles", 3).stdout
    best = ask(automl, "features", 1)[0]
    assert (best["name"], best["frequency"]) == ("signal", 1.0)
    assert best["weights"][0]["value"] > 0
    assert best["chance"] is not None
    assert "chance" in automl("features", 1).stdout.splitlines()[0]


def test_a_regression_is_judged_by_rmse_and_predicts_numbers(automl):
    truth = write_table(labels=None)
    assert "RMSE" in automl(*SEARCH).stdout
    rows = ask(automl, "predict", 1, "data.csv")
    assert [*rows[0]] == ["prediction"]
    assert max(abs(row["prediction"] - float(y)) for row, y in zip(rows, truth, strict=True)) < 4


def test_interval_gives_the_textbook_figures(automl):
    found = ask(automl, "interval", 12, 40, "--width", 0.1)
    assert found["normal"] == pytest.approx({"value": 0.3, "low": 0.158, "high": 0.442}, abs=1e-3)
    assert found["rows_needed"] == pytest.approx(4 * 1.96**2 * 0.21 / 0.01, rel=0.02)
    assert "too narrow" in automl("interval", 1, 10).stderr
    automl("interval", 41, 40, status=1)
    automl("interval", 1, 40, "--confidence", "nan", status=2)


def test_a_users_text_stays_text(automl):
    name = "[red]\x1b[2J'; DROP TABLE runs"
    write_table(labels=("=cmd()", "-1"), signal=name)
    for arguments in (LINEAR, ("features", 1), ("query", "SELECT feature FROM weights")):
        assert "[red]\\x1b[2J';" in automl(*arguments).stdout
    assert name in ask(automl, "show", 1)["model"]["features"]
    rows = read_csv(automl("predict", 1, "data.csv").stdout)
    assert {row["prediction"] for row in rows} == {"'=cmd()", "-1"}


def test_csv_lines_end_in_a_line_feed_and_a_cells_own_ends_are_quoted(automl, labels):
    printed = automl("query", "SELECT 'x\r=1' AS a, 'y\nz' AS b", "--csv").stdout_bytes
    assert printed == b'a,b\n"x\r=1","y\nz"\n'


def test_only_text_that_would_run_as_a_formula_is_changed(automl, labels):
    safe, formulas = ["+", "-1.5e3", "a=b", -2], ["=1", "+A1", "-1+cmd|' '!A0", "@SUM(1)", "\t=1"]
    cells = json.dumps([*safe, *formulas]).replace("'", "''")
    sql = f"SELECT value AS [=x] FROM json_each('{cells}')"
    rows = read_csv(automl("query", sql, "--csv").stdout)
    assert [row["'=x"] for row in rows] == [*map(str, safe), *(f"'{cell}" for cell in formulas)]


@pytest.mark.parametrize(
    ("commands", "unwanted"),
    [
        ([["--help"], ["search", "--help"]], {"sqlalchemy", "rich", "automl_core.core.outcome"}),
        (
            [["runs"], ["show", "1"], ["trials", "1"], ["features", "1"], ["query", "SELECT 1"]],
            set(),
        ),
    ],
    ids=["help", "queries"],
)
def test_light_commands_import_nothing_heavy(labels, commands, unwanted):
    script = f"""
import sys
from automl_core.cli import main
for words in {commands!r}:
    assert not main(words, standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"numpy", "sklearn", "pandas", "alembic", "optuna", "automl_plugins", *unwanted}
    assert heavy & set(done.stderr.split()) == set()

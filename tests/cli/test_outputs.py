"""The files that commands write, and the commands that their messages suggest."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from pyarrow import parquet

from automl_core import AutoMLError, AutoRegressor
from cli.tables import LINEAR, write_table

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX files or limits")


@pytest.fixture
def run(automl):
    write_table(labels=("-ve", "007"))
    automl(*LINEAR, "--outer", "1x2")


def files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@posix_only
def test_a_write_that_fails_names_its_file_and_loses_nothing(automl, run, monkeypatch):
    import resource

    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # the limit would cut its files short

    commands = {
        "p.csv": ("predict", 1, "data.csv", "-o", "p.csv"),
        "p.xlsx": ("predict", 1, "data.csv", "-o", "p.xlsx"),
        "run-1/model.json": ("export", 1),
        "run-1.html": ("report", 1),
    }
    Path("run-1").mkdir()
    for name in commands:
        Path(name).write_text("earlier")
    commands["studies.db"] = ("export", 1, "--optuna", "studies.db")
    before, limits = files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        said = {name: automl(*words, status=1).stderr for name, words in commands.items()}
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [name for name in said if f"{name}: File too large" not in said[name]] == []
    assert files() == before


def test_an_output_replaces_an_earlier_output_and_never_data_or_a_database(automl, run):
    for seed, name in enumerate(["cohort.csv", "other.csv"], 1):
        header, *lines = Path("data.csv").read_text("utf-8").splitlines()
        Path(name).write_text("\n".join([header, *lines[seed:]]), "utf-8")
    automl("evaluate", 1, "cohort.csv")
    automl("search", "other.csv", *LINEAR[2:], "--outer", "none")
    Path("other.csv").rename("moved.csv")
    shutil.copy("automl.db", "another.db")
    automl("export", 1)
    before = files()
    for name in ("cohort.csv", "moved.csv", "another.db"):
        for words in (
            ("predict", 1, "data.csv"),
            ("predict", "run-1/model.json", "data.csv"),
            ("export", 1, "--as", "sql"),
            ("report", 1),
        ):
            assert "would destroy" in automl(*words, "-o", name, status=1).stderr
    assert files() == before
    for _ in range(2):
        automl("predict", 1, "data.csv", "-o", "predictions.csv")


def test_a_report_from_python_spares_the_database(automl):
    model = AutoRegressor(models="ridge", trials=1, outer=None, db="automl.db")
    model.fit([[row] for row in range(20)], range(20))
    with pytest.raises(AutoMLError, match="would destroy a database"):
        model.report("automl.db")


def test_the_cut_off_and_what_it_achieved_go_with_the_answers(automl):
    write_table()
    automl(*LINEAR, "--outer", "1x2", "--threshold", "sensitivity:0.9")
    automl("export", 1)
    automl("export", 1, "--as", "sql")
    said = automl("predict", "run-1/model.json", "data.csv", "-o", "p.xlsx").stderr
    sheet = " ".join(row[0] for row in openpyxl.load_workbook("p.xlsx")["Notes"].values)
    for text in (said, sheet, Path("run-1.sql").read_text("utf-8").replace("\n--", "")):
        assert re.search(r"above a risk of [\d.]+% \(the cut-off\).*\(sensitivity\) [\d.]+%", text)


def test_predictions_are_written_in_the_format_that_the_name_gives(automl, run):
    predict = ("predict", 1, "data.csv", "--carry", "id")
    expected = json.loads(automl(*predict, "--json").stdout)
    assert {row["prediction"] for row in expected} == {"-ve", "007"}
    for name in ("p.parquet", "p.XLSX"):
        assert "apostrophe" not in automl(*predict, "-o", name).stderr
    assert parquet.read_table("p.parquet").to_pylist() == expected
    header, *rows = openpyxl.load_workbook("p.XLSX").active.values
    for row, wanted in zip(rows, expected, strict=True):
        assert dict(zip(header, row, strict=True)) == pytest.approx(wanted)
    automl(*predict, "-o", "p.tsv")
    assert next(csv.reader(Path("p.tsv").read_text().splitlines(), delimiter="\t")) == [*header]
    assert "p.xls, as CSV" in automl(*predict, "-o", "p.xls").stderr


def test_every_csv_says_when_it_alters_a_label(automl, run):
    predict = ("predict", 1, "data.csv")
    query = ("query", "SELECT actual_label FROM confusion", "--csv")
    for words in (predict, (*predict, "-o", "p.csv"), ("export", 1), query):
        assert automl(*words).stderr.count("an apostrophe stands before '-ve', which") == 1
    assert automl("trials", 1, "--csv").stderr == ""


def test_a_suggested_command_reaches_the_same_database(automl, run):
    Path("automl.db").rename("my runs.db")
    said = automl("show", 2, "--db", "my runs.db", status=1).stderr
    quote = '"' if sys.platform == "win32" else "'"
    assert f"`automl runs --db {quote}my runs.db{quote}`" in said


def test_a_report_ignores_a_notebooks_backend(run):
    # As with Jupyter's value when matplotlib_inline is absent, this one fails matplotlib's import.
    environment = os.environ | {"MPLBACKEND": "inline_and_absent"}
    command = [sys.executable, "-m", "automl_core.cli", "report", "1"]
    subprocess.run(command, env=environment, check=True)
    assert "<svg" in Path("run-1.html").read_text("utf-8")

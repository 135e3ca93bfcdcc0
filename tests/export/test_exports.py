"""Each exported equation is run by its own program, and must agree with `predict`."""

import csv
import json
import os
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from openpyxl.formula.translate import Translator

from automl_core.cli import main
from cli.tables import LINEAR, SEARCH, read_csv, write_table
from export import awkward
from export.awkward import AGE, CLASSES, SEEN, SITE

QUICK = "--trials 2 --outer none --inner 2 --jobs 1 --strategy all --missing -999"
CASES = {
    "two": "--model l2_logistic --metric auc --threshold 0.3 --positive =low",
    "three": "--model l2_logistic --metric balanced_accuracy",
    "number": "--model ridge",
    "german": "--model l2_logistic --dates dmy",
    "counts": "--model multinomial_nb --drop score",
    "time": "--model l2_cox --event event --horizon 1.5",
}
SUFFIXES = {"sql": "sql", "python": "py", "r": "R", "xlsx": "xlsx"}


@dataclass
class Case:
    folder: Path
    new: dict  # the new rows' cells, by column
    expected: list  # what `predict` gives

    def check(self, found):
        assert [list(row) for row in found] == [list(row) for row in self.expected]
        for own, row in zip(found, self.expected, strict=True):
            for name, value in row.items():
                same = value if isinstance(value, str) else pytest.approx(value, 1e-9, 1e-6)
                assert type(value)(own[name]) == same


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def in_german(cells):
    dates = [re.sub(r"(\d+)-(\d+)-(\d+)T?", r"\3.\2.\1 ", cell).strip("Z ") for cell in cells[SEEN]]
    numbers = {name: [cell.replace(".", ",") for cell in cells[name]] for name in (AGE, "score")}
    doses = (cell.replace(".0 ", " ").replace(".", ",") for cell in cells["dose"])
    numbers["dose"] = [re.sub(r"^(\d)(\d{3})", r"\1.\2", cell) for cell in doses]
    return cells | numbers | {SEEN: [" ".join(cell.split()) for cell in dates]}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cells, signal = awkward.columns(150, seed=0)
    targets = {
        "two": {"y": [CLASSES[int(x > 0)] for x in signal]},
        "three": {"y": [CLASSES[at] for at in np.digitize(signal, [-2, 0])]},
        "number": {"y": signal + 10},
        "time": {"y": np.exp(-signal / 3), "event": np.arange(150) % 4 > 0},
    }
    made = {}
    for name, flags in CASES.items():
        folder, german = tmp_path_factory.mktemp(name), name == "german"
        old, new = cells | targets.get(name, targets["two"]), awkward.new_columns()
        for file, own in (("old.csv", old), ("new.csv", new)):
            awkward.write(folder / file, in_german(own) if german else own, ",;"[german])
        db = ("--db", folder / "automl.db")
        run("search", folder / "old.csv", "--target", "y", *f"{QUICK} {flags}".split(), *db)
        for language, suffix in SUFFIXES.items():
            run("export", 1, "--as", language, "-o", folder / f"model.{suffix}", *db)
        expected = json.loads(run("predict", 1, folder / "new.csv", "--json", *db))
        assert len({row["prediction"] for row in expected}) > 1
        made[name] = Case(folder, in_german(new) if german else new, expected)
    return made


@pytest.fixture(params=CASES)
def case(request, cases):
    return cases[request.param]


def program(name, package):
    return shutil.which(name) or pytest.skip(f"no {name}: install the {package} package")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def typed(cells):
    """As a database or a spreadsheet would hold them: numbers, dates, truth values and gaps."""
    frame = pd.DataFrame(cells).replace({"": None})
    for name in (AGE, "score", "dose"):
        frame[name] = pd.to_numeric(frame[name].str.removesuffix(" kg"), errors="coerce")
    frame[SEEN] = pd.to_datetime(frame[SEEN], format="ISO8601", utc=True).dt.tz_localize(None)
    frame["smoker"] = frame["smoker"].str.lower().map({"true": True, "false": False} | TRUTHS)
    return frame


TRUTHS = {"1": True, "1.0": True, "0": False}
SQL_TYPES = {AGE: "NUMERIC", "score": "DOUBLE PRECISION", SEEN: "TIMESTAMP", "smoker": "BOOLEAN"}


@pytest.fixture(params=["sqlite", "postgresql"])
def select(request):
    """Runs a case's SQL on these rows."""
    if request.param == "sqlite":
        connection, mark = sqlite3.connect(":memory:"), "?"
    else:
        url = request.getfixturevalue("postgres_server")
        connection, mark = pytest.importorskip("psycopg").connect(url), "%s"

    def select(case, cells, types=None):
        names = ['"' + name.replace('"', '""') + '"' for name in cells]
        kinds = [(types or {}).get(name, "TEXT") for name in cells]
        columns = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
        connection.execute(f"CREATE TEMPORARY TABLE new_rows ({columns})")
        insert = f"INSERT INTO new_rows VALUES ({', '.join([mark] * len(names))})"
        connection.cursor().executemany(insert, list(zip(*cells.values(), strict=True)))
        cursor = connection.execute((case.folder / "model.sql").read_text("utf-8"))
        return [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor]

    with closing(connection):
        yield select


def test_sql_on_columns_of_text(case, select):
    case.check(select(case, case.new))


def test_sql_on_typed_columns(cases, select):
    frame = typed(cases["three"].new)
    frame[SEEN] = frame[SEEN].dt.strftime("%Y-%m-%d %H:%M:%S")
    cells = frame.astype(object).where(frame.notna(), None).to_dict("list")
    cases["three"].check(select(cases["three"], cells, SQL_TYPES))


@pytest.mark.parametrize("name", ["two", "three", "number"])
def test_sql_gives_null_for_a_cell_that_it_cannot_read(cases, select, name):
    cells = {column: list(own) for column, own in cases[name].new.items()}
    cells[AGE][:3] = ["forty", "1,5", "1.2.3"]
    cells[SEEN][3:7] = ["31/01/2004", "2004-31-01", "soon", "2004-01-31 07:05:30+02:00"]
    found = select(cases[name], cells)
    assert [set(row.values()) == {None} for row in found] == [True] * 7 + [False] * 17


def test_sql_fails_without_a_column(cases, select):
    with pytest.raises(Exception, match="_x1"):
        select(cases["two"], {name: own for name, own in cases["two"].new.items() if name != "_x1"})


def test_python_with_no_package(case):
    printed = output_of(sys.executable, "-IS", "model.py", "new.csv", cwd=case.folder)
    case.check(read_csv(printed))


def test_python_on_a_data_frame(cases):
    case = cases["three"]
    predict = runpy.run_path(str(case.folder / "model.py"))["predict"]
    case.check(predict(typed(case.new)))
    with pytest.raises(ValueError, match="Row 1, column 'score': 'high' is not a number"):
        predict(typed(case.new).assign(score="high"))


def test_r(case):
    rscript, plain = program("Rscript", "r-base-core"), os.environ | {"LC_ALL": "C"}
    command = (rscript, "--default-packages=utils,stats", "model.R", "new.csv")
    case.check(read_csv(output_of(*command, cwd=case.folder, env=plain)))


def test_r_on_a_data_frame(cases):
    case = cases["number"]
    script = """source("model.R")
        rows <- read.csv("typed.csv", check.names = FALSE, na.strings = "", encoding = "UTF-8")
        rows[[3]] <- factor(rows[[3]])
        rows[[4]] <- as.POSIXct(rows[[4]], tz = "UTC")
        rows$smoker <- as.logical(rows$smoker)
        write.csv(predict_rows(rows), row.names = FALSE)
        rows$score <- "high"
        message(try(predict_rows(rows)))"""
    typed(case.new).to_csv(case.folder / "typed.csv", index=False)
    (case.folder / "use.R").write_text(script, "utf-8")
    command = [program("Rscript", "r-base-core"), "use.R"]
    done = subprocess.run(command, cwd=case.folder, capture_output=True, encoding="utf-8")
    assert "Row 1, column 'score': 'high' is not a number" in done.stderr
    case.check(read_csv(done.stdout))


def fill_in(source, target, frame):
    """As a user would: types each row, having copied the formulas down."""
    book = openpyxl.load_workbook(source)
    sheet = book["Predict"]
    for head, first in zip(sheet[1], sheet[2], strict=True):
        formula = first.value and Translator(first.value, first.coordinate)
        for at, row in enumerate(frame.to_dict("records")):
            cell = sheet.cell(at + 2, first.column)
            if formula:
                cell.value = formula.translate_formula(cell.coordinate)
            elif not pd.isna(value := row.get(head.value)):
                cell.value = value.to_pydatetime() if isinstance(value, datetime) else value
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(target)


@pytest.fixture(scope="module")
def recalculated(cases, tmp_path_factory):
    """The folder of each case's sheet as CSV. One start of LibreOffice serves them all."""
    soffice = program("soffice", "libreoffice-calc-nogui")
    folder, frame = tmp_path_factory.mktemp("books"), typed(awkward.new_columns())
    frame.loc[1, SEEN] = pd.NaT  # spreadsheets disagree about the days before March 1900
    for name, case in cases.items():
        fill_in(case.folder / "model.xlsx", folder / f"{name}.xlsx", frame)
    fill_in(cases["two"].folder / "model.xlsx", folder / "stray.xlsx", frame.assign(score="high"))
    shutil.copy(cases["two"].folder / "model.xlsx", folder / "untouched.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false"
    output_of(soffice, profile, "--convert-to", as_csv, *folder.glob("*.xlsx"), cwd=folder)
    return folder


def answers_in(path, columns):
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    start = header.index("prediction")
    assert header[start : start + len(columns)] == list(columns)
    return [dict(zip(columns, row[start:], strict=False)) for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_workbook(cases, recalculated, name):
    case = cases[name]
    found = answers_in(recalculated / f"{name}.csv", case.expected[0])
    case.check([found[0], case.expected[1], *found[2:]])


def test_a_workbook_calculates_when_opened_and_refuses_text_for_a_number(cases, recalculated):
    empty = cases["two"].expected[-1]
    Case(None, {}, [empty]).check(answers_in(recalculated / "untouched.csv", empty))
    stray = answers_in(recalculated / "stray.csv", empty)
    assert {cell for row in stray for cell in row.values()} == {"#VALUE!"}


def test_the_cases_reach_every_part_of_an_equation(cases):
    def stored(name):
        with closing(sqlite3.connect(cases[name].folder / "automl.db")) as connection:
            return json.loads(connection.execute("SELECT document FROM models").fetchone()[0])

    two, three = stored("two")["formula"], stored("three")["formula"]
    assert {term["feature"] for term in two["terms"]} == set(awkward.FEATURES)
    assert two["offsets"]
    assert "at least 0.3," in two["link"]["summary"]
    assert "multiplier" in three["link"]["summary"]
    assert min(row["prediction"] for row in cases["number"].expected) == stored("number")["floor"]
    assert any("least" in term for term in stored("counts")["formula"]["terms"])
    assert next(t for t in two["terms"] if t["feature"] == SITE)["coefficients"] == [0]


def test_a_model_with_no_equation_is_refused_with_the_way_to_one(automl):
    write_table()
    automl(*SEARCH, "--outer", "none", "--model", "gaussian_nb")
    assert "additive model" in automl("export", 1, "--as", "sql", status=1).stderr
    automl(
        *LINEAR, "--outer", "none", "--param", "l2_logistic.lambda=100", "--model", "gaussian_nb"
    )
    assert "pass --simple" in automl("export", 2, "--as", "r", status=1).stderr
    assert list(Path().glob("run-*")) == []
    automl("export", 2, "--as", "r", "--simple")
    assert "simple model" in Path("run-2.R").read_text("utf-8")
    assert "destroy" in automl("export", 2, "--as", "r", "-o", "data.csv", status=1).stderr


def test_a_model_of_text_is_refused(automl):
    words = [f"{('bad', 'good')[at % 2]} day number {at % 7}" for at in range(40)]
    awkward.write("data.csv", {"note": words, "y": ["no", "yes"] * 20})
    automl(*LINEAR, "--outer", "none", "--text", "note")
    assert "terms in 'note'" in automl("export", 1, "--as", "python", status=1).stderr

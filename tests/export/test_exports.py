"""Each exported equation is run by its own program, on seeded clean and spoiled rows.

A clean row must get the numbers of `predict`, and any other row none.
"""

import csv
import json
import os
import re
import runpy
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress, repeat
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

from cli.tables import LINEAR, SEARCH, read_csv, write_table
from command import run_automl
from export import awkward
from export.awkward import AGE, CLASSES, NUMBERS, SEEN, SITE

QUICK = (
    "--trials 2 --outer none --inner 2 --jobs 1 --strategy all --missing -999 --categorical stage"
)
CASES = {
    "two": "--model l2_logistic --metric auc --threshold 0.3 --positive =low",
    "three": "--model l2_logistic --metric balanced_accuracy",
    "number": "--model ridge",
    "amount": f"--model poisson --spline dose --spline score --spline '{SEEN}'",
    "german": "--model l2_logistic --dates dmy",
    "counts": "--model multinomial_nb --drop score",
    "time": "--model cox --spline share --event event --horizon 1.5",
}
SUFFIXES = {"sql": "sql", "python": "py", "r": "R", "xlsx": "xlsx"}


ROWS, CLEAN = awkward.new_rows(seed=1)


@dataclass
class Case:
    folder: Path
    expected: list  # what `predict` gives for each of ROWS that is clean, and otherwise None

    def check(self, found, only=None):
        """`only` marks the rows that were given."""
        expected = list(compress(self.expected, only or repeat(True)))
        for answers, row in zip(found, expected, strict=True):
            if row is None:
                assert not answers or set(answers.values()) <= {None, "", "#N/A"}
                continue
            assert list(answers) == list(row)
            for name, value in row.items():
                same = value if isinstance(value, str) else pytest.approx(value, 1e-9, 1e-6)
                assert type(value)(answers[name]) == same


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
        "three": {"y": [CLASSES[at] for at in np.digitize(signal, [-3, -1])]},
        "counts": {"y": [CLASSES[cell > "5"] for cell in cells["share"]]},
        "number": {"y": signal + 10},
        "amount": {"y": np.exp(signal / 2)},
        "time": {"y": np.exp(-signal / 3), "event": np.arange(150) % 4 > 0},
    }
    made = {}
    for name, flags in CASES.items():
        folder, german = tmp_path_factory.mktemp(name), name == "german"
        old, clean = cells | targets.get(name, targets["two"]), list(compress(ROWS, CLEAN))
        awkward.write(folder / "old.csv", in_german(old) if german else old, ",;"[german])
        for file, rows in (("clean.csv", clean), ("all.csv", ROWS)):
            awkward.write(folder / file, awkward.as_text(rows), ",;"[german])
        db = ("--db", folder / "automl.db")
        run_automl(
            "search", folder / "old.csv", "--target", "y", *shlex.split(f"{QUICK} {flags}"), *db
        )
        for language, suffix in SUFFIXES.items():
            run_automl("export", 1, "--as", language, "-o", folder / f"model.{suffix}", *db)
        expected = json.loads(run_automl("predict", 1, folder / "clean.csv", "--json", *db).stdout)
        expected = [{k: v for k, v in row.items() if k != "cut_off"} for row in expected]
        assert len({row["prediction"] for row in expected}) > 1, name
        made[name] = Case(folder, [expected.pop(0) if clean else None for clean in CLEAN])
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


SQL_TYPES = dict.fromkeys(NUMBERS, "DOUBLE PRECISION") | {AGE: "NUMERIC", SEEN: "TIMESTAMP"}
SQL_TYPES |= {"smoker": "BOOLEAN", "sex": "BOOLEAN", "stage": "NUMERIC(4, 2)"}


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
        connection.execute("DROP TABLE IF EXISTS new_rows")
        connection.execute(f"CREATE TEMPORARY TABLE new_rows ({columns})")
        insert = f"INSERT INTO new_rows VALUES ({', '.join([mark] * len(names))})"
        connection.cursor().executemany(insert, list(zip(*cells.values(), strict=True)))
        cursor = connection.execute((case.folder / "model.sql").read_text("utf-8"))
        return [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor]

    with closing(connection):
        yield select


def in_sql(rows):
    cells = {name: [row[name] for row in rows] for name in rows[0]}
    cells["sex"] = [None if cell is None else bool(cell) for cell in cells["sex"]]
    return cells | {SEEN: [cell and str(cell) for cell in cells[SEEN]]}


def test_sql_on_typed_columns(case, select):
    case.check(select(case, in_sql(list(compress(ROWS, CLEAN))), SQL_TYPES), CLEAN)


def test_sql_on_spoiled_rows(case, select, request):
    """PostgreSQL lets no word into a column of numbers, but it does let NaN in."""
    rows = ROWS
    if "postgresql" in request.node.name:
        spoil = lambda name, cell: np.nan if name in NUMBERS and isinstance(cell, str) else cell  # noqa: E731
        rows = [{name: spoil(name, cell) for name, cell in row.items()} for row in ROWS]
    case.check(select(case, in_sql(rows), SQL_TYPES | {SEEN: "TEXT"}))


def test_sql_reads_only_its_columns_of_a_wide_table_and_fails_without_one(cases, select, request):
    cells = in_sql(list(compress(ROWS, CLEAN)))
    width = 1590 if "postgresql" in request.node.name else 1985
    wide = cells | {f"g{at}": [None] * sum(CLEAN) for at in range(width)}
    cases["three"].check(select(cases["three"], wide, SQL_TYPES), CLEAN)
    del cells["_x1"]
    with pytest.raises(Exception, match="_x1"):
        select(cases["two"], cells, SQL_TYPES)


def printed(text):
    """The rows of a script's CSV, in which a label that looks like a formula has an apostrophe."""
    rows = read_csv(text)
    assert not any(row["prediction"].startswith("=") for row in rows)
    return [row | {"prediction": row["prediction"].removeprefix("'")} for row in rows]


def test_python(case):
    found = output_of(sys.executable, "-IS", "model.py", "clean.csv", cwd=case.folder)
    case.check(printed(found), CLEAN)
    predict = runpy.run_path(str(case.folder / "model.py"))["predict"]

    def attempt(row):
        with suppress(ValueError):
            return predict([row])[0]

    case.check(map(attempt, ROWS))


def test_python_on_data_frames(cases):
    case, rows = cases["three"], list(compress(ROWS, CLEAN))
    predict = runpy.run_path(str(case.folder / "model.py"))["predict"]
    case.check(predict(pd.DataFrame(rows)), CLEAN)
    case.check(predict(pd.DataFrame(rows).convert_dtypes()), CLEAN)
    case.check(predict(pytest.importorskip("polars").DataFrame(rows)), CLEAN)
    case.check(
        predict([r | {"stage": r["stage"] and Decimal(f"{r['stage']}.00")} for r in rows]), CLEAN
    )
    with pytest.raises(ValueError, match="Row 1, column 'score': 'high' is not a plain number"):
        predict(pd.DataFrame(rows).assign(score="high"))


def test_r(case):
    rscript, plain = program("Rscript", "r-base-core"), os.environ | {"LC_ALL": "C"}
    command = (rscript, "--default-packages=utils,stats", "model.R", "clean.csv")
    case.check(printed(output_of(*command, cwd=case.folder, env=plain)), CLEAN)


def test_r_on_data_frames(cases):
    case = cases["number"]
    script = """source("model.R")
        read <- function(...) read.csv(..., check.names = F, na.strings = "", encoding = "UTF-8")
        rows <- read("clean.csv")
        rows[[2]] <- factor(rows[[2]])
        rows[[3]] <- as.POSIXct(rows[[3]], tz = "UTC")
        rows$smoker <- as.logical(rows$smoker)
        rows$sex <- as.logical(rows$sex)
        write.csv(predict_rows(rows), "typed.csv", row.names = FALSE)
        rows <- read("all.csv", colClasses = "character")
        each <- function(at) tryCatch(predict_rows(rows[at, ])$prediction, error = function(e) {
            message(conditionMessage(e))
            NA
        })
        write.csv(data.frame(prediction = sapply(seq_len(nrow(rows)), each)), na = "")"""
    (case.folder / "use.R").write_text(script, "utf-8")
    command = [program("Rscript", "r-base-core"), "use.R"]
    done = subprocess.run(command, cwd=case.folder, capture_output=True, encoding="utf-8")
    assert "Row 1, column 'dose': '1204 kg' is not a plain number in kg" in done.stderr
    case.check(read_csv((case.folder / "typed.csv").read_text("utf-8")), CLEAN)
    case.check({"prediction": row["prediction"]} for row in read_csv(done.stdout))


def fill_in(source, target, rows, percent=False):
    """As a user would: types each row, having copied the formulas down."""
    book = openpyxl.load_workbook(source)
    sheet = book["Predict"]
    for head, first in zip(sheet[1], sheet[2], strict=True):
        formula = first.value and Translator(first.value, first.coordinate)
        for at, row in enumerate(rows):
            cell = sheet.cell(at + 2, first.column)
            if formula:
                cell.value = formula.translate_formula(cell.coordinate)
            elif (value := row.get(head.value)) is not None:
                cell.value = value
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
                cell.number_format = (
                    "0%" if percent and head.value == "share" else cell.number_format
                )
    book.save(target)


@pytest.fixture(scope="module")
def recalculated(cases, tmp_path_factory):
    """The folder of each case's sheet as CSV. One start of LibreOffice serves them all."""
    soffice = program("soffice", "libreoffice-calc-nogui")
    folder = tmp_path_factory.mktemp("books")
    for name, case in cases.items():
        fill_in(case.folder / "model.xlsx", folder / f"{name}.xlsx", ROWS)
    percent = [ROWS[CLEAN.index(True)] | {"share": 0.4}]
    fill_in(cases["two"].folder / "model.xlsx", folder / "percent.xlsx", percent, percent=True)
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
    case.check(answers_in(recalculated / f"{name}.csv", case.expected[CLEAN.index(True)]))


@pytest.mark.parametrize("name", ["untouched", "percent"])
def test_a_workbook_gives_no_number_for_an_empty_row_or_a_typed_percent_sign(recalculated, name):
    assert answers_in(recalculated / f"{name}.csv", ["prediction"]) == [{"prediction": "#N/A"}]


def test_the_cases_reach_every_part_of_an_equation(cases):
    def stored(name):
        with closing(sqlite3.connect(cases[name].folder / "automl.db")) as connection:
            return json.loads(connection.execute("SELECT document FROM models").fetchone()[0])

    two, three = stored("two")["equation"], stored("three")["equation"]
    assert {term["feature"] for term in two["terms"]} == set(awkward.FEATURES)
    assert {"missing", "other"} < {term["kind"] for term in two["terms"]}
    assert two["offsets"]
    assert "at least 0.3," in two["link"]["summary"]
    assert "multiplier" in three["link"]["summary"]
    assert (
        min(row["prediction"] for row in cases["number"].expected if row)
        == stored("number")["floor"]
    )
    amounts, curves = stored("amount")["equation"], {"dose", "score", SEEN}
    assert {term["feature"] for term in amounts["terms"] if "knot" in term} == curves
    most = max(row["prediction"] for row in cases["amount"].expected if row)
    assert most == pytest.approx(stored("amount")["members"][0]["equation"]["ceiling"])
    assert any("least" in term for term in stored("counts")["equation"]["terms"])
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
    assert (
        "destroy" in automl("export", 2, "--as", "r", "--simple", "-o", "data.csv", status=1).stderr
    )


def test_the_codes_of_a_labelled_file_count_as_their_levels(automl):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"grade": [1.0, 2.0, 3.0] * 10})
    frame["y"] = frame["grade"] ** 2 + np.linspace(0, 1, 30)
    labels = {"grade": {1.0: "Bas", 2.0: "moyen", 3.0: "élevé"}}
    pyreadstat.write_sav(frame, "data.sav", variable_value_labels=labels)
    automl("search", "data.sav", "--target", "y", *QUICK.split()[:10], "--model", "ridge")
    automl("export", 1, "--as", "python")
    Path("new.csv").write_text("grade\n3\nélevé\n1\n", "utf-8")
    expected = json.loads(automl("predict", 1, "new.csv", "--json").stdout)
    predict = runpy.run_path("run-1.py")["predict"]
    Case(None, expected).check(predict({"grade": cell} for cell in (3.0, "élevé", "1")))
    assert expected[0] == expected[1] != expected[2]


def test_a_model_of_text_is_refused(automl):
    words = [f"{('bad', 'good')[at % 2]} day number {at % 7}" for at in range(40)]
    awkward.write("data.csv", {"note": words, "y": ["no", "yes"] * 20})
    automl(*LINEAR, "--outer", "none", "--text", "note")
    assert "terms in 'note'" in automl("export", 1, "--as", "python", status=1).stderr

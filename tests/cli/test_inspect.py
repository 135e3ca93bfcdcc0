"""What `inspect` refuses, and what it takes a column for. A search reads a file the same way."""

import gzip
import json
import lzma
import re
from pathlib import Path

import numpy as np
import pytest

from cli.tables import write_table
from command import run_automl

ARFF = """% a comment
@RELATION 'a trial'
@attribute 'the dose' real
@attribute grade {1, 2, 3}
@attribute y{'it\\'s', "b, c"}
@data
"""


def refusal(content, target="y"):
    flags = ("--target", target) if target else ()
    return run_automl("inspect", "-", *flags, stdin=content, status=1).stderr


def inspected(content, *flags):
    words = "inspect", "-", "--target", "y", *flags, "--json"
    return json.loads(run_automl(*words, stdin=content).stdout)


def first_kind(content, *flags):
    return inspected(content, *flags)["columns"][0]["kind"]


def with_column(cells, name="x"):
    """The cells are the first column of a file with two classes."""
    rows = (f"{cell}\t{i % 3}\t{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
    return f"{name}\tz\ty\n" + "".join(rows)


def with_target(labels):
    return "x\ty\n" + "".join(f"{i}.5\t{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,x,y\n1,2,a\n", "Columns 1 and 2 are both named 'x'"),
        ("x,z,y\n1,2,a\n\n3,b\n", "Line 4 has 2 cells, but line 1 has 3"),
        ("x,y\n1,5,a\n2,5,b\n", "Line 2 has 3 cells, but line 1 has 2"),
        ('x,y\n1,a\n"2,b\n3,a\n', "Line 3 has a quotation mark.*--no-quotes"),
        ('x\ty\n"a\ta\nb"\tb\nc\ta\n', "one cell of lines 2 to 3"),
        ("w,y\nu,1\nv,2\nw2,3\nTotal,6\n", "Line 5, column 'w': 'Total' marks a summary"),
        ("w,y\nu,1\nv,2\nt,3\nMean,2\nSD,1\n", "(?s)Line 5.*'Mean' marks.*Line 6.*'SD' marks"),
        ("w,x,y\nu,1,1\nv,2,2\nTotal (n=2),NA,3\n", r"'Total \(n=2\)' marks"),
        ("w,y\nu,1\nv,2\nStd. Dev.,1\nCV,3\n", "'Std. Dev.' marks"),
        ("x,yy\n1,a\n2,b\n", "Did you mean 'yy'"),
        ("x,label\n1,n\n2,y\n3,n\n4,y\n", "no column 'y'"),
        ("5e-3,2e-4,a\n4e-3,3e-4,b\n", "first row looks like data"),
        ("5.1,3.5,a\n4.9,3.0,b\n", "--no-header"),
        (gzip.compress(b"x,y\n1,a\n2,b\n")[:-9], "gzip file is damaged"),
        (bytes(range(256)), "encoding"),
        ("x,y\n1,a\n2,b\n".encode("utf-16-le"), "encoding"),
        (lzma.compress(b"x,y\n1,a\n2,b\n"), "unpack it"),
        ('[{"x": 1, "y": "a"}]', "is JSON"),
        ("<!DOCTYPE html>\n<p>Sign in, please", "is HTML"),
        (b"%PDF-1.4\n1 0 obj\n", "is a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "is a picture"),
        (b"\0\0\0\x18ftypheic", "is a picture"),
    ],
)
def test_faulty_text_gets_a_message(content, message):
    assert re.search(message, refusal(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,2\n", "Line 7 has 2 values"),
        (ARFF + "1,2,'b, c', {5}\n", "Line 7 has the weight 5"),
        ("@relation r\n@attribute x colour\n@data\n", "Line 2.*is neither"),
        ("@relation r\n@attribute x date 'yyyy ww'\n@data\n", "'ww' in a date format"),
        (b"$FL2 cut short", "SPSS, Stata or SAS file cannot be read"),
        (bytes(12) + b"\xc2\xea\x81\x60 cut short", "SPSS, Stata or SAS file cannot be read"),
        (ARFF + "{5 1}\n", "Line 7 is not a sparse row"),
        (ARFF + "{0 one}\n", "Line 7, column 'the dose'"),
        ("1 1:1\n0 1:2\n\n1 1:x\n0 1:1\n", "Line 4 is not svmlight"),
        ("1 1:1\n0 2:1 1:1\n", "Line 2 is not svmlight"),
        ("1 1:1\n0 8:inf\n", "Line 2, column 'f8' holds infinity"),
        ("1 1:1\n0 999999999:1\n", "limit of 2,000,000 columns"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"\xd0\xcf\x11\xe0", "an .xls workbook.*Save its table as CSV or .xlsx"),
        (b"RDX3\nX\n", "R's own data"),
        (b"PAR1\x15 cut short", "Parquet file is damaged"),
    ],
)
def test_a_faulty_file_of_another_format_gets_a_message(content, message):
    assert re.search(message, refusal(content, target="y" if content[:1] == "%" else None))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "two", "4"], "Line 4, column 'x': 'two' is not a number.*--missing two"),
        (["kg", "70", "80"], "Line 2, column 'x': 'kg'.*units"),
        ([*range(12), *["<0.1"] * 20], "Line 14, column 'x': '<0.1'"),
        (["1.5", "2.5", "3,5", "4.5"], "Line 4, column 'x': '3,5'"),
        (["$1", "$2", "€3"], "Line 4, column 'x': '€3' is not written like"),
        (["5%", "0", "0.07", "9%"], "Line 4, column 'x': '0.07' is not written like"),
        ([f"{i}.5 {['kg', 'lb'][i % 2]}" for i in range(30)], "'0.5 kg' is not a plain number"),
        ([*(f"{i} kg" for i in range(30)), "9 lb"], "Line 32.*'9 lb' is not a number of kg"),
        (["1:02:10", "59:30", "1:10:00"], "Line 3, column 'x': '59:30' is not a time"),
        ([*range(18, 90), "90+"], r"'90\+' is not a number.*categorical"),
        ([1, "n.d.", 2, "lost", *range(30)], r"'n.d.' is not a number \(nor is 1 more: 'lost'"),
        ([f"({i}.5)" if i % 2 else i for i in range(30)], r"Line 3, column 'x': '\(1.5\)'"),
        ([f"{i}-" if i % 2 else i for i in range(30)], "Line 3, column 'x': '1-'"),
        (["1e-200", "3e-200"], "'x' differ by less than 1e-100"),
        ([f"03/14/{year:02}" for year in range(100)], "Line 2.*four digits"),
        (["1", "-inf"], "Line 3, column 'x' holds infinity"),
        (["1", "inf", "2", "two", "2"], "Line 5, column 'x': 'two' is not a number"),
        (["1", "1e300"], "Line 3, column 'x' holds infinity"),
        (["2024-01-31", "2024-02-31", "2024-03-31"], "Line 3, column 'x'.*not a date"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "Line 4, column 'x'.*not a date"),
        (["2024-01-31", "42019", "2024-03-31"], "Line 3, column 'x'.*not a date"),
        (["01/02/2024", "03/04/2024"], "Line 2, column 'x'.*--dates dmy"),
    ],
)
def test_a_column_is_never_silently_retyped(cells, message):
    assert re.search(message, refusal(with_column(cells)))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["yes", "no", "yes", "Yes"], "Line 5, column 'y': 'Yes' differs from 'yes'"),
        (["yes", "no", "yes", "yes."], "Line 5, column 'y'"),
        ([1.5, 2.5, "lots", 4], "Line 4, column 'y': 'lots' is not a number"),
        ([*range(15), "<1", "<2", ">40", ">50"] * 3, "Line 17, column 'y': '<1' is not a number"),
        ([0.5, 1, 2, "<0.5", ">4"] * 5, "'<0.5' is not a number.*--recode"),
        ([*range(15), *"abcde"], "'a' is not a number"),
        ([1.5, 2.5, "inf"], "infinity"),
        ([1e-200, 3e-200, 4e-200], "differ by less than 1e-100"),
        (["yes", "no", "NA"], "Line 4, column 'y': 'NA' could be a class.*--missing NA"),
        ([1, 2] * 30 + ["unknown"] * 5, "'unknown' is not a number"),
        (["a", "a"], "only one class, 'a'"),
        (["", ""], "empty in every row"),
        ([f"name {i}" for i in range(30)], "30 classes in 30 rows"),
    ],
)
def test_a_faulty_target_gets_a_message(labels, message):
    assert re.search(message, refusal(with_target(labels)))


SPREAD = np.random.default_rng(1).choice(np.arange(10_000, 100_000), 150, replace=False)
CLUSTERS = [town + 3 * i for town in (30301, 60601, 77002) for i in range(50)]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("ZIP Code", range(98001, 98151), "categorical"),
        ("home_postcode", range(2000, 2150), "categorical"),
        ("zip_cd", range(98001, 98151), "categorical"),
        ("x", SPREAD, "categorical"),
        ("x", CLUSTERS, "categorical"),
        ("income_by_zip", SPREAD // 2 + 30_000, "numeric"),
        ("price", SPREAD // 100 * 100, "numeric"),
        ("day", range(44_000, 44_150), "numeric"),
    ],
)
def test_postal_codes_are_levels(name, values, kind):
    cells = np.random.default_rng(0).choice(values, 450)
    assert first_kind(with_column(cells, name)) == kind


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "cells", "warnings"),
    [
        ("", ["a", "b", "c"], ["identifier"]),
        ("x", range(1, 31), ["identifier"]),
        ("PassengerId", [7, 19, 3, 44, 5], ["identifier"]),
        ("x", [2**60 + i for i in range(30)], ["identifier"]),
        ("code", [f"K-{i}" for i in range(30)], ["identifier"]),
        ("full name", [f"Ann Mary de Vries{i}" for i in range(30)], ["identifier"]),
        ("subject", [f"S{i // 5}" for i in range(30)], ["grouped"]),
        ("row.names", [*range(1, 9), *range(10, 30)], ["identifier"]),
        ("idnum", [i // 5 for i in range(30)], ["grouped"]),
        ("study_id", [i // 5 for i in range(30)], ["grouped"]),
        ("USUBJID", [i // 5 for i in range(30)], ["grouped"]),
        ("patient_id", [i // 5 for i in range(30)], ["grouped"]),
    ],
)
def test_identifiers_are_left_out_unless_kept(name, cells, warnings):
    content = with_column(cells, name)
    assert first_kind(content) == ("group" if "grouped" in warnings else "identifier")
    codes = [warning["code"] for warning in inspected(content)["warnings"]]
    assert [code for code in codes if code in ("identifier", "grouped")] == warnings
    assert first_kind(content, "--keep", name or "unnamed_1") in ("numeric", "categorical", "text")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", sorted(RANDOM.choice(np.arange(20_000, 900_000), 60, replace=False))),
        ("year", range(1960, 2020)),
        ("age", range(20, 80)),
        ("lipid", RANDOM.permutation(500)[:60]),
        ("ID2", RANDOM.permutation(500)[:60]),
        ("type_id", [1, 2, 3, 4] * 15),
        ("subject", ["Maths", "Physics", "Art", "Latin"] * 15),
    ],
)
def test_real_features_are_not_identifiers(name, cells):
    assert first_kind(with_column(cells, name)) in ("numeric", "categorical")


def test_a_letter_in_a_named_identifier_is_no_slip():
    assert first_kind(with_column([*range(100, 130), "129a"], "MRN")) == "identifier"


def test_several_identifiers_share_their_warnings():
    rows = (f"{i},T{i // 2},Ann{i},{i % 3}.5,{'ab'[i % 2]}\n" for i in range(40))
    left_out, grouped, *_ = inspected("id,ticket_id,name,x,y\n" + "".join(rows))["warnings"]
    assert "'id', 'ticket_id', 'name' are left out" in left_out["message"]
    assert "one value of 'ticket_id'" in grouped["message"]


def test_each_column_gets_its_kind(automl):
    write_table()
    printed = automl("inspect", "-", "--target", "y", "--json", stdin=Path("data.csv").read_text())
    kinds = [column["kind"] for column in json.loads(printed.stdout)["columns"]]
    assert kinds == ["identifier", "numeric", "numeric", "numeric", "target"]

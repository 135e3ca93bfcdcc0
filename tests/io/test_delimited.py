import csv
import gzip
import hashlib
import io
import re
import subprocess
import sys
import tracemalloc
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from automl_core import AutoMLError
from automl_core.core.options import ReadOptions
from automl_core.io import limits
from automl_core.io.files import inspect_file, read_dataset
from messages import kept, remarks

CLEAN = "âge,city,dose,y\n30,Zürich,1.5,ill\n41,Oslo,1200.25,well\n52,Oslo,,ill\n"
SEMICOLONS = CLEAN.replace(",", ";")
SPELLINGS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "doubled tabs": CLEAN.replace(",", "\t").replace("41\t", "41\t\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned by spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1200", "1\u00a0200"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Trial 7, by city\n\n" + CLEAN,
    "padded titles": "Trial 7,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "title that is the target": "y\n" + CLEAN,
    "group names": "who,who,what,what\n" + CLEAN,
    "footnotes": CLEAN + "\nNotes:\n* in mg, daily\nSource: the clinic,,,\n(3 rows)\n",
    "lines below a gap": CLEAN + "\nExported by J. Smith, clinic 4, Oslo\nEND\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "sep line": "sep=;\n" + SEMICOLONS,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": CLEAN.replace("l\n", "l,\n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("Oslo", ' "Oslo" '),
    "NUL padding": CLEAN.replace("Oslo", "Oslo\0\0"),
    "capitals": CLEAN.replace("âge,city,dose,y", "ÂGE,City,DOSE,Y"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "column order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "Ctrl-Z": CLEAN + "\x1a",
    "joined files": CLEAN.replace("52", "\ufeffâge,city,dose,y\n52").encode("utf-8-sig"),
    "repeated header": CLEAN.replace("52", "âge,city,dose,y\n52"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(read, spelling):
    dataset = read(SPELLINGS[spelling]).dataset
    assert_array_equal(dataset.table.dense, [[1.5, 30, 1], [1200.25, 41, 0], [np.nan, 52, 0]])
    assert list(dataset.table.layout.categorical.values()) == [("Oslo", "Zürich")]
    assert (dataset.classes, dataset.y.tolist()) == (("ill", "well"), [0, 1, 0])


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e100, 1e100).filter(lambda x: x == 0 or abs(x) > 1e-80),
            st.sampled_from(["a,b", "c;d", 'say "e"', "f|g", "Zoë", "two\nlines", "NA", "東京 🙂"]),
        ),
        min_size=2,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_the_csv_module_writes_is_read_back(read, rows, separator, quoting, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("x", "word", "y"), *((*row, "ab"[i % 2]) for i, row in enumerate(rows))])
    table = read(text.getvalue().encode(encoding), categorical=("word",), decimal=".").dataset.table
    levels = table.layout.categorical["word"]
    assert [(x, levels[int(code)]) for x, code in table.dense] == [
        (x, word.replace("\n", " ")) for x, word in rows
    ]


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(
    start=st.sampled_from(["", "x,y\n", "@relation r\n@attribute y real\n@data\n", "1 1:2\n"]),
    text=st.text('xy12,;."\n\t :{}?-\0', max_size=40),
    header=st.booleans(),
)
def test_any_text_gives_a_dataset_or_a_message(read, start, text, header):
    try:
        dataset = read(start + text, "y" if header else "1", header=header).dataset
    except AutoMLError:
        return
    assert len(dataset.table) == len(dataset.y) >= 2


def test_no_quotes_keeps_every_row(read):
    text = 'ham\t"so it\nspam\twin\nham\tgoes" on\n'
    reading = read(text, "1", header=False, quotes=False, text=("2",))
    assert reading.dataset.y.tolist() == [0, 1, 0]


@pytest.mark.parametrize("text", ["1.5 2 a\n3 4 b", "1,5;2;a\n3;4;b", "1.5,2,a,\n3,4,b,"])
def test_headerless_columns_are_named_by_position(read, text):
    reading = read(text, "3", header=False)
    assert list(reading.recipe.kinds) == ["1", "2", "3"]
    assert_array_equal(reading.dataset.table.dense, [[1.5, 2], [3, 4]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["≥65", "−3", "€5", "é", "±2 °C", "charset=windows-1252 é"])
def test_symbols_do_not_sway_the_encoding(read, label, encoding):
    data = ("#\ty\n" + f"1\t{label}\n2\tother\n" * 50).encode(encoding, "replace")
    reading = read(data)
    assert set(reading.dataset.classes) == {data.decode(encoding).split("\t")[2][:-2], "other"}
    guessed = encoding == "cp1252" and not data.isascii()
    assert ("Windows-1252" in remarks(reading)[0]) == guessed


def test_options_settle_separator_and_encoding(read):
    text = "x:y\n1:да\n2:нет\n".encode("cp1251")
    assert read(text, separator=":", encoding="cp1251").dataset.classes == ("да", "нет")
    with pytest.raises(AutoMLError, match="encoding: "):
        read(text, encoding="utf-8")


def test_a_small_file_reserves_little_memory(read):
    tracemalloc.start()
    try:
        read("x,y\n1,a\n2,b\n")
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(AutoMLError, match=re.escape(f"Cannot read '{tmp_path / 'absent.csv'}'")):
        read_dataset(tmp_path / "absent.csv", ReadOptions(target="y"))


def test_standard_input_is_read_without_the_slow_imports():
    script = (
        "import sys, pathlib\n"
        "from automl_core.io.files import ReadOptions, read_dataset\n"
        "reading = read_dataset(pathlib.Path('-'), ReadOptions(target='y'))\n"
        "print(reading.digest, len(reading.dataset), *{'sklearn', 'pandas'} & set(sys.modules))"
    )
    data = CLEAN.encode()
    output = subprocess.check_output([sys.executable, "-c", script], input=data)
    assert output.decode().split() == [hashlib.sha256(data).hexdigest(), "3"]


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("BYTES", 20, CLEAN),
        ("BYTES", 1000, gzip.compress(b"1," * 10_000)),
        ("ROWS", 2, CLEAN),
        ("COLUMNS", 3, CLEAN),
        ("CELLS", 8, CLEAN),
        ("CELLS", 8, SPELLINGS["aligned by spaces"]),
        ("CELL_LENGTH", 6, CLEAN),
        ("CLASSES", 1, CLEAN),
        ("LEVELS", 1, CLEAN),
    ],
)
def test_input_past_a_limit_is_refused(read, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(AutoMLError, match=f"limit (of|is) {value:,}"):
        read(content)


def test_inspection_needs_no_target(save):
    inspection = inspect_file(save("Trial 7\n" + CLEAN), ReadOptions())
    assert inspection.rows == 3
    assert [(c.name, c.kind, c.missing, c.distinct, c.examples) for c in inspection.columns] == [
        ("âge", "numeric", 0, 3, ("30", "41", "52")),
        ("city", "categorical", 0, 2, ("Zürich", "Oslo")),
        ("dose", "numeric", 1, 2, ("1.5", "1200.25")),
        ("y", "categorical", 0, 2, ("ill", "well")),
    ]
    assert "line 2" in remarks(inspection)[0]


@pytest.mark.parametrize("last", ["SD", "Max", "Total Recall"])
def test_a_last_row_named_like_a_statistic_may_be_a_case(read, last):
    assert len(read(f"w,x,y\nu,1,1\nv,2,2\n{last},3,4\n").dataset) == 3


def test_a_cell_with_commas_and_a_line_break_is_one_cell(read):
    reading = read(
        'address,x,y\n"12 High St, Flat 2, Leeds\nUK",1,a\nYork,2,b\n', drop=("address",)
    )
    assert reading.dataset.table.dense.tolist() == [[1], [2]]
    assert [problem.code for problem in kept(reading)] == ["few_rows_in_class"]


ROWS_WITH = {  # the marks go at [ and at ]
    "numbers": ("w,x,y", "[word{0}],{1},{2}"),
    "a last column": ("x,y,w", "{1},{2},[word{0}]"),
    "prose and a label": ("w,y", "[see you at {0}],{2}"),
    "words alone": ("w,v,y", "[u],{2}{2},{2}"),
    "semicolons": ("w;x;y", "[a, b];{0},5;{2}"),
    "spaces": ("w x y", "[u{0}] {0} {2}"),
}


@pytest.mark.parametrize("apart", [1, 50])
@pytest.mark.parametrize("form", ROWS_WITH)
def test_two_stray_quotes_never_swallow_rows(read, read_new, form, apart):
    header, row = ROWS_WITH[form]
    rows = [header, *(row.format(i, i if i % 4 else "", "ab"[i % 2]) for i in range(60))]
    reading = read(re.sub(r"[][]", "", "\n".join(rows)), text=("w",))
    rows[4], rows[4 + apart] = rows[4].replace("[", '"'), rows[4 + apart].replace("]", '"')
    text = re.sub(r"[][]", "", "\n".join(rows))
    for attempt in (lambda: read(text), lambda: read_new(reading, text)):
        with pytest.raises(AutoMLError, match=f"lines 5 to {5 + apart}.*quotes=False"):
            attempt()
    assert len(read_new(reading, text, quotes=False)[1]) == 60


def test_stray_quotes_in_two_columns_or_in_the_only_one(read, read_new):
    reading = read("w,x,y\nu,1,a\nv,2,b\n", text=("w",))
    with pytest.raises(AutoMLError, match="lines 3 to 4"):
        read_new(reading, 'x,w,y\n1,u,\n2,"v,\n3",u,\n4,v,\n')
    lines = "see you\n" * 20
    with pytest.raises(AutoMLError, match="lines 22 to 43"):
        read_new(reading, f'w\n{lines}"so\n{lines}bye"\n', needed=("w",))
    assert len(read_new(reading, f'w\n"{lines}"\n', needed=("w",))[1]) == 1


@pytest.mark.parametrize("cell", ["Hello,\nthanks", "ok,see you\nbye", "one, two\n" * 20 + "end"])
def test_prose_over_several_lines_is_one_cell(read, cell):
    assert len(read(f'w,y\n"{cell}",a\nfine,b\n', text=("w",)).dataset) == 2


@pytest.mark.parametrize(
    "text",
    [
        "x  age  y\n1  12-15 years  a\n22  adult  b\n3  12-15 years  a\n",
        "x  age         y\n1  12-15 years a\n22 adult       b\n3  12-15 years a\n",
        " x         age y\n 1 12-15 years a\n22 16-19 years b\n 3 12-15 years a\n",
        "Trial 7\nx  age         y\n1  12-15 years a\n22 16-19 years b\n3  12-15 years a\n",
        "x\u00a0 age         y\n1  12-15 years a\n22 adult       b\n3  12-15 years a\n",
    ],
    ids=["gaps", "flush left", "flush right", "title", "no-break space"],
)
def test_aligned_columns_may_have_spaces_in_their_levels(read, save, text):
    reading = read(text)
    assert reading.dataset.table.dense.tolist() == [[1, 0], [22, 1], [3, 0]]
    assert reading.recipe.levels["age"][0] == "12-15 years"
    assert len(inspect_file(save(text), ReadOptions()).columns) == 3


def test_a_short_row_among_aligned_columns_is_named(read):
    with pytest.raises(AutoMLError, match="Line 4 has 2 cells"):
        read("x  z  y\n1  2  a\n3  4  b\n5  6\n")

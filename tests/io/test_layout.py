"""Where the header and the data stand, transposed files, and labels in a second file."""

import json
import pickle

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from automl_core import AutoMLError
from messages import kept, remarks

NUMBERS = "".join(f"{20 + i},{i % 4},{'ab'[i % 2]}\n" for i in range(12))
WORDS = "".join(f"{'pqr'[i % 3]},{'st'[i // 6]},{'ab'[i % 2]}\n" for i in range(12))
QUESTIONS = '"Your age,\nin years?",How often?,Which one?\n'
IMPORTS = ",".join(f'"{{""ImportId"":""Q{i}""}}"' for i in range(3)) + "\n"


def same(found, expected):
    assert found.dataset.table.layout == expected.dataset.table.layout
    assert_array_equal(found.dataset.table.dense, expected.dataset.table.dense)
    assert_array_equal(found.dataset.y, expected.dataset.y)


@pytest.mark.parametrize("body", [NUMBERS, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize(
    ("extra", "line"), [(QUESTIONS, 4), (QUESTIONS + IMPORTS, 5), ("kg,cm,\n", 3)]
)
def test_more_header_rows_are_named_with_the_option_that_skips_them(
    read, read_new, body, extra, line
):
    clean, text = read("Q1,Q2,y\n" + body), "Q1,Q2,y\n" + extra + body
    for attempt in (lambda: read(text), lambda: read_new(clean, text)):
        with pytest.raises(AutoMLError, match=f"^The header.*pass data_line={line}"):
            attempt()
    same(read(text, data_line=line), clean)
    assert len(read_new(clean, text, data_line=line)[1]) == 12


def test_an_unusual_first_row_can_be_declared_data(read):
    assert len(read("Q1,Q2,y\nu,v,c\n" + WORDS, data_line=2).dataset) == 13


@pytest.mark.parametrize("note", ["A note", "A note, with a comma", '"Open quote', "A note,,"])
def test_a_table_under_long_notes(read, note):
    text = f"{note}\n" * 100 + "Q1,Q2,y\n" + NUMBERS
    with pytest.raises(AutoMLError, match="header_line"):
        read(text)
    same(read(text, header_line=101), read("Q1,Q2,y\n" + NUMBERS))
    same(read(text, "3", header=False, data_line=102), read(NUMBERS, "3", header=False))
    with pytest.raises(AutoMLError, match="Line 114, column 'Q1'"):
        read(text + "old,1,a", header_line=101)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header_line": 10**30}, "Nothing stands on line"),
        ({"data_line": 1}, "not below the header"),
        ({"data_line": 99}, "no rows"),
        ({"header_line": 1, "header": False}, "no header"),
    ],
)
def test_lines_that_cannot_be_meant(read, options, message):
    with pytest.raises(AutoMLError, match=message):
        read("Q1,Q2,y\n" + NUMBERS, **options)


def test_all_problems_are_listed_at_once(read):
    text = (
        "name,dose,seen,k,k,y\nu,1,01/02/2024,1,1,ill\nv,two,03/04/2024,1,1,ill\nshort,3\n"
        "w,3,,1,1,ILL\nx,4,,1,1,well\nMean,2.5,,1,1,\n"
    )
    with pytest.raises(AutoMLError, match="has 7 problems") as caught:
        read(text, drop=("absent",))
    error = pickle.loads(pickle.dumps(caught.value))
    assert [p.column for p in error.problems] == ["k", None, "name", "y", None, "dose", "seen"]
    assert all(problem.message in str(error) for problem in error.problems)


def test_all_problems_of_new_rows_are_listed_at_once(read, read_new):
    with pytest.raises(AutoMLError) as caught:
        read_new(read("a,b,c,y\n1,2,3,p\n4,5,6,q"), "a,b\n1,two\none,2")
    assert [problem.column for problem in caught.value.problems] == [None, "a", "b"]


UPRIGHT = "id,TP53,MYC,y\nS1,1.5,2,ill\nS2,3,4,well\nS3,5,,ill\n"
GENES = "id,S1,S2,S3\nTP53,1.5,3,5\nMYC,2,4,\n"
LABELS = "age;sample;y;donor\n7;S3;ill;d1\n7;s1;ill;d1\n9;S2;well;d2\n"


@pytest.fixture
def labels(tmp_path):
    def labels(text=LABELS):
        (tmp_path / "labels").write_text(text)
        return {"labels": str(tmp_path / "labels"), "transpose": True}

    return labels


@pytest.mark.parametrize(
    "text",
    [
        GENES + "y,ill,well,ill\n",
        "Title\n" + (GENES + "y,ill,well,ill\n").replace("\n", ",\n"),
        "y,ill,well,ill\n" + GENES,
    ],
)
def test_a_transposed_file_gives_the_upright_result(read, text):
    same(read(text, transpose=True, drop=("id",)), read(UPRIGHT, drop=("id",)))


def test_messages_on_a_transposed_file_say_where(read):
    with pytest.raises(AutoMLError, match="transpose"):
        read(GENES + "y,ill,well,ill\n")
    with pytest.raises(AutoMLError, match="Column 3, row 'TP53': 'x'"):
        read(GENES.replace(",3,", ",x,") + "y,a,b,a\n", transpose=True)
    with pytest.raises(AutoMLError, match="first column looks like data"):
        read("S1,S2,id\n1.5,1,p\n0.5,2,q\n2.5,3,r\n", transpose=True)
    assert (
        "'Total', is read as"
        in read(GENES + "y,a,b,a\nTotal,3,7,5", transpose=True).problems[0].message
    )
    with pytest.raises(AutoMLError, match="Lines 3 and 4 are both named 'MYC'"):
        read(GENES + "MYC,1,1,1\ny,a,b,a\n", transpose=True)


@pytest.mark.parametrize(
    "content",
    [
        GENES,
        GENES.removeprefix("id"),
        GENES.removeprefix("id,").replace("4,", "4,NA"),
        "id,about,S1,S2,S3\nTP53,a suppressor,1.5,3,5\nMYC,an oncogene,2,4,\n",
        pd.DataFrame({"id": ["TP53", "MYC"], "S1": [1.5, 2], "S2": [3, 4], "S3": [5, None]}),
    ],
    ids=["plain", "no corner", "as R writes it", "annotated", "parquet"],
)
def test_labels_are_joined_by_name_and_bring_no_features(read, labels, content):
    content = content if isinstance(content, str) else content.to_parquet()
    reading = read(content, group="donor", **labels())
    same(reading, read(UPRIGHT, drop=("id",)))
    assert reading.dataset.info.groups.tolist() == [0, 1, 0]
    assert [problem.code for problem in kept(reading)] == ["few_rows_in_class"]


@pytest.mark.parametrize("options", [{}, {"header_line": 5}])
def test_a_geo_series_matrix(read, labels, options):
    text = (
        '!Series_title\t"A study, of genes"\n\n!Sample_title\t"a"\t"b"\t"c"\n'
        + "!series_matrix_table_begin\n"
        + GENES.replace(",", "\t").replace("id", '"ID_REF"')
        + "!series_matrix_table_end\n"
    )
    given = labels() | {"transpose": bool(options)} | options
    same(read(text, **given), read(UPRIGHT, drop=("id",)))


@pytest.mark.parametrize("note", ["Response rate,85%", 'Budget,"$1,200"'])
def test_a_footnote_may_quote_a_sum_or_a_percentage(read, note):
    assert len(read(f"Q1,Q2,y\n{NUMBERS}\n{note}\n").dataset) == 12


def test_a_last_row_with_empty_cells_is_no_footnote(read, read_new):
    reading = read("w,x,y\nOk,1,a\nsee you,2,b\n", text=("w",))
    for text in ("w,x,y\nOk,,\nsee you,,\n", "w,x,y\nhello there,1,\nsee you,,\n"):
        assert len(read_new(reading, text)[1]) == 2
    with pytest.raises(AutoMLError, match="Line 4 has 1 cell"):
        read("w,x,y\nu,1,a\nv,2,b\nP01")


def test_a_shared_heading_is_preferred_to_row_numbers(read, labels):
    path = labels(",id,y\n1,S2,well\n2,S1,ill\n")["labels"]
    assert read(",id,x\n1,S1,5\n2,S2,6\n", labels=path).dataset.y.tolist() == [0, 1]


def test_unmatched_names_are_reported(read, labels):
    reading = read(GENES, **labels(LABELS.replace("S3", "S9")))
    assert len(reading.dataset) == 2
    assert "1 of 3, namely 'S3'" in kept(reading)[0].message
    assert "not in the data: 'S9'" in remarks(reading)[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,y\nA,ill\nB,well\n", "No sample of the data .'S1'.*labels file .'A'"),
        (LABELS + "1;S2;ill;d3\n", "more than one row for 'S2'"),
        ("sample,kind\nS1,ill\n", "In the labels file: There is no column 'y'"),
        ("y\nill\n", "no column of sample names"),
        ("sample,y\nS3,ILL\nS1,ill\nS2,ill\n", "Line 2 of the labels file, column 'y'"),
    ],
)
def test_faulty_labels_get_a_message(read, labels, text, message):
    with pytest.raises(AutoMLError, match=message):
        read(GENES, **labels(text))


def test_the_digest_covers_the_labels(read, labels):
    assert read(GENES, **labels()).digest != read(GENES, **labels(LABELS + "1;S4;ill;d3")).digest


@pytest.mark.parametrize("text", ["gene,S2\nMYC,4\nTP53,3\n", "id,MYC,TP53\nS2,4,3\n"])
def test_new_rows_come_either_way(read, read_new, read_scored, labels, text):
    reading = read(GENES, **labels())
    assert read_new(reading, text)[1].dense.tolist() == [[4, 3]]
    assert read_scored(reading, text, **labels()).dataset.y.tolist() == [1]
    assert read_new(reading, text, carry=["donor"], **labels())[0].carried == {"donor": ("d2",)}


def test_the_commands_take_both_files(automl, tmp_path):
    samples = pd.DataFrame({"a": range(20), "b": [3, 5] * 10}, [f"S{i}" for i in range(20)]) / 2
    samples.T.to_csv("genes.csv", index_label="gene")
    (samples["a"] > 4.5).rename("y")[::-1].to_csv("labels.csv", index_label="sample")
    form = ["genes.csv", "--transpose", "--labels=labels.csv"]
    quick = ["--model=gaussian_nb", "--trials=2", "--outer=none", "--jobs=1"]
    automl("search", *form, "--target=y", "--test=genes.csv", *quick)
    rows = json.loads(automl("predict", "last", *form, "--carry=gene", "--json").stdout)
    assert [(r["gene"], r["prediction"]) for r in rows[::19]] == [("S0", "False"), ("S19", "True")]

import io
import zipfile
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal
from openpyxl.styles import Font
from sklearn.datasets import dump_svmlight_file

from automl_core import AutoMLError
from automl_core.io import limits
from messages import kept

ROWS = [["dose", "seen", "y"], [1.234, date(1970, 1, 3), 1], [None, date(1970, 1, 5), 0]]
ARFF = """% a comment
@RELATION 'a trial'
@attribute 'the dose' real
@attribute grade {1, 2, 3}
@attribute y{'it\\'s', "b, c"}
@data
"""


def workbook(edit=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book.worksheets[-1])
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: workbook(about=[["Notes"]], data=[[], ["Trial 7"], *ROWS]),
        lambda: pd.DataFrame(ROWS[1:], columns=ROWS[0]).set_index("seen").to_parquet(),
    ],
    ids=["xlsx", "parquet"],
)
def test_typed_formats(read, make):
    dataset = read(make()).dataset
    assert_array_equal(dataset.table.dense, [[1.234, 2], [np.nan, 4]])
    assert (dataset.classes, dataset.y.tolist()) == (("0", "1"), [1, 0])


def test_a_choice_of_sheets_is_asked_for(read):
    data = workbook(old=ROWS, new=[*ROWS, ROWS[1]])
    with pytest.raises(AutoMLError, match=r"'old', 'new'.*sheet"):
        read(data)
    assert len(read(data, sheet="NEW").dataset) == 3


def test_a_hidden_sheet_is_read_only_by_name(read):
    data = workbook(lambda sheet: setattr(sheet, "sheet_state", "hidden"), a=ROWS, b=ROWS * 2)
    assert [len(read(data, sheet=sheet).dataset) for sheet in (None, "b")] == [2, 4]


def test_a_cell_merged_downwards_fills_its_rows(read):
    def merge(sheet):
        sheet.merge_cells("B2:C2")
        sheet.merge_cells("C4:C5")

    rows = [[], [None, "Title"], [None, "x", "y"], [None, 1, "a"], [None, 2], [None, 3, "b"]]
    assert read(workbook(merge, data=rows)).dataset.y.tolist() == [0, 0, 1]


def test_errors_and_unsaved_formulas_are_missing_aloud(read):
    reading = read(workbook(data=[["x", "y"], [1, "a"], ["#DIV/0!", "b"], ["=1+2", "a"]]))
    assert_array_equal(reading.dataset.table.dense, [[1], [np.nan], [np.nan]])
    assert "has 2, the first at A3" in kept(reading)[0].message


def test_a_sheet_names_its_own_rows(read):
    with pytest.raises(AutoMLError, match="Row 6, column 'x'"):
        read(workbook(data=[[], [], ["x", "y"], [1, "a"], [2, "b"], ["three", "a"]]))


def test_repeated_text_in_parquet_counts_at_its_full_size(read, monkeypatch):
    columns = {"x": ["a" * 1000] * 200, "z": [[1], [2]] * 100, "y": pd.Categorical([1, 2] * 100)}
    data = pd.DataFrame(columns).to_parquet()
    assert len(read(data).dataset) == 200
    monkeypatch.setattr(limits, "BYTES", 100_000)
    with pytest.raises(AutoMLError, match="limit of 100,000 bytes"):
        read(data)


def test_a_vast_sheet_is_refused_before_loading(read, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    with pytest.raises(AutoMLError, match="limit of 1,000 cells"):
        read(workbook(data=[*ROWS, {"ZZ": 1}]))


@pytest.mark.parametrize(
    "rows", ["1.5, 1, 'it\\'s'\n?,3,'b, c'\n0,?,\"it's\"", "{0 1.5}\n{0 ?, 1 3, 2 'b, c'}\n{1 ?}"]
)
def test_arff_dense_and_sparse(read, rows):
    dataset = read(ARFF + rows).dataset
    assert dataset.table.layout.categorical == {"grade": ("1", "3")}
    assert_array_equal(dataset.table.dense, [[1.5, 0], [np.nan, 1], [0, np.nan]])
    assert (dataset.classes, dataset.y.tolist()) == (("b, c", "it's"), [1, 0, 1])


def test_svmlight_stays_sparse_and_keeps_its_indices(read, read_new):
    reading = read("# a comment\n+1 1:0.5 9:2\n-1 2:3\n-1\n", None)
    table = reading.dataset.table
    assert (reading.dataset.classes, reading.dataset.y.tolist()) == (("-1", "1"), [1, 0, 0])
    assert table.layout.sparse == tuple(f"f{i}" for i in range(1, 10))
    assert_array_equal(table.sparse.toarray()[:, [0, 1, 8]], [[0.5, 0, 2], [0, 3, 0], [0, 0, 0]])
    for text in ("0 2:7\n", "0 2:7 30:1\n"):
        assert_array_equal(read_new(reading, text)[1].sparse.toarray(), [[0, 7, *[0] * 7]])


def test_svmlight_that_is_mostly_filled_is_dense(read):
    table = read("1 0:1 1:2\n0 1:3\n", "1").dataset.table
    assert table.sparse is None
    assert_array_equal(table.dense, [[1, 2], [0, 3]])


def test_arff_has_comments_anywhere_and_splits_at_spaces_too(read):
    dataset = read(
        "@relation r % about\n@attribute x numeric % in mg\n@attribute y {a '5%'} % {c}\n"
        "@data % rows\n1,a % checked, twice\n2 '5%'\n3\ta, {1}\n"
    ).dataset
    assert (dataset.classes, dataset.y.tolist()) == (("5%", "a"), [1, 0, 1])
    assert dataset.table.dense.tolist() == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("declared", "cell", "days"),
    [
        ("MM/dd/yyyy", "02/01/1970", 31),
        ("yy-MM-dd", "70-02-01", 31),
        ("yyyyMMdd", "19700201", 31),
        ("\"d MMM yyyy 'at' h a Z\"", "'1 Feb 1970 at 7 PM +0100'", 31.75),
        ("", "1970-02-01T12:00:00", 31.5),
    ],
)
def test_arff_dates_follow_their_declared_format(read, read_new, declared, cell, days):
    text = f"@relation r\n@attribute d date {declared}\n@attribute y {{a,b}}\n@data\n{cell},a\n?,b"
    reading = read(text)
    for table in (reading.dataset.table, read_new(reading, text)[1]):
        assert_array_equal(table.dense, [[days], [np.nan]])


def test_svmlights_qid_is_the_group(read, read_new):
    text = "1 qid:7 1:1\n0 qid:7 1:2\n1 qid:9 1:3 # qid:7\n"
    reading = read(text, None)
    assert reading.dataset.info.groups.tolist() == [0, 0, 1]
    assert read_new(reading, "1 1:5\n")[1].dense.tolist() == [[5]]
    for alone in (read(text, None, drop=("qid",)), read(text.replace(":9", ":7"), None)):
        assert (alone.dataset.info.groups, alone.recipe.features) == (None, ("f1",))


def test_a_far_svmlight_index_makes_no_empty_columns(read, read_new):
    reading = read("1 1:1 1999999:2\n0 1:3\n", None)
    assert reading.recipe.features == ("f1", "f1999999")
    assert read_new(reading, "0 5:1 1999999:4\n")[1].dense.tolist() == [[0, 4]]


def test_an_empty_cell_with_a_format_does_not_count(read):
    def embolden(sheet):
        sheet["CZ1048576"].font = Font(bold=True)

    assert len(read(workbook(embolden, data=ROWS)).dataset) == 2


def test_a_value_far_from_the_table_is_named_before_loading(read):
    data = workbook(lambda sheet: sheet.cell(1_048_576, 10, 1), good=ROWS, stray=ROWS)
    with pytest.raises(AutoMLError, match="'stray' reaches to J1048576"):
        read(data)
    assert len(read(data, sheet="good").dataset) == 2


@pytest.mark.parametrize("merged", [False, True])
def test_long_text_repeated_in_a_workbook_is_refused(read, merged):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", *range(1000)])
        if merged:
            sheet.merge_range(1, 1, 1000, 1, "a" * 32_000)
        else:
            sheet.write_column(1, 1, ["a" * 32_000] * 1000)
    with pytest.raises(AutoMLError, match="repeats long text"):
        read(data.getvalue())


def test_a_workbook_with_a_broken_sheet_gets_a_message(read):
    with zipfile.ZipFile(io.BytesIO(workbook(data=ROWS))) as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as broken:
        for name, part in parts.items():
            broken.writestr(name, part.replace(b"</row>", b"</wor>"))
    with pytest.raises(AutoMLError, match="cannot be read as a workbook"):
        read(data.getvalue())


def test_a_workbooks_times_and_durations_are_days(read):
    rows = [["a", "b", "y"], [time(6), timedelta(hours=36), "p"], [time(18), timedelta(0.5), "q"]]
    assert read(workbook(data=rows)).dataset.table.dense.tolist() == [[0.25, 1.5], [0.75, 0.5]]


SURVEY = pd.DataFrame({"mood": [1, 5, 10, 99], "sex": [1, 2, 2, 1], "y": [0, 1, 0, 1]})
CODES = {"mood": {1: "low", 10: "high"}, "sex": {1: "f", 2: "m"}, "y": {0: "well", 1: "ill"}}


def written(folder, kind, frame, **about):
    getattr(pyreadstat, f"write_{kind}")(frame, str(folder / "file"), **about)
    return (folder / "file").read_bytes()


@pytest.mark.parametrize(
    ("kind", "frame", "missing"),
    [
        ("sav", SURVEY, {"missing_ranges": {"mood": [99]}}),
        ("dta", SURVEY.assign(mood=[1, 5, 10, "a"]), {"missing_user_values": {"mood": ["a"]}}),
    ],
)
def test_value_labels_and_declared_missing_codes(read, read_new, tmp_path, kind, frame, missing):
    reading = read(written(tmp_path, kind, frame, variable_value_labels=CODES, **missing))
    assert reading.recipe.levels == {"sex": ("f", "m")}
    assert (reading.dataset.classes, reading.dataset.y.tolist()) == (("ill", "well"), [1, 0, 1, 0])
    assert_array_equal(reading.dataset.table.dense, [[1, 0], [5, 1], [10, 1], [np.nan, 0]])
    one = written(tmp_path, kind, SURVEY[2:3], variable_value_labels=CODES)
    assert read_new(reading, one)[1].dense.tolist() == [[10, 1]]


def test_sas_transport_files(read, tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    dataset = read(written(tmp_path, "xport", frame)).dataset
    assert_array_equal(dataset.table.dense, [[1.234, 2], [np.nan, 4]])


@pytest.mark.parametrize(
    ("part", "message"),
    [("content.xml", "an .ods workbook"), ("xl/workbook.bin", "an .xlsb"), ("a.csv", "Unpack it")],
)
def test_an_archive_that_cannot_be_measured_is_refused_by_name(read, part, message):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(part, "")
    with pytest.raises(AutoMLError, match=message):
        read(data.getvalue())


HOURS = np.array([5, 29, 53]) * 3600.0
DAYS = np.array([-1, 0, 19_000])  # since 1970


@pytest.mark.parametrize(
    ("kind", "display", "stored", "right"),
    [
        ("sav", "TIME8", HOURS, HOURS / 86_400),
        ("sav", "DTIME11", HOURS, HOURS / 86_400),
        ("sav", "MOYR8", (DAYS + 141_428) * 86_400, DAYS),
        ("por", "ADATE10", (DAYS + 141_428) * 86_400, DAYS),
        ("xport", "TIME8.", HOURS, HOURS / 86_400),
        ("xport", "DTDATE9.", (DAYS + 3653.5) * 86_400, DAYS + 0.5),
        ("xport", "YYMMDDN8.", DAYS + 3653, DAYS),
        ("xport", "DOLLAR8.", DAYS, DAYS),
        ("dta", "%tdDD/NN/CCYY", DAYS + 3653, DAYS),
        ("dta", "%tcCCYY.NN.DD_HH:MM", (DAYS + 3653.25) * 86_400_000, DAYS + 0.25),
        ("dta", "%tcHH:MM", HOURS * 1000, HOURS / 86_400),
        ("dta", "%tm", [119, 120, 121], [-31, 0, 31]),
        ("dta", "%tq", [39, 40, 41], [-92, 0, 90]),
    ],
)
def test_dates_and_durations_follow_their_format(read, tmp_path, kind, display, stored, right):
    frame = pd.DataFrame({"T": [*stored, np.nan], "Y": [0, 1, 0, 1]}, dtype=float)
    reading = read(written(tmp_path, kind, frame, variable_format={"T": display}))
    np.testing.assert_allclose(reading.dataset.table.dense[:, 0], [*right, np.nan])


@pytest.mark.parametrize("write", ["to_parquet", "to_stata"])
def test_float32_is_the_number_that_was_typed(read, read_new, write):
    frame = pd.DataFrame({"x": [0.1, 99.9], "dose": [0.3, 99.8], "y": [0, 1]}, dtype="float32")
    getattr(frame.rename_axis("i"), write)(data := io.BytesIO())
    reading = read(data.getvalue(), missing=("99.9",), categorical=("dose",), drop=("i",))
    assert_array_equal(reading.dataset.table.dense, [[0.1, 0], [np.nan, 1]])
    assert read_new(reading, "x,dose\n1,99.8")[1].dense.tolist() == [[1, 1]]


def test_parquets_old_timestamps_reach_the_year_9999(read):
    frame = pd.DataFrame({"d": np.array(["9999-12-31", "1970-01-02"], "M8[us]"), "y": [0, 1]})
    data = frame.to_parquet(use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(data).dataset.table.dense.tolist() == [[2_932_896], [1]]


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_with_two_tables_asks_for_one(read, tmp_path, version):
    first, second = (
        written(tmp_path, "xport", SURVEY[:rows], table_name=name, file_format_version=version)
        for name, rows in (("DM", 4), ("AE", 2))
    )
    data = first + second[240:]
    with pytest.raises(AutoMLError, match=r"'DM', 'AE'.*sheet"):
        read(data)
    assert [len(read(data, sheet=name).dataset) for name in ("dm", "AE")] == [4, 2]


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_labelled_code_among_amounts_is_no_amount(read, read_new, tmp_path, kind):
    def labelled(label, frame=SURVEY):
        return written(tmp_path, kind, frame, variable_value_labels={"mood": {1: "low", 99: label}})

    reading = read(labelled("Refused"))
    assert_array_equal(reading.dataset.table.dense[:, 0], [1, 5, 10, np.nan])
    assert "99 ('Refused')" in kept(reading)[0].message
    assert np.isnan(read_new(reading, labelled("Refused", SURVEY[2:]))[1].dense[1, 0])
    assert np.isnan(read_new(reading, "mood,sex\n99,1")[1].dense[0, 0])
    with pytest.raises(AutoMLError, match=r"Row 4, column 'mood': 99 \('weiß nicht'\)"):
        read(labelled("weiß nicht"))
    assert read(labelled("weiß nicht"), numeric=("mood",)).dataset.table.dense[3, 0] == 99


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setattr("automl_core.io.formats.statistical.find_spec", lambda name: None)
    with pytest.raises(AutoMLError, match="'stats' extra"):
        read(b"$FL2")


def test_what_scikit_learn_writes_as_svmlight_is_read_back(read):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 8)) * (rng.random((30, 8)) < 0.5), rng.normal(size=30)
    dump_svmlight_file(X, y, data := io.BytesIO(), query_id=np.arange(30) // 3, comment="made up")
    dataset = read(data.getvalue(), None).dataset
    np.testing.assert_allclose(np.c_[dataset.table.dense, dataset.y], np.c_[X, y])
    assert_array_equal(dataset.info.groups, np.arange(30) // 3)


def test_a_sheet_takes_the_options_of_layout(read):
    rows = [["A note", "and", "more"]] * 70 + [["x", 1, 2], ["skip", "this", "row"], ["y", 1, 0]]
    data = workbook(about=[["Notes"]] * 80, data=rows)
    dataset = read(data, header_line=71, data_line=73, transpose=True).dataset
    assert (dataset.table.dense.tolist(), dataset.y.tolist()) == ([[1], [2]], [1, 0])

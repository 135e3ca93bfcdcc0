import io
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from automl_core.data.reading import limits
from automl_core.errors import AutoMLError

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
    with pytest.raises(AutoMLError, match=r"'old', 'new'.*--sheet"):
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
    assert "has 2, the first at A3" in reading.notes[0]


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


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,2\n", "Line 7 has 2 values"),
        (ARFF + "{5 1}\n", "Line 7 is not a sparse row"),
        (ARFF + "{0 one}\n", "Line 7, column 'the dose'"),
        ("1 1:1\n0 1:2\n\n1 1:x\n0 1:1\n", "Line 4 is not svmlight"),
        ("1 1:1\n0 8:inf\n", "Line 2, column 'f8' holds infinity"),
        ("1 1:1\n0 999999999:1\n", "limit of 2,000,000 columns"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"PAR1\x15 cut short", "Parquet file is damaged"),
    ],
)
def test_a_faulty_file_gets_a_message(read, content, message):
    with pytest.raises(AutoMLError, match=message):
        read(content, None)

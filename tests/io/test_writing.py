"""Files and spreadsheets, with cells and targets that no command readily makes."""

import os
import sys

import openpyxl
import pytest

from automl_core import AutoMLError
from automl_core.io.spreadsheet import to_xlsx
from automl_core.io.writing import write_files


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX files")
def test_a_link_a_private_file_and_a_pipe_stay_what_they_are(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_files({link: b"linked", pipe: b"piped"})
        assert reader.read() == b"piped"
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"linked", 0o600)
    assert link.is_symlink()


def test_text_in_a_workbook_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "https://a.test", "1e5", " 02134", "<r><t>a</t></r>", "<r>&</r>"]
    (tmp_path / "a.xlsx").write_bytes(to_xlsx(texts, [texts]))
    for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active:
        assert [(c.value, c.data_type, c.hyperlink) for c in row] == [(t, "s", None) for t in texts]


def test_a_workbook_is_refused_rather_than_cut_short():
    for row in (["x" * 32_768], [0] * 16_385):
        with pytest.raises(AutoMLError, match="holds at most"):
            to_xlsx(["a"], [row])


def test_files_that_belong_together_are_replaced_together(tmp_path):
    (tmp_path / "first").write_text("earlier")
    with pytest.raises(FileNotFoundError, match="second"):
        write_files({tmp_path / "first": b"new", tmp_path / "absent/second": b"new"})
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]

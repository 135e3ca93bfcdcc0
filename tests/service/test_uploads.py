"""Nothing stays on the server for longer than it is needed, and nothing else is removed."""

import io
import os
import time
from pathlib import Path

import pytest

from automl_core.service.uploads import Upload, Uploads
from automl_core.store.database import open_database
from cli import tables
from service.servers import BRIEF, QUICK


def upload():
    return Upload("data.csv", io.BytesIO(Path("data.csv").read_bytes()))


def files():
    return sorted(path for path in Path("uploads").resolve().rglob("*") if path.is_file())


@pytest.fixture
def uploads(automl):
    tables.write_table()
    return Uploads(Path("uploads"))


@pytest.fixture
def search(automl):
    return lambda table: automl("search", table, *tables.LINEAR[2:], "--outer", "none")


def test_the_command_deletes_an_upload_with_its_last_run_and_never_a_users_file(
    automl, uploads, search
):
    with uploads.for_run(upload()) as table:
        for each in (table, table, "data.csv"):
            search(each)
    assert automl("delete", 1).stderr == "Deleted run 1.\n"
    assert table.exists()
    assert automl("delete", 2).stderr == "Deleted run 2 and its uploaded table.\n"
    assert files() == []
    automl("delete", 3)
    assert Path("data.csv").exists()


def test_a_start_clears_what_a_killed_server_left(uploads, search):
    # Each block is entered and never left, as if the server were killed inside it.
    blocks = [*(uploads.for_run(upload()) for _ in range(2)), uploads.for_request(upload())]
    recorded, orphan, sent = (block.__enter__() for block in blocks)
    search(recorded)
    shown, draft = uploads.rows.add(upload()), uploads.drafts.add(upload())
    with uploads.for_run(upload()) as of_another_database:
        assert {orphan, sent, shown} <= set(files())

    with open_database("automl.db").reading() as connection:
        uploads.clear_leftovers(connection)
    assert files() == sorted([draft, recorded, of_another_database])


@pytest.mark.parametrize(("kind", "hours"), [("drafts", 24), ("rows", 1)])
def test_an_upload_expires_when_it_lies_unused(uploads, kind, hours):
    shelf = getattr(uploads, kind)
    old, used = shelf.add(upload()), shelf.add(upload())
    for table, minutes in ((old, 60 * hours + 1), (used, 60 * hours - 1)):
        os.utime(table, (time.time() - 60 * minutes,) * 2)
    uploads.expire()
    assert files() == [used]
    assert (shelf.find(old.parent.name), shelf.find(used.parent.name)) == (None, used)
    assert used.stat().st_mtime > time.time() - 1800


def test_old_drafts_give_way_to_new_ones(uploads):
    drafts = [uploads.drafts.add(upload()) for _ in range(41)]
    assert files() == sorted(drafts[1:])


def test_rows_sent_to_the_api_are_not_kept(server, run, table):
    assert server.send_table(f"/api/runs/{run}/predictions", table).status_code == 200
    assert server.send_table(f"/api/runs/{run}/predictions", table, carry="z").status_code == 422
    assert list(server.folder.glob("automl-uploads/scratch/*")) == []


def test_deleting_a_run_removes_every_copy_of_its_table_and_no_other(server, table, tmp_path):
    tables.write_table(private := tmp_path / "private.csv", seed=5)
    draft, twin, other = server.draft(private), server.draft(private), server.draft(table)
    page = server.post(draft, data=QUICK | BRIEF).headers["Location"]
    run = server.finish(page.rpartition("/")[2])["run"]
    again = server.post(f"{page}/again").headers["Location"]
    rows = server.send_table(f"{page}/predictions", private).headers["Location"]
    assert len(list(server.folder.rglob("private.csv"))) == 5

    server.delete(f"/api/runs/{run}")
    assert list(server.folder.rglob("private.csv")) == []
    statuses = [server.get(address).status_code for address in (draft, twin, again, rows, other)]
    assert statuses == [404, 404, 404, 404, 200]

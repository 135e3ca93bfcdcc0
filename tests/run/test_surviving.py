"""Real processes, stopped by real signals and limits."""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from automl_core import AutoMLError
from automl_core.store.database import open_database
from automl_core.store.query import run_query
from automl_core.store.runs import list_runs
from cli.tables import SEARCH, write_table
from service.servers import ended
from workers import commands

PLUGIN = ("--plugin", Path(__file__).with_name("gated.py"))
GATED = (*SEARCH, *PLUGIN, "--model", "gated", "--strategy", "all", "--outer", "1x5")
GATED += ("--test", "test.csv")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals or limits")

UNBROKEN = {}  # by the table's bytes


@pytest.fixture
def start(automl):
    """Starts a command, whose messages go to the file "said"."""
    write_table()
    write_table("test.csv", seed=1)
    started = []

    def start(*arguments, limit=None):
        started.append(commands.start("automl_core.cli", *arguments, log="said", file_limit=limit))
        return started[-1]

    yield start
    for process in started:
        process.kill()  # its workers follow it
        process.join()


def ending(process, family=()):
    """The exit code and the messages, once it and its workers have ended."""
    process.join()
    wait_for(lambda: all(map(ended, family)))
    said = Path("said").read_text()
    assert "Traceback" not in said, said
    return process.exitcode, said


def workers_of(process):
    return [worker.pid for worker in psutil.Process(process.pid).children()]


def wait_for(condition, process=None):
    deadline = time.monotonic() + 300  # only so that a hang ends
    while not condition():
        assert process is None or process.is_alive(), Path("said").read_text()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def first_run(db="automl.db"):
    with open_database(db).reading() as connection:
        return list_runs(connection)[-1]


def start_gated(start, db="automl.db", jobs=1):
    """A search that has stored some folds and waits in another, with the waiting process's id."""
    Path("gate").touch()
    process = start(*GATED, "--db", db, "--jobs", jobs)
    wait_for(lambda: any(Path().glob("waiting-*")) and first_run(db).finished_searches, process)
    return process, int(next(Path().glob("waiting-*")).name.partition("-")[2])


def everything(automl, db):
    """All that run 1 gave, apart from its folder and its times."""

    def ask(command, *arguments):
        return json.loads(automl(command, 1, *arguments, "--db", db, "--json").stdout)

    automl("export", 1, "--with-rows", "--db", db)
    held_out, shown = Path("run-1/held_out.csv").read_text(), ask("show")
    shutil.rmtree("run-1")
    evaluations = [each | {"evaluated_at": 0, "data": 0} for each in shown["evaluations"]]
    return (
        shown | {"started_at": 0, "finished_at": 0, "data": 0, "evaluations": evaluations},
        [trial | {"seconds": 0} for trial in ask("trials")],
        held_out,
        ask("predict", "test.csv", *PLUGIN),
    )


def unbroken(automl):
    if (table := Path("data.csv").read_bytes()) not in UNBROKEN:
        automl(*GATED, "--db", "unbroken.db")
        UNBROKEN[table] = everything(automl, "unbroken.db")
    return UNBROKEN[table]


def assert_resumes_exactly(automl, db="automl.db"):
    Path("gate").unlink(missing_ok=True)
    wait_for(lambda: first_run(db).status == "unfinished")  # a server notices a moment later
    shown = json.loads(automl("show", 1, "--db", db, "--json").stdout)
    assert (shown["estimates"], shown["verdict"], shown["model"]) == ({}, None, None)
    assert 0 < shown["searches"]["finished"] < shown["searches"]["planned"]
    assert "automl resume 1" in automl("predict", 1, "data.csv", "--db", db, status=1).stderr

    automl("resume", 1, *PLUGIN, "--db", db, "--jobs", 1)
    assert everything(automl, db) == unbroken(automl)
    assert list(Path().glob("automl.db?*")) == []


def test_a_killed_run_resumes_but_only_when_dead_and_on_the_same_data(automl, start, location):
    db = ("--db", location)
    process, _ = start_gated(start, location, jobs=2)  # the workers must not keep it alive
    assert "running" in automl("runs", *db).stdout
    for command in ("resume", "delete"):
        assert "still running" in automl(command, 1, *db, status=1).stderr
    workers = workers_of(process)
    process.kill()
    assert "Error" not in ending(process, workers)[1]
    wait_for(lambda: first_run(location).status == "unfinished")

    assert "gated" in automl("resume", 1, *db, status=1).stderr  # a stored path is never run
    Path("gated.py").write_text(PLUGIN[1].read_text() + "# edited\n")
    assert "has changed" in automl("resume", 1, "--plugin", "gated.py", *db, status=1).stderr
    for file in (Path("data.csv"), Path("test.csv")):
        original = file.read_bytes()
        write_table(file, seed=2)
        assert "has changed" in automl("resume", 1, *PLUGIN, *db, status=1).stderr
        file.write_bytes(original)
    assert_resumes_exactly(automl, location)


@posix_only
def test_ctrl_c(automl, start):
    process, _ = start_gated(start, jobs=2)
    workers = workers_of(process)
    os.killpg(process.pid, signal.SIGINT)
    code, said = ending(process, workers)
    assert code == 130
    assert f"`automl resume 1 --plugin {PLUGIN[1]} --db automl.db`" in said
    assert_resumes_exactly(automl)


def test_a_dead_worker(automl, start):
    process, worker = start_gated(start, jobs=2)
    assert worker != process.pid
    workers = workers_of(process)
    os.kill(worker, 9)
    code, said = ending(process, workers)
    assert code == 1
    assert "worker process died" in said
    assert_resumes_exactly(automl)


@posix_only
def test_a_full_disk(automl, start):
    write_table(rows=1500)  # so that each search needs more pages
    open_database("empty.db", create=True)
    unbroken(automl)
    halfway = sum(Path(name).stat().st_size for name in ("empty.db", "unbroken.db")) // 2
    code, said = ending(start(*GATED, limit=halfway))
    assert code == 1
    assert "disk" in said
    assert_resumes_exactly(automl)


def test_four_searches_start_at_once_on_a_new_database_while_it_is_read(start, location):
    searches = [start(*GATED, "--outer", "1x2", "--db", location) for _ in range(4)]
    database, counts = None, []
    while any(search.is_alive() for search in searches):
        if database:
            counts += run_query(database, "SELECT count(*) FROM trial_results").rows
        else:
            with suppress(AutoMLError):  # it does not exist yet
                database = open_database(location)
        time.sleep(0.05)
    assert [search.exitcode for search in searches] == [0] * 4, Path("said").read_text()
    assert counts
    assert counts == sorted(counts)
    sql = """SELECT count(*), (SELECT count(*) FROM run_results r WHERE r.run_id = t.run_id)
             FROM trial_results t GROUP BY run_id"""
    rows = run_query(database, sql).rows
    assert rows == [rows[0]] * 4
    assert all(rows[0])
    assert list(Path().glob("automl.db?*")) == []

"""Real processes, stopped by real signals and limits."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from automl_core.core.problems import AutoMLError
from automl_core.store.database import open_database
from automl_core.store.query import run_query
from automl_core.store.runs import list_runs
from cli.tables import SEARCH, write_table

PLUGIN = ("--plugin", Path(__file__).with_name("gated.py"))
GATED = (*SEARCH, *PLUGIN, "--model", "gated", "--strategy", "all", "--outer", "1x8")
GATED += ("--test", "test.csv")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals or limits")


@pytest.fixture
def start(automl):
    """Starts a command in a process group of its own, as a shell does."""
    write_table()
    write_table("test.csv", seed=1)
    started = []

    def start(*arguments, limit=None, program=("-m", "automl_core.cli")):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell ignores it
            if limit:
                import resource

                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=None if sys.platform == "win32" else prepare,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()  # its workers follow it
        process.wait()
        process.stderr.close()


def wait_for(condition, process=None):
    deadline = time.monotonic() + 300  # only so that a hang ends
    while not condition():
        assert process is None or process.poll() is None, process.stderr.read()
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


def everything(automl, run, db):
    """All that a run gave, apart from its number and its times."""

    def ask(*arguments):
        return json.loads(automl(*arguments, "--db", db, "--json").stdout)

    automl("export", run, "--db", db)
    shown = ask("show", run)
    evaluations = [own | {"evaluated_at": 0} for own in shown["evaluations"]]
    return (
        shown | {"started_at": 0, "finished_at": 0, "evaluations": evaluations},
        [trial | {"seconds": 0} for trial in ask("trials", run)],
        Path(f"run-{run}/held_out.csv").read_text(),
        ask("predict", run, "test.csv", *PLUGIN),
    )


def assert_resumes_exactly(automl, db="automl.db"):
    Path("gate").unlink(missing_ok=True)
    wait_for(lambda: first_run(db).status == "unfinished")  # a server problems a moment later
    shown = json.loads(automl("show", 1, "--db", db, "--json").stdout)
    assert (shown["estimates"], shown["verdict"], shown["model"]) == ({}, None, None)
    assert 0 < shown["searches"]["finished"] < shown["searches"]["planned"]
    assert "automl resume 1" in automl("predict", 1, "data.csv", "--db", db, status=1).stderr

    automl("resume", 1, *PLUGIN, "--db", db, "--jobs", 1)
    resumed = everything(automl, 1, db)
    shutil.rmtree("run-1")
    automl(*GATED, "--db", "unbroken.db")
    assert resumed == everything(automl, 1, "unbroken.db")
    assert list(Path().glob("automl.db?*")) == []


def test_a_killed_run_resumes_but_only_when_dead_and_on_the_same_data(automl, start, location):
    db = ("--db", location)
    process, _ = start_gated(start, location, jobs=2)  # the workers must not keep it alive
    assert "running" in automl("runs", *db).stdout
    for command in ("resume", "delete"):
        assert "still running" in automl(command, 1, *db, status=1).stderr
    process.kill()
    process.wait()
    assert process.stderr.read().count("\n") == 1  # the note on the task; it ends with the workers
    wait_for(lambda: first_run(location).status == "unfinished")

    assert "gated" in automl("resume", 1, *db, status=1).stderr  # a stored path is never run
    Path("gated.py").write_text(PLUGIN[1].read_text() + "# edited\n")
    assert "gated was" in automl("resume", 1, "--plugin", "gated.py", *db, status=1).stderr
    for file in (Path("data.csv"), Path("test.csv")):
        original = file.read_bytes()
        write_table(file, seed=2)
        assert "has changed" in automl("resume", 1, *PLUGIN, *db, status=1).stderr
        file.write_bytes(original)
    assert_resumes_exactly(automl, location)


@posix_only
def test_ctrl_c(automl, start):
    process, _ = start_gated(start, jobs=2)
    os.killpg(process.pid, signal.SIGINT)
    said = process.stderr.read()  # ends when the workers too have closed it
    assert process.wait() == 130
    assert f"`automl resume 1 --plugin {PLUGIN[1]} --db automl.db`" in said
    assert "Traceback" not in said, said
    assert_resumes_exactly(automl)


def test_a_dead_worker(automl, start):
    process, worker = start_gated(start, jobs=2)
    assert worker != process.pid
    os.kill(worker, 9)
    said = process.stderr.read()
    assert process.wait() == 1
    assert "worker process died" in said
    assert "Traceback" not in said, said
    assert_resumes_exactly(automl)


@posix_only
def test_a_full_disk(automl, start):
    write_table(rows=1500)  # so that each search needs more pages
    open_database("empty.db", create=True)
    automl(*GATED, "--db", "whole.db")
    halfway = sum(Path(name).stat().st_size for name in ("empty.db", "whole.db")) // 2
    process = start(*GATED, limit=halfway)
    said = process.stderr.read()
    assert process.wait() == 1
    assert "disk" in said
    assert "Traceback" not in said, said
    assert_resumes_exactly(automl)


# On Linux they are forked after the slow imports, so that they do meet at the empty database.
FOUR_AT_ONCE = """
import multiprocessing, sys
import automl_core.run, automl_core.store.migrate, automl_plugins
context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
search = "from automl_core.cli import main; main()"
searches = [context.Process(target=exec, args=(search, {})) for _ in range(4)]
for search in searches:
    search.start()
for search in searches:
    search.join()
sys.exit(any(search.exitcode for search in searches))
"""


def test_four_searches_start_at_once_on_a_new_database_while_it_is_read(start, location):
    process = start(*GATED, "--db", location, program=("-c", FOUR_AT_ONCE))
    database, counts = None, []
    while process.poll() is None:
        if database:
            counts += run_query(database, "SELECT count(*) FROM trial_results").rows
        else:
            with suppress(AutoMLError):  # it does not exist yet
                database = open_database(location)
        time.sleep(0.02)
    assert process.returncode == 0, process.stderr.read()
    assert counts
    assert counts == sorted(counts)
    sql = """SELECT count(*), (SELECT count(*) FROM run_results r WHERE r.run_id = t.run_id)
             FROM trial_results t GROUP BY run_id"""
    rows = run_query(database, sql).rows
    assert rows == [rows[0]] * 4
    assert all(rows[0])
    assert list(Path().glob("automl.db?*")) == []

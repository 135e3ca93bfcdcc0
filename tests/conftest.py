"""Fixtures that any test may use. In CI, a skipped test is a failed one."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, make_url
from threadpoolctl import threadpool_limits

from automl_core.store import migrate
from command import run_automl

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each child process compiles the source again
gc.set_threshold(50_000)  # with so many libraries loaded, each full collection is slow

# These drive browsers, kill servers or start a cluster, and take a fifth of the time.
SLOW = ["*/test_deployment.py", "*/test_surviving.py", "*/test_cluster.py"]
collect_ignore_glob = [] if os.environ.get("SLOW_TESTS") else SLOW


@cache
def _entry_points(path, **selection):
    return find_entry_points(**selection)


# Every search looks for plugins in the metadata of all installed packages. A test that installs
# one extends sys.path first.
find_entry_points = metadata.entry_points
metadata.entry_points = lambda **selection: _entry_points(tuple(sys.path), **selection)


def _forbid_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


def pytest_collection_finish():
    """What has been imported by now lasts, so no collection of garbage need look at it again."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on the tests' names, and an archive's bytes hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def _no_database_of_the_developer(monkeypatch):
    monkeypatch.delenv("AUTOML_DB", raising=False)


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """Parallel workers fill the cores already, and BLAS threads would spin against them."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="session")
def _migrated_once():
    """The migrations make the first new SQLite file. Later ones repeat the statements of that."""
    upgrade, statements = migrate.upgrade, []
    schema = "SELECT sql FROM sqlite_master WHERE sql NOT LIKE '%sqlite_sequence%' ORDER BY rowid"

    def replay(connection):
        run = connection.exec_driver_sql
        if connection.dialect.name != "sqlite" or run(schema).all():
            upgrade(connection)
        elif statements:
            for statement in statements:
                run(statement)
        else:
            upgrade(connection)
            statements.extend(run(schema).scalars())
            [[revision]] = run("SELECT * FROM alembic_version")
            statements.append(f"INSERT INTO alembic_version VALUES ('{revision}')")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrate, "upgrade", replay)
        yield


@pytest.fixture
def ctrl_c():
    """Lets SIGINT raise KeyboardInterrupt, which it does not in a shell's background."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(scope="session")
def postgres_server():
    """The URL in AUTOML_TEST_POSTGRES, or that of a throw-away server on a unix socket."""
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    if given := os.environ.get("AUTOML_TEST_POSTGRES"):
        yield given
        return
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found or sys.platform != "linux":
        pytest.skip("no PostgreSQL: install the postgresql package, or set AUTOML_TEST_POSTGRES")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root

    # Not tmp_path: another user cannot enter it, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="automl-pg-") as folder:

        def run(program, *arguments):
            command = [found[-1].with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-c listen_addresses='' -c unix_socket_directories={folder} -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture
def postgres_url(postgres_server):
    """The URL of a new, empty PostgreSQL database."""
    url = make_url(postgres_server)
    name = f"automl_test_{uuid.uuid4().hex}"
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT", poolclass=NullPool
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """A value for --db, with nothing in it yet: once for each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "automl.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def automl(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. It must exit with `status`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return run_automl

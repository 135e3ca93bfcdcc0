import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path, PureWindowsPath

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine, inspect, make_url

import automl_migrations
from automl_core import AutoMLError
from automl_core.store import migrate
from automl_core.store.database import open_database, sqlite_uri
from automl_core.store.liveness import claim, is_alive
from automl_core.store.query import run_query
from automl_core.store.schema import REVISION, metadata
from store import samples

COUNT = "SELECT count(*) FROM trial_results"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / ("é 100% #1.db" if sys.platform == "win32" else "é? 100% #1.db")
    samples.store_run(open_database(path, create=True))
    return path


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_the_migrations_and_the_schema_agree(location):
    with open_database(location, create=True).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert ScriptDirectory.from_config(migrate.alembic_config()).get_current_head() == REVISION


@pytest.mark.parametrize("kind", ["newer release", "another program", "not a database"])
def test_what_is_not_ours_is_refused_untouched(path, kind):
    if kind == "newer release":
        execute(path, "UPDATE alembic_version SET version_num = 'automl_9999'")
    elif kind == "another program":
        path.unlink()
        execute(path, "CREATE TABLE alembic_version (version_num); CREATE TABLE trials (id)")
    else:
        path.write_text("age,diagnosis\n" * 20)
    before = contents(path.parent)
    with pytest.raises(AutoMLError, match=kind):
        open_database(path, create=True)
    assert contents(path.parent) == before


def test_another_programs_postgresql_database_is_refused(postgres_url):
    engine = create_engine(make_url(postgres_url).set(drivername="postgresql+psycopg"))
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE invoices (id int)")
    with pytest.raises(AutoMLError, match="another program"):
        open_database(postgres_url, create=True)
    assert inspect(engine).get_table_names() == ["invoices"]
    engine.dispose()


def administer(url, *statements):
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        poolclass=NullPool,
    )
    with engine.connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def test_the_views_of_an_extension_are_not_another_programs(postgres_url):
    administer(postgres_url, "CREATE EXTENSION pg_stat_statements")
    samples.store_run(open_database(postgres_url, create=True))
    assert run_query(open_database(postgres_url), COUNT).rows == [(12,)]


def test_a_database_without_an_encoding_holds_any_text(postgres_server, postgres_url):
    name = make_url(postgres_url).database
    administer(
        postgres_server,
        f"DROP DATABASE {name}",
        f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0",
    )
    database = open_database(postgres_url, create=True)
    samples.store_run(database)
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE runs SET target = 'größe 大'")
    assert run_query(database, "SELECT target FROM runs").rows == [("größe 大",)]


def test_a_run_stays_alive_on_a_server_that_drops_idle_sessions(postgres_url):
    database = open_database(postgres_url, create=True)
    name = make_url(postgres_url).database
    administer(postgres_url, f"ALTER DATABASE {name} SET idle_session_timeout = '1s'")
    with ExitStack() as held:
        with database.writing() as connection:
            held.enter_context(claim(connection, 1))
        time.sleep(1.5)
        with database.reading() as connection:
            assert is_alive(connection, 1)


def test_a_windows_path_has_no_host_in_its_uri():
    share, drive = PureWindowsPath(r"\\lab\share\a b.db"), PureWindowsPath(r"C:\runs\#1.db")
    assert sqlite_uri(share, "rw") == "file:////lab/share/a%20b.db?mode=rw"
    assert sqlite_uri(drive, "ro") == "file:///C:/runs/%231.db?mode=ro"


def test_reading_creates_no_file(tmp_path):
    with pytest.raises(AutoMLError, match="no database of runs"):
        open_database(tmp_path / "automl.db")
    assert contents(tmp_path) == {}


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(body):
        scripts = tmp_path / "scripts"
        shutil.copytree(Path(automl_migrations.__file__).parent, scripts)
        (scripts / "versions" / "next.py").write_text(
            f"from alembic import op\nrevision, down_revision = 'next', {REVISION!r}\n"
            f"def upgrade():\n    {body}\n"
        )
        monkeypatch.setattr(migrate, "SCRIPTS", str(scripts))
        monkeypatch.setattr("automl_core.store.database.REVISION", "next")

    return add


def test_a_failed_migration_changes_nothing(location, tmp_path, add_migration):
    database = open_database(location, create=True)
    samples.store_run(database)
    add_migration("op.execute('DROP VIEW trial_results'); op.execute('DROP TABLE absent')")
    before = contents(tmp_path)
    with pytest.raises(AutoMLError, match="absent"):
        open_database(location)
    assert contents(tmp_path) == before
    assert run_query(database, COUNT).rows == [(12,)]


def test_a_migration_that_rebuilds_a_table_keeps_its_children(path, add_migration):
    add_migration(
        "import sqlalchemy\n"
        "    for view in sqlalchemy.inspect(op.get_bind()).get_view_names():\n"
        "        op.execute(f'DROP VIEW {view}')\n"
        "    with op.batch_alter_table('searches', recreate='always') as table:\n"
        "        table.drop_column('seconds')"
    )
    database = open_database(path)
    assert run_query(database, "SELECT * FROM alembic_version").rows == [("next",)]
    assert run_query(database, "SELECT count(*) FROM trials").rows == [(12,)]


def test_a_writer_killed_in_a_transaction_leaves_nothing(path):
    killed = f"""
import os
from automl_core.store.database import open_database
with open_database({str(path)!r}).writing() as connection:
    connection.exec_driver_sql("PRAGMA cache_size = 1")
    connection.exec_driver_sql("UPDATE trials SET failure = hex(randomblob(50000))")
    os.kill(os.getpid(), 9)
"""

    def dump(path):
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())

    before, rows = contents(path.parent), dump(path)
    assert subprocess.run([sys.executable, "-c", killed]).returncode in (-9, 9)
    assert path.read_bytes() != before[path.name]
    assert run_query(open_database(path), "SELECT count(failure) FROM trials").rows == [(3,)]
    assert contents(path.parent).keys() == before.keys()  # the journal has gone
    assert dump(path) == rows


def test_a_read_only_database_can_be_queried(path):
    reader = f"""
import os
from automl_core.store.database import open_database
from automl_core.store.query import run_query
from automl_core.store.runs import delete_run
database = open_database({str(path)!r})
print(run_query(database, {COUNT!r}).rows)
with database.writing() as connection:
    connection.exec_driver_sql("DELETE FROM runs")
"""
    # Root ignores permissions, unless it gives up the capability to.
    root = sys.platform == "linux" and os.geteuid() == 0
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if root else []
    path.chmod(0o444)
    if not root:
        with suppress(PermissionError), path.open("r+b"):
            pytest.skip("a read-only file is writable here, as when root runs Wine")
    path.parent.chmod(0o555)
    done = subprocess.run(
        [*unprivileged, sys.executable, "-c", reader], capture_output=True, text=True
    )
    path.parent.chmod(0o755)
    assert done.stdout == "[(12,)]\n"
    assert "Make it and its folder writable" in done.stderr


def test_a_query_cannot_write(location, tmp_path):
    database = open_database(location, create=True)
    samples.store_run(database)
    before = contents(tmp_path)
    for sql in [
        "DELETE FROM trials",
        "DROP VIEW trial_results",
        "CREATE TEMP TABLE t AS SELECT 1",
        "SELECT 1; DELETE FROM trials",
        "COMMIT; DELETE FROM trials",
        "SELECT 1; COMMIT; DELETE FROM trials; COMMIT",
        "WITH gone AS (DELETE FROM trials RETURNING 1) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM trials",
        "SELECT * INTO copied FROM trials",
        "SELECT nextval('runs_id_seq')",
        "SELECT set_config('transaction_read_only', 'off', false)",
        "UPDATE sqlite_master SET sql = ''",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = WAL",
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/other.db'",
        f"COPY trials TO '{tmp_path}/other.csv'",
    ]:
        with pytest.raises(AutoMLError, match="can only read"):
            run_query(database, sql)
    assert run_query(database, f"{COUNT};").rows == [(12,)]
    assert contents(tmp_path) == before


def test_a_query_can_look_inside_json_and_at_the_schema(path):
    database = open_database(path)
    sql = "SELECT value FROM searches, json_each(features) WHERE outer_fold = 1"
    assert run_query(database, sql).rows == [("x",), ("only1",)]
    assert run_query(database, "PRAGMA table_info(run_results)").rows[0][1] == "run_id"


def test_a_query_gives_the_same_types_from_either_database(location):
    database = open_database(location, create=True)
    samples.store_run(database)
    sql = "SELECT avg(trial), count(*), min(model), (SELECT classes FROM runs) FROM trial_results"
    assert [*map(type, run_query(database, sql).rows[0])] == [float, int, str, str]


def test_a_password_is_in_no_name_or_message(postgres_url):
    url = make_url(postgres_url)
    secret = url.password or "hunter2"
    for given in (url.set(password=secret), url.update_query_dict({"password": secret})):
        assert secret not in open_database(given.render_as_string(False), create=True).name
        with pytest.raises(AutoMLError, match="absent") as refusal:
            open_database(given.set(database="absent").render_as_string(False))
        assert secret not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@x:port/db",
        "postgresql://me:a@hunter2@/db",
        "x://me:hunter2@/",
        "postgresql:/me:hunter2@/db",
        "dbname=db password=hunter2",
    ],
)
def test_a_bad_url_is_refused_without_repeating_it(url):
    with pytest.raises(AutoMLError, match="postgresql://") as refusal:
        open_database(url)
    assert "hunter2" not in str(refusal.value)

"""Reading one run must not slow down as the database grows.

    python benchmarks/store_scale.py [--trials 1000000]

Copies one real run until one database holds a thousand trials and another that many. Then times
each command on both: whole, as a user waits for it, and again without Python's start and imports,
which would hide a slow query.
"""

import argparse
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from click.testing import CliRunner

from automl_core.cli import main as automl
from automl_core.store.schema import metadata

PATIENTS = Path(__file__).parents[1] / "examples" / "patients.csv"
SEARCH = ["--target=diagnosis", "--model=l2_logistic", "--scorer=f_test", "--outer=1x10"]
COMMANDS = (["runs"], ["show", "last"], ["trials", "last"])


def run_whole(words: list[str]) -> None:
    command = [sys.executable, "-m", "automl_core.cli", *words]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def run_imported(words: list[str]) -> None:
    result = CliRunner().invoke(automl, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def count(path: Path, table: str) -> int:
    with closing(sqlite3.connect(path)) as connection:
        return int(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def multiply(path: Path, copies: int) -> None:
    """Adds copies of the only run, with its rows in every table."""
    searches = count(path, "searches")
    with closing(sqlite3.connect(path)) as connection, connection:
        for table in metadata.sorted_tables:
            own = {"runs": "id + :n", "searches": f"id + :n * {searches}"}.get(table.name, "NULL")
            keys = {"id": own, "run_id": "run_id + :n", "search_id": f"search_id + :n * {searches}"}
            values = ", ".join(keys.get(column.name, f'"{column.name}"') for column in table.c)
            connection.execute(f"CREATE TEMP TABLE one AS SELECT * FROM {table.name}")
            connection.executemany(
                f"INSERT INTO {table.name} SELECT {values} FROM one",
                ({"n": n} for n in range(1, copies + 1)),
            )
            connection.execute("DROP TABLE one")


def best_seconds(
    run: Callable[[list[str]], None], words: list[str], paths: list[Path]
) -> list[float]:
    """The best of three on each database, taken in turn so that both meet the same load."""

    def once(path: Path) -> float:
        start = time.perf_counter()
        run([*words, f"--db={path}"])
        return time.perf_counter() - start

    rounds = [[once(path) for path in paths] for _ in range(3)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000_000)
    wanted = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as folder:
        small, large = paths = [Path(folder, "small.db"), Path(folder, "large.db")]
        run_imported(["search", str(PATIENTS), *SEARCH, "--trials=90", "--jobs=1", f"--db={small}"])
        shutil.copyfile(small, large)
        for path, trials in ((small, 1000), (large, wanted)):
            multiply(path, round(trials / count(path, "trials")) - 1)
            size = path.stat().st_size / 1e6
            print(
                f"{count(path, 'trials'):,} trials in {count(path, 'runs'):,} runs, {size:.1f} MB"
            )
        for label, run in (("whole", run_whole), ("imported", run_imported)):
            for words in COMMANDS:
                few, many = best_seconds(run, words, paths)
                times = f"{few * 1e3:6.1f} ms {many * 1e3:6.1f} ms {many / few:5.2f}x"
                print(f"{label:9}{words[0]:7}{times}")


if __name__ == "__main__":
    main()

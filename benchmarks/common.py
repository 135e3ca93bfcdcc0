"""What the benchmarks share: tables from a folder, simulated tables, and clocks."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse as sp
from sklearn.preprocessing import normalize

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"
PATIENTS = ROOT / "examples" / "patients.csv"
AUTOML = Path(sys.executable).with_name("automl")


@dataclass(frozen=True)
class Entry:
    """A row of a folder's manifest.csv."""

    path: Path
    target: str
    regression: bool
    group: str
    text: str

    @property
    def name(self) -> str:
        return self.path.name.partition(".")[0]

    def load(self) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
        """Features, target and groups, with the rows in file order."""
        frame = pd.read_csv(self.path, keep_default_na=False, na_values=[""])
        groups = frame.pop(self.group) if self.group else None
        return frame.drop(columns=self.target), frame[self.target], groups


def entries(folder: Path, only: list[str] | None = None) -> Iterator[Entry]:
    with open(folder / "manifest.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            path, regression = folder / row["file"], row["task"] == "regression"
            entry = Entry(
                path, row["target"], regression, row.get("group", ""), row.get("text", "")
            )
            if not only or entry.name in only:
                yield entry


def checkout(revision: str) -> dict[str, str]:
    """The environment in which Python imports that git revision of the project."""
    folder = RESULTS / f"checkout-{revision}"
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    paths = (folder, folder / "plugins", folder / "alembic")
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}


def cpu_seconds(work: Callable[[], object]) -> tuple[float, object]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def shifted(rows: int, columns: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Normal noise in two even classes, whose first 20 columns differ by 0.9."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, columns)), rng.permutation(np.arange(rows) % 2)
    X[:, :20] += 0.9 * y[:, None]
    return X, y


def texts(rows: int, terms: int) -> tuple[sp.csr_matrix, np.ndarray]:
    """Rows of 50 draws from Zipf's law, scaled to length 1, with labels from a linear rule."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(10, terms + 10)
    drawn = rng.choice(terms, rows * 50, p=odds / odds.sum())
    X = sp.csr_matrix((np.ones(len(drawn)), (np.arange(len(drawn)) // 50, drawn)), (rows, terms))
    scores = X @ rng.normal(size=terms)
    return normalize(X), (scores > np.median(scores)).astype(int)


@dataclass(frozen=True)
class Usage:
    """What a command printed, and what it cost."""

    output: str
    messages: str
    wall: float
    cpu: float
    bytes: int  # the peak memory of its largest process


def measure(*command: object, env: dict[str, str] | None = None) -> Usage:
    """Runs a command in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        output, messages = Path(folder, "stdout"), Path(folder, "stderr")
        with output.open("w") as out, messages.open("w") as err:
            start = time.perf_counter()
            child = subprocess.Popen(
                list(map(str, command)), cwd=folder, env=env, stdout=out, stderr=err
            )
            _, status, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
        if status:
            raise RuntimeError(messages.read_text())
        cpu = used.ru_utime + used.ru_stime
        return Usage(output.read_text(), messages.read_text(), wall, cpu, used.ru_maxrss * 1024)

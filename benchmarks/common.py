"""What the benchmarks share: the tables of a data folder, and clocks."""

import csv
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS = Path(__file__).parents[1] / "examples" / "patients.csv"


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
            entry = Entry(path, row["target"], regression, row["group"], row["text"])
            if not only or entry.name in only:
                yield entry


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

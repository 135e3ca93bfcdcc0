"""Default runs on a tall table and on many classes.

    python benchmarks/large.py tall
    python benchmarks/large.py classes [--against REVISION]

The tall table has 200,000 rows and 50 columns that interact. Its loss is the Brier score on 50,000
more rows, beside that of scikit-learn's HistGradientBoostingClassifier with its defaults.
"""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier

from automl_core import AutoClassifier
from common import checkout, cpu_seconds, measure


def interacting(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 50))
    pairs = (X[:, 0:8:2] * X[:, 1:8:2]).sum(axis=1)
    steps = 2 * (X[:, 8] > 0) * (X[:, 9] > 0.5) + np.sin(2 * X[:, 10])
    return X, rng.random(rows) < expit(pairs + steps + X[:, 11:21].sum(axis=1) / 3)


def tall() -> None:
    (X, y), (X_new, y_new) = interacting(200_000, 0), interacting(50_000, 1)
    for model in AutoClassifier(), HistGradientBoostingClassifier(random_state=0):
        seconds, _ = cpu_seconds(lambda model=model: model.fit(X, y))
        brier = np.mean((model.predict_proba(X_new)[:, 1] - y_new) ** 2)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"{type(model).__name__}: Brier {brier:.4f}, {seconds:.0f} s, {peak:.0f} MB so far")


def classes(against: str | None) -> None:
    X, y = make_blobs(2000, 20, centers=100, cluster_std=5, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "classes.csv")
        pd.DataFrame(X).add_prefix("x").assign(y=[f"c{at}" for at in y]).to_csv(data, index=False)
        search = [sys.executable, "-m", "automl_core.cli", "search", data, "--target", "y"]
        for revision in filter(None, ["now", against]):
            db = Path(folder, f"{revision}.db")
            flags = ["--outer", "1x2", "--trials", 6, "--jobs", 1, "--db", db]
            used = measure(*search, *flags, env=None if revision == "now" else checkout(revision))
            print(f"{revision}: {used.cpu:.1f} s, a database of {db.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["tall", "classes"])
    parser.add_argument("--against")
    options = parser.parse_args()
    tall() if options.table == "tall" else classes(options.against)

"""CPU time and peak memory of default runs, as rows or columns grow tenfold.

    python benchmarks/scaling.py

Each run has its own process and one job. Memory includes the table and the interpreter.
"""

import sys
from pathlib import Path

from automl_core import AutoClassifier
from common import cpu_seconds, measure, shifted, texts

SERIES = [
    [("dense", 1000, 50), ("dense", 10_000, 50), ("dense", 100_000, 50)],
    [("dense", 100, 500), ("dense", 100, 5000), ("dense", 100, 50_000)],
    [("sparse", 10_000, 100_000)],
]


def fit(kind: str, rows: str, columns: str) -> None:
    size = int(rows), int(columns)
    X, y = texts(*size) if kind == "sparse" else shifted(*size, seed=0)
    model = AutoClassifier(models=["multinomial_nb", "bernoulli_nb"] if kind == "sparse" else None)
    print(cpu_seconds(lambda: model.fit(X, y))[0])


def main() -> None:
    for series in SERIES:
        before = None
        for kind, rows, columns in series:
            used = measure(sys.executable, Path(__file__).resolve(), kind, rows, columns)
            now = float(used.output), used.bytes / 1e6
            growth = (
                before and f"; {now[0] / before[0]:.1f}× and {now[1] / before[1]:.1f}× the last"
            )
            print(f"{rows:,}×{columns:,} {kind}: {now[0]:.0f} s, {now[1]:.0f} MB{growth or ''}")
            before = now


if __name__ == "__main__":
    fit(*sys.argv[1:]) if sys.argv[1:] else main()

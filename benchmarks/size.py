"""CPU time and peak memory of whole default runs, each in its own process with one job.

    python benchmarks/size.py CASE ... [--outer SCHEME] [--against REVISION]

A case is `patients`, which runs the command line, or a simulated table: `shifted:ROWS:COLUMNS`,
`interacting:ROWS:COLUMNS` or `texts:ROWS:TERMS`. Memory includes the table and the interpreter.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit

from common import PATIENTS, checkout, measure, shifted, texts


def interacting(rows: int, columns: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two classes that depend on products, steps and a curve of the first 21 columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    pairs = (X[:, 0:8:2] * X[:, 1:8:2]).sum(axis=1)
    steps = 2 * (X[:, 8] > 0) * (X[:, 9] > 0.5) + np.sin(2 * X[:, 10])
    return X, rng.random(rows) < expit(pairs + steps + X[:, 11:21].sum(axis=1) / 3)


def fit(case: str, outer: str) -> None:
    from automl_core import AutoClassifier

    kind, *size = case.split(":")
    make = {"shifted": shifted, "interacting": interacting}.get(kind)
    X, y = make(*map(int, size), 0) if make else texts(*map(int, size))
    model = AutoClassifier(outer=outer).fit(X, y)
    if model.estimates_:
        print(f"Brier score {model.estimates_['brier']['value']:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--outer", default="auto")
    parser.add_argument("--against")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.child:
        return fit(asked.cases[0], asked.outer)
    for case in asked.cases:
        command = [Path(__file__).resolve(), case, "--child"]
        if case == "patients":
            command = ["-m", "automl_core.cli", "search", PATIENTS, "--target", "diagnosis"]
            command += ["--jobs", 1]
        for revision in filter(None, ["now", asked.against]):
            env = None if revision == "now" else checkout(revision)
            used = measure(sys.executable, *command, "--outer", asked.outer, env=env)
            score = "" if case == "patients" else used.output.strip()
            print(f"{case}, {revision}: {used.cpu:.1f} s, {used.bytes / 1e6:.0f} MB. {score}")
    return None


if __name__ == "__main__":
    main()

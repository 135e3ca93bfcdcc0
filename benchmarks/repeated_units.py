"""How often pure noise with repeated units or copies gets a favourable verdict.

    python benchmarks/repeated_units.py [--tables 20]

Each table has 60 units. Its features and its target are unrelated, but a unit's rows resemble each
other. The runs take no option about the rows. With --quick they search only a kernel model, the
quickest to recognise a unit. The first five of each kind are run again with the rows called
independent, to show what the checks prevent.
"""

import argparse
import logging
from collections import Counter

import numpy as np
import pandas as pd

from automl_core import AutoClassifier, AutoMLError

UNITS = 60


def noise(rng, kind):
    """Rows in a random order, with 4 to 30 columns."""
    sizes = np.full(UNITS, 3) if kind == "copies" else rng.integers(2, 7, UNITS)
    units = rng.permutation(np.repeat(np.arange(UNITS), sizes))
    width = rng.integers(4, 31)
    # With a column to name them, units are found even where their rows differ a good deal.
    wobble = rng.uniform(0.02, 0.25 if kind == "no column" else 0.8) * (kind != "copies")
    values = rng.normal(size=(UNITS, width))[units] + wobble * rng.normal(size=(len(units), width))
    X = pd.DataFrame(values.round(3)).add_prefix("x")
    if kind == "patient_id":
        X["patient_id"] = units + 1001
    elif kind == "names":
        X["mouse"] = [f"m{unit}" for unit in units]
    elif kind == "numbers":
        X["cage"] = units + 1
    return X, rng.permutation(np.arange(UNITS) % 2)[units]


def verdict(X, y, **options):
    try:
        verdicts = AutoClassifier(**options).fit(X, y).verdicts_.values()
    except AutoMLError:
        return "stopped"
    return "favourable" if "beats_baseline" in verdicts else "not shown"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="of each kind")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    options = {
        "models": "l2_logistic_rbf",
        "strategies": "all",
        "trials": 2,
        "outer": "2x5",
        "n_jobs": 1,
    }
    options = options if arguments.quick else {}
    print(f"{'kind':12}{'tables':>8}{'favourable':>12}{'stopped':>9}{'of 5 unchecked':>16}")
    for number, kind in enumerate(("patient_id", "names", "numbers", "no column", "copies")):
        tables = [noise(np.random.default_rng([number, n]), kind) for n in range(arguments.tables)]
        found = Counter(verdict(X, y, **options) for X, y in tables)
        unchecked = [verdict(X, y, independent=True, **options) for X, y in tables[:5]]
        counts = f"{found.total():8}{found['favourable']:12}{found['stopped']:9}"
        print(f"{kind:12}{counts}{unchecked.count('favourable'):16}", flush=True)


if __name__ == "__main__":
    main()

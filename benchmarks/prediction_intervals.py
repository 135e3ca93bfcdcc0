"""Coverage and width of 90% intervals for one row, beside plain split conformal.

    python benchmarks/prediction_intervals.py FOLDER [--only TABLE ...] [--rows 300 450 600]

A default run gets a sample of each regression table, and the other rows are the truth. Split
conformal runs the same search on three quarters of the sample, and takes one margin from the rest.
"""

import argparse
import logging
import math
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core import AutoRegressor
from common import RESULTS, Entry, entries

LEVEL = 0.9


def intervals(entry: Entry, rows: int) -> pd.DataFrame:
    """For each row outside the sample: the truth, and each method's prediction and ends."""
    X, y, _ = entry.load()
    distinct = np.flatnonzero(~X.duplicated())
    train, test = np.split(np.random.default_rng(rows).permutation(distinct), [rows])
    ours = AutoRegressor().fit(X.iloc[train], y.iloc[train]).predict_interval(X.iloc[test], LEVEL)
    fit, rest = np.split(train, [rows * 3 // 4])
    model = AutoRegressor(outer=None).fit(X.iloc[fit], y.iloc[fit])
    errors = np.sort(np.abs(y.iloc[rest] - model.predict(X.iloc[rest])))
    margin, middle = errors[math.ceil((len(rest) + 1) * LEVEL) - 1], model.predict(X.iloc[test])
    split = ours.assign(prediction=middle, low=middle - margin, high=middle + margin)
    both = [own.assign(method=name) for name, own in (("ours", ours), ("split", split))]
    return pd.concat(both).assign(truth=np.tile(y.iloc[test], 2))


def summary(found: pd.DataFrame) -> dict[str, float]:
    covered = found["truth"].between(found["low"], found["high"])
    fifths = covered.groupby(pd.qcut(found["prediction"].rank(method="first"), 5, False)).mean()
    width = (found["high"] - found["low"]).mean()
    return {"covered": covered.mean(), "width": width} | {
        f"fifth {k + 1}": fifths[k] for k in range(5)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 450, 600])
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    RESULTS.mkdir(exist_ok=True)
    lines = []
    for entry in entries(options.folder, options.only):
        for rows in options.rows if entry.regression else ():
            if not (path := RESULTS / f"intervals-{entry.name}-{rows}.csv").exists():
                intervals(entry, rows).to_csv(path, index=False)
            for method, own in pd.read_csv(path).groupby("method"):
                lines.append({"table": entry.name, "method": method, "rows": rows} | summary(own))
    runs = pd.DataFrame(lines).set_index(["table", "method", "rows"])
    for table in (runs, runs.groupby(["table", "method"]).mean(), runs.groupby("method").mean()):
        print(table.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()

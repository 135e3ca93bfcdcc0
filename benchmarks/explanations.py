"""The CPU time of explaining 1,000 rows, beside that of the search which made the model.

    python benchmarks/explanations.py FOLDER [--only TABLE ...]

The search has no outer folds, so a default run costs several times as much. `error` is the mean
distance of 50 rows' contributions from those of 20 times as many orders, over their mean size.
"""

import argparse
import logging
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from automl_core import AutoClassifier, AutoRegressor
from automl_core.model import explanation
from common import cpu_seconds, entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    more = {name: 20 * getattr(explanation, name) for name in ("STEPS", "MOST_PAIRS")}
    for entry in entries(options.folder, options.only):
        X, y, _ = entry.load()
        model = (AutoRegressor if entry.regression else AutoClassifier)(outer=None)
        rows = X.sample(1000, replace=len(X) < 1000, random_state=0)
        search, _ = cpu_seconds(partial(model.fit, X, y))
        explaining, found = cpu_seconds(partial(model.explain, rows))
        with patch.multiple(explanation, **more):
            closer = model.explain(rows[:50]).filter(like="contribution_").to_numpy()
        gaps = found[:50].filter(like="contribution_").to_numpy() - closer
        print(
            f"{entry.name}: search {search:.1f} s, explaining {explaining:.1f} s, "
            f"error {np.abs(gaps).mean() / np.abs(closer).mean():.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()

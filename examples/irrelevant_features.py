"""As irrelevant features are added, L1 needs a few more rows, and L2 needs many more.

After Ng (2004): the rows needed grow about with the logarithm of the number of features under L1,
and in proportion to it under L2. Here two features decide the class, and none may be dropped.
"""

import numpy as np
import pandas as pd

from automl_core import AutoClassifier

SIZES = np.geomspace(16, 4096, 17).astype(int)


def simulate(rows, features, rng):
    X = rng.normal(size=(rows, features))
    return X, X[:, 0] + X[:, 1] > 0


def rows_needed(name, features, error, repeats):
    """The first size at which the median error on new rows is down to `error`."""
    rng = np.random.default_rng(0)
    new = simulate(2000, features, rng)
    model = AutoClassifier(models=name, strategies="all", trials=1, outer=None)
    for rows in SIZES:
        scores = [model.fit(*simulate(rows, features, rng)).score(*new) for _ in range(repeats)]
        if 1 - np.median(scores) <= error:
            return rows
    return None


def compare(features=(10, 30, 100, 300), error=0.15, repeats=5):
    needed = {
        name: [rows_needed(name, count, error, repeats) for count in features]
        for name in ("l1_logistic", "l2_logistic")
    }
    return pd.DataFrame(needed, pd.Index(features, name="features"))


if __name__ == "__main__":
    print("Rows needed for 15% error", compare(), sep="\n")

"""Features chosen before cross-validation make pure noise look like a discovery.

The labels here are coin flips, so no model can do better than 50% on new rows. Among thousands of
columns a few match them by chance. If those are picked using all the rows, every held-out row has
already voted for them, and no later care can undo it. Give the search all the columns instead.
Its estimate then stays near 50%, and only a rare, lucky table is said to beat the baseline.
"""

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest

from automl_core import AutoClassifier


def compare(rows=100, columns=5000, tables=10):
    """The mean estimate over some tables of noise, and the share said to beat the baseline."""
    rng, results = np.random.default_rng(0), []
    model = AutoClassifier(models="shared_gaussian_nb", scorers="f_test", trials=5, outer=5)
    for _ in range(tables):
        X, y = rng.normal(size=(rows, columns)), rng.permutation(np.arange(rows) % 2)
        picked = SelectKBest(k=20).fit_transform(X, y)  # the mistake
        for when, features in (("before", picked), ("inside", X)):
            model.fit(features, y)
            claim = model.verdict_ == "beats_baseline"
            results.append((when, model.estimates_["error"]["value"], claim))
    return pd.DataFrame(results, columns=["chosen", "error", "claims"]).groupby("chosen").mean()


if __name__ == "__main__":
    print(compare().round(3))

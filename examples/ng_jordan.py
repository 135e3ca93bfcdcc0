"""Naive Bayes nears its best with few rows; logistic regression needs more, and ends lower.

After Ng and Jordan (2002). Both models draw a linear boundary. Naive Bayes assumes that the
features are independent within a class. That makes it quick to learn, and holds it back here, where
they share a source of noise.
"""

import numpy as np
import pandas as pd

from automl_core import AutoClassifier

UNTUNED = {
    "shared_gaussian_nb": {"smoothing": 0.001, "temperature": 1},
    "l2_logistic": {"lambda": 1e-7},  # next to no penalty
}


def simulate(rows, rng, columns=40):
    y = np.arange(rows) % 2
    shift = np.linspace(0, 1, columns)
    shared = 0.35 * rng.normal(size=(rows, 1))
    return rng.normal(size=(rows, columns)) + shared + np.outer(y, shift), y


def curves(sizes=(20, 40, 80, 160, 320, 640, 1280), repeats=10, held_out=1000):
    """Each model's held-out error, by the number of training rows."""
    rng, results = np.random.default_rng(0), []
    for rows in np.repeat(sizes, repeats):
        outer = f"holdout:{held_out / (held_out + rows):.6f}"
        model = AutoClassifier(models=UNTUNED, params=UNTUNED, strategies="all", outer=outer)
        model.fit(*simulate(held_out + rows, rng))
        errors = {family["model"]: family["estimate"]["value"] for family in model.families_}
        results.append({"rows": rows, **errors})
    return pd.DataFrame(results).groupby("rows")[list(UNTUNED)].mean()


if __name__ == "__main__":
    print(curves().round(3))

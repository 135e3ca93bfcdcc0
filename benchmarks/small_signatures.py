"""The error with at most 20 features, beside scikit-learn's RFE on the same outer folds.

    python benchmarks/small_signatures.py FOLDER --only TABLE ... [--repeats 3]

RFE drops a tenth of the standardised columns at a time, by a logistic regression's coefficients.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl_core import AutoClassifier
from common import entries

MOST = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", required=True)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rfe = RFE(LogisticRegression(max_iter=1000), n_features_to_select=MOST, step=0.1)
    peer = make_pipeline(StandardScaler(), rfe)
    for entry in entries(options.folder, options.only):
        X, y, _ = entry.load()
        errors = []
        for seed in range(options.repeats):
            folds = StratifiedKFold(5, shuffle=True, random_state=seed)
            ours = AutoClassifier(max_features=MOST, outer=folds, random_state=seed).fit(X, y)
            theirs = cross_val_predict(peer, X.to_numpy(), y.to_numpy(), cv=folds) != y
            errors.append([ours.estimates_["error"]["value"], theirs.mean()])
        print("{}: {:.2%} ours, {:.2%} RFE".format(entry.name, *np.mean(errors, 0)), flush=True)


if __name__ == "__main__":
    main()

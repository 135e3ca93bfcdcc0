"""Handwritten digits, with each of 8 × 8 pixels reduced to ink or no ink.

Bernoulli Naive Bayes learns one number for each pixel and digit: how often it holds ink. That
reads most digits. Logistic regression allows for neighbouring pixels being alike, and reads more.
"""

import pandas as pd
from sklearn.datasets import load_digits

from automl_core import AutoClassifier


def compare(**options):
    X, y = load_digits(return_X_y=True)
    model = AutoClassifier(models=["bernoulli_nb", "l2_logistic"], strategies="all", **options)
    model.fit((X >= 8).astype(int), y)
    return pd.DataFrame({family["model"]: family["estimate"] for family in model.families_}).T


if __name__ == "__main__":
    print(compare(outer=5, trials=4).rename(columns={"value": "error"}).round(3))

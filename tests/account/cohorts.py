"""A rare outcome, and the flags of a quick search."""

import numpy as np

LOGISTIC = ("--model", "l2_logistic", "--strategy", "all", "--trials", 1)
RIDGE = ("--model", "ridge", "--strategy", "all", "--trials", 1)


def strokes(rows=900, share=0.05, effect=1.3, seed=0):
    rng = np.random.default_rng(seed)
    event = rng.random(rows) < share
    marker, age = rng.normal(size=(2, rows)).round(3)
    return {"marker": marker + effect * event, "age": age, "y": np.where(event, "stroke", "none")}

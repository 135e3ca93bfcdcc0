"""A table of times to an event."""

import numpy as np
import pandas as pd


def outcomes(event, time):
    """A survival target, as plugins get it."""
    return np.array(list(zip(event, time, strict=True)), dtype=[("event", "?"), ("time", "f8")])


def censored_table(rows=80, width=4, tied=False, hazard=lambda X: X[:, 0] - X[:, 1] / 2, seed=0):
    """X and y. The hazard is 0.1 where its log is 0, and follow-up ends between 0 and 20."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    times, ends = rng.exponential(10 * np.exp(-hazard(X))), rng.uniform(0, 20, rows)
    if tied:
        times, ends = np.ceil(times), np.ceil(ends)
    return X, outcomes(times <= ends, np.minimum(times, ends))


def censored_frame(rows=80, seed=0):
    X, y = censored_table(rows, 3, tied=True, seed=seed)
    frame = pd.DataFrame(X.round(3), columns=["size", "age", "noise"])
    site = np.array(["north", "south"])[np.arange(rows) % 2]
    return frame.assign(site=site, months=y["time"], died=y["event"].astype(int))

"""Small tables, and flags that make a search of them quick."""

import csv
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = ("--trials", 3, "--outer", "1x3", "--inner", 2, "--jobs", 1)
SEARCH = ("search", "data.csv", "--target", "y", *QUICK)
LINEAR = (*SEARCH, "--model", "l2_logistic", "--scorer", "f_test")


def write_table(path="data.csv", labels=("no", "yes"), signal="signal", seed=0, rows=60):
    """Only `signal` tells of y. With no labels, y is three times the signal, and a little noise."""
    random = np.random.default_rng(seed)
    codes = np.arange(rows) % 2
    values = random.normal(size=(rows, 3)) + np.outer(codes, [2.5, 0, 0])
    y = [labels[code] for code in codes] if labels else 3 * values[:, 0] + random.normal(size=rows)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", signal, "noise1", "noise2", "y"])
        writer.writerows([f"P{i:03}", *values[i].round(3), y[i]] for i in range(rows))
    return [str(value) for value in y]


def read_csv(text):
    return list(csv.DictReader(text.splitlines(keepends=True)))

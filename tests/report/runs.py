"""Small runs of each kind, made through the command line."""

import csv
import html
import re
from pathlib import Path

import numpy as np

QUICK = ["--jobs", 1, "--inner", 2, "--trials", 3, "--outer", "1x3", "--blend", 1]
TWO = ["--model", "l2_logistic", "--model", "gaussian_nb"]
SELECTING = ["--scorer", "f_test", "--strategy", "top_k"]


def write(columns, file="data.csv"):
    with open(file, "w", newline="", encoding="utf-8") as opened:
        csv.writer(opened).writerows([columns, *zip(*columns.values(), strict=True)])


def table(labels=("no", "yes"), rows=48, shift=2.0, seed=0):
    """Only `signal` tells of y. Without labels, y is a number."""
    rng = np.random.default_rng(seed)
    codes = np.arange(rows) % len(labels) if labels else rng.normal(size=rows)
    signal, *noise = rng.normal(size=(4, rows)).round(3)
    columns = {"signal": signal + shift * codes} | {f"noise{j}": x for j, x in enumerate(noise)}
    return columns | {"y": np.array([*labels])[codes] if labels else codes}


def messages(rows=48):
    rng = np.random.default_rng(0)
    labels, words = np.resize(["ham", "spam"], rows), [f"word{j}" for j in range(90)]
    telling = {"ham": "lunch", "spam": "prize"}
    hints = [telling[y] if row % 3 else "hello" for row, y in enumerate(labels)]
    return {"body": [" ".join([hint, *rng.choice(words, 6)]) for hint in hints], "y": labels}


def search(automl, columns, *flags):
    write(columns)
    automl("search", "data.csv", "--target", "y", *QUICK, *flags)


def section(name, file="run-1.html"):
    """The words of one section of a report, figures included."""
    page = Path(file).read_text("utf-8")
    [inside] = re.findall(rf'<section id="{name}".*?>(.*?)</section>', page, re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def figures(file="run-1.html"):
    return set(re.findall(r'<figure id="figure-(.*?)"', Path(file).read_text("utf-8")))

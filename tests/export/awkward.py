"""A table with every kind of column, under names that would break careless code."""

import csv
from datetime import datetime, timedelta

import numpy as np

AGE = 'age "now"; --'
SITE = "site's\\name {x}"
SEEN = "Größe 日付"
SITES = ("O'Neil", 'a "b" \\n', "=1+1", "Zürich 東", "NA", "100%*")
CLASSES = ("=low", 'it\'s | "mid"', "höch\\")
FEATURES = (AGE, SITE, SEEN, "score", "_x1", "smoker", "dose", "stage", "sex", "share")


def columns(rows, seed):
    """Cells as text, with some missing, and a number that depends on every column."""
    rng = np.random.default_rng(seed)
    age, score, dose = rng.normal(size=(3, rows))
    site, grade, smoker, stage, sex = (rng.integers(n, size=rows) for n in (len(SITES), 3, 2, 3, 2))
    share = rng.integers(100, size=rows)
    days = rng.uniform(0, 3000, rows)
    moments = [datetime(1999, 6, 1) + timedelta(seconds=int(day * 86400)) for day in days]
    cells = {
        AGE: [f"{50 + 10 * x:.1f}" for x in age],
        SITE: [SITES[at] for at in site],
        SEEN: [str(m) if at % 2 else str(m.date()) for at, m in enumerate(moments)],
        "score": [f"{x * 1e-4:.3e}" for x in score],
        "_x1": ["acb"[at] for at in grade],
        "smoker": [("false", "true")[at] for at in smoker],
        "dose": [f"{1100 + 90 * x:.1f} kg" for x in dose],
        "stage": [f"{at}" for at in stage],
        "sex": [f"{at}" for at in sex],
        "share": [f"{x}%" for x in share],
    }
    for column in cells.values():
        for row in rng.choice(rows, rows // 10):
            column[row] = ""
    signal = age + site % 3 - days / 1000 + score + (grade == 1) + smoker + dose
    signal += (stage == 2) - sex + share / 100 + 3 * (np.array(cells[AGE]) == "")
    return cells, signal - 0.9 + rng.normal(size=rows)


NUMBERS = (AGE, "score", "dose", "sex", "share")
SPOILERS = {
    AGE: ["forty", "40-45", "1,5", "1.2.3", "NA", "1_2", "0x10", "inf", 9999.0, -9.0],
    "dose": ["1204 kg", "1.204,5"],
    "share": ["40%"],
    SEEN: ["31/01/2004", "2004-31-01", "2003-02-29", "soon", "2004-01-31 25:00:00"],
    SITE: ["elsewhere", "o'neil", "ZÜRICH 東", "100", "?"],
    "_x1": ["B"],
    "stage": ["7", "2.5"],
}


def new_rows(seed):
    """Typed rows, and which are clean. Each of the others has one spoiled cell, or no value."""
    rng = np.random.default_rng(seed)
    spoilers = [(name, cell) for name, cells in SPOILERS.items() for cell in cells]
    cells, _ = columns(16 + len(spoilers), seed)
    read = dict.fromkeys(NUMBERS, lambda cell: float(cell.rstrip(" kg%")))
    read |= {SEEN: datetime.fromisoformat, "smoker": "true".__eq__, "stage": int}
    rows = [
        {
            name: read.get(name, str)(cell) if cell else None
            for name, cell in zip(cells, row, strict=True)
        }
        for row in zip(*cells.values(), strict=True)
    ]
    rows[0] |= {AGE: -999.0, "dose": 1250.125, SEEN: datetime(2000, 2, 29)}
    rows[1] |= {AGE: 0.0, "dose": 700.0, "score": -6e-4}  # far enough to meet a regression's floor
    rows[2] |= {AGE: 150.0, "dose": 2200.0}  # and a log link's ceiling
    for row, (name, cell) in zip(rows[16:], spoilers, strict=True):
        row[name] = cell
    rows.append(dict.fromkeys(cells))
    order = rng.permutation(len(rows))
    return [rows[at] for at in order], (order < 16).tolist()


def as_text(rows):
    """By column, as a program would write typed rows to a CSV file."""
    return {name: ["" if r[name] is None else str(r[name]) for r in rows] for name in rows[0]}


def write(path, cells, separator=","):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([cells, *zip(*cells.values(), strict=True)])

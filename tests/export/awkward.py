"""A table with every kind of column, under names that would break careless code."""

import csv
from datetime import datetime, timedelta

import numpy as np

AGE = 'age "now"; --'
SITE = "site's\\name {x}"
SEEN = "Größe 日付"
SITES = ("O'Neil", 'a "b" \\n', "=1+1", "Zürich 東", "NA", "100%*")
CLASSES = ("=low", 'it\'s | "mid"', "höch\\")
FEATURES = (AGE, SITE, SEEN, "score", "_x1", "smoker", "dose")


def columns(rows, seed):
    """Cells as text, with some missing, and a number that depends on every column."""
    rng = np.random.default_rng(seed)
    age, score, dose = rng.normal(size=(3, rows))
    site, grade, smoker = (rng.integers(n, size=rows) for n in (len(SITES), 3, 2))
    days = rng.uniform(0, 3000, rows)
    moments = [datetime(1999, 6, 1) + timedelta(seconds=int(day * 86400)) for day in days]
    cells = {
        AGE: [f"{50 + 10 * x:.1f}" for x in age],
        SITE: [SITES[at] for at in site],
        SEEN: [str(m) if at % 2 else str(m.date()) for at, m in enumerate(moments)],
        "score": [f"{x * 1e-4:.3e}" for x in score],
        "_x1": ["aAb"[at] for at in grade],
        "smoker": [("false", "true")[at] for at in smoker],
        "dose": [f"{1100 + 90 * x:.1f} kg" for x in dose],
    }
    for own in cells.values():
        for row in rng.choice(rows, rows // 10):
            own[row] = ""
    signal = age + site % 3 - days / 1000 + score + (grade == 1) + smoker + dose
    return cells, signal - 0.3 + rng.normal(size=rows)


def new_columns():
    """With unseen levels, other spellings, a leap day, and values far outside training."""
    cells, _ = columns(24, seed=1)
    cells[SITE][:5] = ["elsewhere", " o'neil ", "Zu\u0308rich 東", "100", "?"]
    cells["_x1"][:3] = ["a", "A", "c"]
    cells["smoker"][:4] = ["TRUE", "0", "1", "1.0"]
    cells[AGE][5:9] = ["NA", "-999", "1e6", "-1e6"]
    cells[SEEN][:4] = ["2000-02-29", "1900-03-01", "2004-01-31T07:05:30Z", "2001-12-31 23:59"]
    cells["dose"][0] = "1204.0 kg"
    for own in cells.values():
        own[-1] = ""
    return {"id": [f"r{at}" for at in range(24)]} | cells


def write(path, cells, separator=","):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([cells, *zip(*cells.values(), strict=True)])

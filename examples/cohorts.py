"""Writes two simulated cohorts with a rare outcome: cohort.csv, and later.csv from other hospitals.

The risk rises with age, male sex, smoking and a blood marker. Weight tells nothing. The later
patients are older, and at more risk than their age explains.
"""

import numpy as np
import pandas as pd


def cohort(rows, hospitals, mean_age, extra_log_odds, seed):
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(mean_age, 10, rows), rng.normal(5, 1.5, rows)
    male, smoker = rng.random(rows) < 0.5, rng.random(rows) < 0.25
    log_odds = -4.1 + 0.07 * (age - 60) + 0.5 * male + 0.7 * smoker + 0.65 * (marker - 5)
    stroke = rng.logistic(size=rows) < log_odds + extra_log_odds
    return pd.DataFrame(
        {
            "hospital": rng.choice(hospitals, rows),
            "age": age.round().astype(int),
            "sex": np.where(male, "male", "female"),
            "smoker": np.where(smoker, "yes", "no"),
            "weight": rng.normal(78, 13, rows).round(2),
            "marker": marker.round(2),
            "outcome": np.where(stroke, "stroke", "none"),
        }
    )


if __name__ == "__main__":
    cohort(2500, ["North", "South", "East"], 60, 0.0, seed=0).to_csv("cohort.csv", index=False)
    cohort(1500, ["West", "Harbour"], 65, 0.5, seed=1).to_csv("later.csv", index=False)

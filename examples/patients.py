"""From 100 patients to a model, an estimate of its error, and predictions for 20 more."""

from pathlib import Path

import pandas as pd

from automl_core import AutoClassifier

HERE = Path(__file__).parent


def walk_through(**options):
    patients, new = pd.read_csv(HERE / "patients.csv"), pd.read_csv(HERE / "new_patients.csv")
    model = AutoClassifier(**options).fit(patients.drop(columns="diagnosis"), patients["diagnosis"])

    error = model.estimates_["error"]
    print(f"Verdict: {model.verdict_}, with {model.model_['name']}")
    print(f"Expect {error['value']:.1%} error ({error['low']:.1%} to {error['high']:.1%})")
    print(f"Always naming the larger class gives {model.baseline_['error']:.1%}")

    right = model.predict(new.drop(columns="diagnosis")) == new["diagnosis"]
    print(f"New patients: {right.sum()} of {len(right)} right")


if __name__ == "__main__":
    walk_through(n_jobs=-1)

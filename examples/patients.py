"""From 100 patients to a model, its plots and its files, then next month's 20 predictions.

It writes into the folder `patients`.
"""

from pathlib import Path

import pandas as pd

from automl_core import AutoClassifier, load_model

HERE = Path(__file__).parent


def first_month(folder, **options):
    X = pd.read_csv(HERE / "patients.csv")
    y = X.pop("diagnosis")
    model = AutoClassifier(positive="malignant", threshold="sensitivity:0.9", **options).fit(X, y)
    print(model.summary())

    folder.mkdir(exist_ok=True)
    figures = model.figures()
    for name in ("roc", "calibration", "gains"):
        figures[name].savefig(folder / f"{name}.png")

    # The simple model is an equation, so it holds no patient's row and can be handed over.
    model.simple_.export(folder / "model.json")
    model.simple_.export(folder / "model.sql")


def second_month(folder):
    """It needs only model.json."""
    model, X = load_model(folder / "model.json"), pd.read_csv(HERE / "new_patients.csv")
    y = X.pop("diagnosis")
    predictions = model.reasons(X, count=2)
    predictions.to_csv(folder / "predictions.csv", index=False)
    print("", *predictions.loc[0, "answer":], sep="\n")

    # Later, when the diagnoses are known:
    print(model.evaluate(X, y)["conclusion"])


if __name__ == "__main__":
    first_month(Path("patients"), n_jobs=-1)
    second_month(Path("patients"))

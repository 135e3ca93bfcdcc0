"""Keeps a database of this release, which every later release must open and predict from.

    python tests/store/released/make.py VERSION

It writes NAME.db, the rows to predict in NAME.csv, and in NAME.json what is expected, with each
run's exported model.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

AUTOML = [sys.executable, "-m", "automl_core.cli"]


def table(rows=48):
    random = np.random.default_rng(0)
    dose, colour = random.normal(size=rows).round(2), random.choice(["red", "blue"], rows)
    response = (2 * dose + (colour == "red") + random.normal(size=rows)).round(2)
    return pd.DataFrame(
        {
            "dose": np.where(np.arange(rows) % 11, dose, np.nan),
            "colour": colour,
            "note": np.where(response + random.normal(size=rows) > 0, "felt well", "felt ill"),
            "response": response,
            "outcome": np.where(response > 0.5, "better", "worse"),
            "days": random.integers(1, 100, rows),
        }
    )


def make(stem):
    if stem.with_name(f"{stem.name}.db").exists():
        sys.exit(f"{stem}.db exists. A released database is never made again.")
    with tempfile.TemporaryDirectory() as folder:

        def automl(*words):
            command = [*AUTOML, *words, "--json", "--db=automl.db"]
            return json.loads(subprocess.check_output(command, cwd=folder))

        table().to_csv(Path(folder, "automl.csv"), index=False)
        search = ["search", "automl.csv", "--trials=3", "--outer=1x2", "--inner=2", "--jobs=1"]
        classify = ["--target=outcome", "--drop=response"]
        expected = []
        for flags in (
            [*classify, "--model=l2_logistic", "--text=note"],
            [*classify, "--model=mixed_nb", "--metric=balanced_accuracy"],
            ["--target=response", "--drop=outcome", "--model=ridge"],
            [*classify, "--model=gradient_boosting", "--metric=auc", "--threshold=0.3"],
            [*classify, "--by=colour"],
            [
                "--target=days",
                "--event=outcome",
                "--positive=worse",
                "--drop=response",
                "--model=l2_cox",
            ],
            [*classify, "--model=logistic", "--spline=dose", "--weight=days", "--drop=note"],
            [*classify, "--model=l2_logistic", "--preprocess=pca"],
            [*classify, "--model=extra_trees", "--param=extra_trees.n_estimators=3"],
            [*classify, "--model=learned_kernel"],
            [*classify, "--model=network", "--param=network.units=4"],
            ["--target=days", "--drop=outcome", "--model=l1_poisson"],
        ):
            shown = automl(*search, *flags)
            kept = {key: shown[key] for key in ("run", "estimates", "verdict", "model")}
            predicted = automl("predict", "last", "automl.csv")
            subprocess.run(
                [*AUTOML, "export", "last", "--with-rows", "--output=."], cwd=folder, check=True
            )
            file = json.loads(Path(folder, "model.json").read_text())
            expected.append({"show": kept, "predict": predicted, "file": file})

        with closing(sqlite3.connect(Path(folder, "automl.db"))) as connection:
            connection.executescript(
                "UPDATE runs SET data_path = NULL; PRAGMA page_size = 512; VACUUM"
            )
        for suffix in (".db", ".csv"):
            shutil.copyfile(Path(folder, f"automl{suffix}"), f"{stem}{suffix}")
    Path(f"{stem}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    make(Path(__file__).parent / sys.argv[1])

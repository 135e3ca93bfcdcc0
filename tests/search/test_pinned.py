"""Seeded results, which a change of structure must leave as they are."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoClassifier, AutoRegressor

PINNED = Path(__file__).with_name("pinned.json")
RUNS = {
    "classes": {},
    "regression": {"metric": "mae"},
    "groups": {"outer": "2x3"},
    "text": {"text": "note"},
    "blend": {"blend": 3, "outer": "holdout:0.4"},
    "threshold": {"metric": "balanced_accuracy"},
}


def result(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(72, 6)), columns=list("abcdef"))
    y = X.a + X.b * X.c + rng.normal(size=72)
    if name == "text":
        X["note"] = [f"w{round(v)} w{rng.integers(5)}" for v in y]
    estimator = AutoRegressor if name == "regression" else AutoClassifier
    y = y if name == "regression" else y > 0.5
    model = estimator(**{"outer": 2, "inner": 3} | RUNS[name])
    model.fit(X, y, np.arange(72) // 3 if name == "groups" else None)
    kept = [model.estimates_, model.baseline_, model.model_, model.families_, model.optimistic_]
    return json.loads(json.dumps(kept), parse_float=lambda text: round(float(text), 7))


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_gives_its_pinned_result(name):
    assert result(name) == json.loads(PINNED.read_text())[name]


if __name__ == "__main__":
    PINNED.write_text(json.dumps({name: result(name) for name in RUNS}) + "\n")

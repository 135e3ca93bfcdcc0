"""Wrote ensembles.json when run under release 0.1.0, which stored its ensembles with skops."""

import json
from pathlib import Path

import numpy as np

from automl_core.plugin import calls
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator

FOREST = {"n_estimators": 2, "min_samples_leaf": 3}
BOOSTING = {"max_iter": 2, "min_samples_leaf": 5, "max_leaf_nodes": 4, "early_stopping": False}
CASES = [
    ("random_forest", FOREST, 3),
    ("extra_trees", FOREST, 0),
    *(("hist_gradient_boosting", BOOSTING, classes) for classes in (0, 2, 3)),
]

X = np.random.default_rng(0).normal(size=(46, 3)).round(2)
train, new = X[:40], X[40:]
latent = train @ [2, -1, 0.5]
stored = []
for name, params, classes in CASES:
    task = "classification" if classes else "regression"
    y = np.digitize(latent, [-0.5, 1][: classes - 1]) if classes else latent
    estimator = calls.new_estimator(Registry.load().models[name], task, params, None, 0)
    estimator.fit(train, y)
    case = {"model": name, "task": task, "params": params, "classes": classes, "X": new.tolist()}
    case["output"] = calls.predict(estimator, new, classes).tolist()
    stored.append({**case, "document": dump_estimator(estimator)})
Path(__file__).with_name("ensembles.json").write_text(json.dumps(stored) + "\n")

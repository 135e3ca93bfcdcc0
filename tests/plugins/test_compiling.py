import json
import sys

import pytest

from automl_plugins.compiling import compiled
from plugins.builtin import (
    MODELS,
    columns,
    estimator,
    middles,
    quantities,
)


@pytest.mark.parametrize(
    "name", ["l1_logistic", "gradient_boosting", "extra_trees", "network", "learned_kernel"]
)
def test_loading_and_predicting_run_no_compiled_loop(name):
    model, (X, y) = MODELS[name], quantities(2)
    params = middles(model)
    params |= {model.path.name: model.path.values[1]} if model.path else {}
    fitted, loaded = (estimator(name, **params) for _ in range(2))
    if hasattr(fitted, "set_columns"):
        fitted.set_columns(columns([0] * X.shape[1]))
    called = set()

    def modules_run_by(work):
        called.clear()
        sys.setprofile(lambda frame, *_: called.add(frame.f_globals.get("__name__")))
        try:
            work()
        finally:
            sys.setprofile(None)
        return called

    fitted.fit(X, y)  # compiling under the profiler would be slow
    assert compiled.__module__ in modules_run_by(lambda: fitted.fit(X, y))
    document = json.loads(json.dumps(fitted.dump()))
    work = lambda: (loaded.load(document), loaded.predict_proba(X))  # noqa: E731
    assert compiled.__module__ not in modules_run_by(work)


def test_a_loop_that_cannot_be_cached_still_runs():
    namespace = {}
    exec("def double(x):\n    return 2 * x", namespace)  # it has no file to be cached beside
    assert compiled(namespace["double"])(4) == 8

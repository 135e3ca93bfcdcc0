"""The built-ins as the engine meets them: records from their hooks, and what those build."""

from importlib.metadata import entry_points
from statistics import geometric_mean, mean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from automl_core.plugin import Columns, TrainingRows


def by_name(records):
    return {record.name: record for record in records}


HOOKS = entry_points(group="automl")["builtin"].load()
MODELS = by_name(HOOKS.automl_models())
TRANSFORMERS = by_name(HOOKS.automl_transformers())
SCORERS = by_name(HOOKS.automl_feature_scorers())
STRATEGIES = by_name(HOOKS.automl_search_strategies())
SAMPLERS = by_name(HOOKS.automl_samplers())
METRICS = by_name(HOOKS.automl_metrics())
SPLITTERS = by_name(HOOKS.automl_splitters())


def middles(record):
    """A value for each parameter of its space: the middle of a range, or the first choice."""

    def middle(values):
        if hasattr(values, "choices"):
            return values.choices[0]
        ends = values.low, values.high
        return type(values.low)(geometric_mean(ends) if values.log else mean(ends))

    return {name: middle(values) for name, values in record.space.items()}


def columns(levels):
    """Named x0, x1, ... A column with no levels is a quantity."""
    return Columns(np.array([f"x{j}" for j in range(len(levels))]), np.array(levels))


def estimator(name, task=None, levels=None, **params):
    model = MODELS[name]
    built = model.builder(task or model.tasks[0])({**model.options, **params})
    if levels is not None:
        built.set_columns(columns(levels))
    return built


def folds(rows):
    return list(KFold(4, shuffle=True, random_state=0).split(np.arange(rows)))


def scorer(name, X, y, levels=None, **options):
    """The prepared scoring function. Whole numbers in y are classes."""
    record = SCORERS[name]
    rows = TrainingRows(
        X=X,
        y=y,
        classes=tuple("abcdefgh"[: y.max() + 1]) if y.dtype.kind == "i" else (),
        groups=None,
        columns=columns([0] * X.shape[1] if levels is None else levels),
        options={**record.options, **options},
        folds=lambda: folds(len(y)),
    )
    return record.prepare(rows)


def quantities(classes, rows=60, width=6, seed=0):
    """Standardised, correlated X, of which three columns tell of y. Classes are uneven."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width)) + 0.7 * rng.normal(size=(rows, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    latent = X[:, :3] @ [2, -1.5, 1] + rng.normal(size=rows)
    if not classes:
        return X, 40 + 7 * latent
    cuts = np.quantile(latent, (np.arange(1, classes) / classes) ** 1.5)
    return X, np.searchsorted(cuts, latent)


def codes(classes, levels=(2, 3, 4, 3, 2), rows=120, seed=0):
    """Coded X, in which each column repeats the class less often than the one before, and y."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    telling = rng.random((rows, len(levels))) < np.linspace(0.6, 0, len(levels))
    return np.where(telling, y[:, None] % levels, rng.integers(levels, size=telling.shape)), y


def saga_logistic(**params):
    """Before version 1.8, scikit-learn heeds `l1_ratio` only with a `penalty` that later went."""
    model = LogisticRegression(solver="saga", tol=1e-8, random_state=0, **params)
    old = model.get_params().get("penalty") == "l2"
    return model.set_params(penalty="elasticnet") if old else model

"""A run's searches as Optuna studies, in a SQLite file of their own for optuna-dashboard."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import ExperimentalWarning
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from automl_core.core.records import Params
from automl_core.core.trials import Trial
from automl_core.store.database import Database
from automl_core.store.runs import Run
from automl_core.store.trials import StoredTrial, list_trials

LOG_RANGE = 30  # values that span this ratio get a log axis


def optuna_file(database: Database, run: Run, progress: Callable[[int, int], None]) -> bytes:
    """One study for each search, with the trials under their own numbers."""
    with database.reading() as connection:
        trials = list_trials(connection, run.id, order="trial")
    searches = defaultdict(list)
    for stored in trials:
        fold = f"repeat {stored.repeat}, fold {stored.fold}" if stored.repeat else "final search"
        searches[f"run {run.id}, {fold}"].append(stored)
    distributions = _distributions(_params(stored.trial) for stored in trials)
    metric = trials[0].trial.metric
    direction = (
        StudyDirection.MINIMIZE if run.setup.metrics[metric].sign > 0 else StudyDirection.MAXIMIZE
    )

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = optuna.storages.RDBStorage("sqlite://")  # in memory: a file is synced for each trial
    for done, (name, own) in enumerate(searches.items()):
        progress(done, len(searches))
        study = optuna.create_study(storage=storage, study_name=name, direction=direction)
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            study.set_metric_names([f"inner {metric} (optimistic)"])
        study.add_trials(_frozen(stored, distributions) for stored in own)
    with storage.engine.connect() as memory:
        sqlite: Any = memory.connection.driver_connection
        return bytes(sqlite.serialize())


def _params(trial: Trial) -> Params:
    """A parameter carries its model's name, since one model's λ is not another's."""
    candidate = trial.candidate
    chosen = {name: getattr(candidate, name) for name in ("model", "strategy", "scorer", "k")}
    own = {f"{candidate.model}.{name}": value for name, value in candidate.params.items()}
    return {name: value for name, value in chosen.items() if value is not None} | own


def _distributions(tried: Iterable[Params]) -> dict[str, BaseDistribution]:
    """They span the values that were tried, so that the run's plugins need not be installed."""
    seen: dict[str, dict[Any, None]] = defaultdict(dict)
    for params in tried:
        for name, value in params.items():
            seen[name][value] = None
    return {name: _spanning(list(values)) for name, values in seen.items()}


def _spanning(values: list[Any]) -> BaseDistribution:
    kinds = set(map(type, values))
    if not kinds <= {int, float}:
        return CategoricalDistribution(values)
    low, high = min(values), max(values)
    numeric = IntDistribution if kinds == {int} else FloatDistribution
    return numeric(low, high, log=0 < LOG_RANGE * low <= high)


def _frozen(stored: StoredTrial, distributions: Mapping[str, BaseDistribution]) -> FrozenTrial:
    trial, params = stored.trial, dict(_params(stored.trial))
    notes = {"winner": stored.winner, "failure": trial.failure}
    return create_trial(
        state=TrialState.COMPLETE if trial.inner else TrialState.FAIL,
        value=trial.inner.value if trial.inner else None,
        params=params,
        distributions={name: distributions[name] for name in params},
        user_attrs={name: note for name, note in notes.items() if note is not None},
    )

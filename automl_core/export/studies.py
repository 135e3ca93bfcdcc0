"""A run's Optuna studies, in a SQLite file for optuna-dashboard and Optuna's plots."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    json_to_distribution,
)
from optuna.trial import FrozenTrial, TrialState, create_trial

from automl_core.core.trials import StudyLog
from automl_core.plugin.calls import quiet_optuna
from automl_core.store.database import Database
from automl_core.store.runs import Run
from automl_core.store.searches import load_study_logs
from automl_core.store.trials import StoredTrial, list_trials

LOG_RANGE = 30  # values that span this ratio get a log axis


def optuna_file(database: Database, run: Run, progress: Callable[[int, int], None]) -> bytes:
    """The bytes of a database with each search's study, its trials in the order they were asked."""
    with database.reading() as connection:
        trials, logs = (
            list_trials(connection, run.id, order="trial"),
            load_study_logs(connection, run.id),
        )
    searches = defaultdict(list)
    for stored in trials:
        searches[stored.repeat, stored.fold].append(stored)
    metric = trials[0].trial.metric
    direction: Any = "minimize" if run.setup.metrics[metric].sign > 0 else "maximize"

    with quiet_optuna():
        storage = optuna.storages.RDBStorage("sqlite://")  # a file would be synced for each trial
        for done, ((repeat, fold), tried) in enumerate(searches.items()):
            progress(done, len(searches))
            name = f"run {run.id}, " + (
                f"repeat {repeat}, fold {fold}" if repeat else "final search"
            )
            study = optuna.create_study(storage=storage, study_name=name, direction=direction)
            study.set_metric_names([f"inner {metric} (optimistic)"])
            study.set_user_attr("sampler", run.setup.settings.sampler)
            study.add_trials(_replayed(tried, logs.get((repeat, fold))))
    with storage.engine.connect() as memory:
        sqlite: Any = memory.connection.driver_connection
        return bytes(sqlite.serialize())


def _replayed(tried: Sequence[StoredTrial], log: StudyLog | None) -> Iterator[FrozenTrial]:
    """A repeated proposal is pruned. With no log, it gives all the stored trials."""
    asked, seen = log.asked if log else range(len(tried)), set()
    distributions = _distributions([tried[number] for number in asked], log)
    for number in asked:
        stored, trial = tried[number], tried[number].trial
        params = {k: v for k, v in trial.candidate.study_params.items() if k in distributions}
        notes: dict[str, object] = {
            "trial": number,
            "origin": trial.origin,
            "failure": trial.failure,
        }
        notes |= {"winner": stored.winner, "weight": stored.weight}
        state = TrialState.COMPLETE if trial.inner else TrialState.FAIL
        if number in seen:
            state, notes = TrialState.PRUNED, {"repeats": number}
        frozen = create_trial(
            state=state,
            value=trial.inner.value if trial.inner and number not in seen else None,
            params=params,
            distributions={name: distributions[name] for name in params},
            user_attrs={name: note for name, note in notes.items() if note is not None},
        )
        assert frozen.datetime_start
        frozen.datetime_start -= timedelta(seconds=0 if number in seen else trial.seconds)
        seen.add(number)
        yield frozen


def _distributions(
    tried: Sequence[StoredTrial], log: StudyLog | None
) -> Mapping[str, BaseDistribution]:
    """Those of the study or, with no log, ranges that span the values tried."""
    values: dict[str, list[Any]] = defaultdict(list)
    for stored in tried:
        for name, value in stored.trial.candidate.study_params.items():
            values[name].append(value)
    if log is None:
        return {name: _spanning(list(dict.fromkeys(each))) for name, each in values.items()}
    found = {name: json_to_distribution(text) for name, text in log.distributions.items()}
    for name, d in found.items():
        if isinstance(d, FloatDistribution | IntDistribution):  # a start may lie outside
            d.low, d.high = min([d.low, *values[name]]), max([d.high, *values[name]])
    return found


def _spanning(values: list[Any]) -> BaseDistribution:
    kinds = set(map(type, values))
    if not kinds <= {int, float}:
        return CategoricalDistribution(values)
    low, high = min(values), max(values)
    numeric = IntDistribution if kinds == {int} else FloatDistribution
    return numeric(low, high, log=0 < LOG_RANGE * low <= high)

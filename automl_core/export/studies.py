"""A run's Optuna studies, in a SQLite file for optuna-dashboard and Optuna's plots."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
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

from automl_core.core.records import Document, Progress
from automl_core.core.trials import SearchResult, StudyLog, Trial
from automl_core.plugin.calls import quiet_optuna
from automl_core.store.stored import StoredRun

LOG_RANGE = 30  # values that span this ratio get a log axis


def optuna_file(run: StoredRun, progress: Progress) -> bytes:
    """The bytes of a database with each search's study, its trials in the order they were asked."""
    *folds, final = run.searches
    metric = final.trials[0].metric
    direction: Any = "minimize" if run.setup.metrics[metric].sign > 0 else "maximize"
    with quiet_optuna():
        storage = optuna.storages.RDBStorage("sqlite://")  # a file would be synced for each trial
        for done, search in enumerate([final, *folds]):
            progress(done, len(run.searches))
            place = f"repeat {search.repeat}, fold {search.fold}" if done else "final search"
            name = f"run {run.id}, {place}"
            study = optuna.create_study(storage=storage, study_name=name, direction=direction)
            study.set_metric_names([f"inner {metric} (optimistic)"])
            study.set_user_attr("sampler", run.setup.settings.sampler)
            study.add_trials(_replayed(search))
    with storage.engine.connect() as memory:
        sqlite: Any = memory.connection.driver_connection
        return bytes(sqlite.serialize())


def _replayed(search: SearchResult) -> Iterator[FrozenTrial]:
    """A repeated proposal is pruned. With no log, it gives all the stored trials."""
    log, choice, seen = search.study, search.choice, set()
    asked = [search.trials[number] for number in log.asked] if log else search.trials
    distributions = _distributions(asked, log)
    for trial in asked:
        params = {k: v for k, v in trial.candidate.study_params.items() if k in distributions}
        space = {name: distributions[name] for name in params}
        create = partial(create_trial, params=params, distributions=space)
        if trial.number in seen:
            yield create(state=TrialState.PRUNED, user_attrs={"repeats": trial.number})
            continue
        seen.add(trial.number)
        notes: Document = {"trial": trial.number, "origin": trial.origin, "failure": trial.failure}
        if trial in choice.trials:
            place = choice.trials.index(trial)
            notes |= {"winner": place + 1, "weight": choice.weights[place]}
        frozen = create(
            state=TrialState.COMPLETE if trial.inner else TrialState.FAIL,
            value=trial.inner.value if trial.inner else None,
            user_attrs={name: note for name, note in notes.items() if note is not None},
        )
        assert frozen.datetime_start
        frozen.datetime_start -= timedelta(seconds=trial.seconds)
        yield frozen


def _distributions(tried: Sequence[Trial], log: StudyLog | None) -> Mapping[str, BaseDistribution]:
    """Those of the study or, with no log, ranges that span the values tried."""
    values: dict[str, list[Any]] = defaultdict(list)
    for trial in tried:
        for name, value in trial.candidate.study_params.items():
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

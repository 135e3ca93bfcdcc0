"""One small fit of each model before the search: can it be stored, and has it an equation?"""

import json
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.model.predictor import Member
from automl_core.plugin.calls import FAILURES, cause
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator, load_estimator
from automl_core.search.cache import Cache
from automl_core.search.fitter import Fitter
from automl_core.search.space import Space
from automl_core.search.threads import single_threaded

ROWS = 60


def rehearse(
    data: Dataset, space: Space, settings: Settings, registry: Registry, stored: bool
) -> tuple[Space, list[Problem]]:
    """The space with its linear models marked.

    A model that a run could not store is refused. One that is merely installed is left out, so
    that it cannot stop other work. A model that fails to fit is left for its trials to report.
    """
    linear, models, problems = set(), dict(space.models), []
    with single_threaded():
        fitter = Fitter(data.take(_few_rows(data, space)), space, settings, 0, Cache())
        for name in space.contenders:
            steps = space.steps(space.start(name))
            try:
                member = fitter.fit_to_all_features(steps[len(steps) // 2], equation=True)
            except FAILURES:
                continue
            if member.equation:
                linear.add(name)
            if stored and (failure := _storage_failure(member, space)):
                if name in settings.models or name not in registry.installed:
                    raise AutoMLError(failure)
                problems.append(Problem.note("broken_plugin", f"{failure} It was left out."))
                del models[name]
    return replace(space, models=models, linear=frozenset(linear & set(models))), problems


def _few_rows(data: Dataset, space: Space) -> Ints:
    """Some of each class."""
    strata = space.task.strata(data.y)
    strata = np.zeros(len(data), dtype=np.intp) if strata is None else strata
    kinds, shuffled = np.unique(strata), np.random.default_rng(0).permutation(len(data))
    each = max(ROWS // len(kinds), 3)
    return np.sort(np.concatenate([shuffled[strata[shuffled] == kind][:each] for kind in kinds]))


def _storage_failure(member: Member, space: Space) -> str | None:
    try:
        document = json.loads(json.dumps(dump_estimator(member.estimator), allow_nan=False))
        load_estimator(space.models[member.model], space.task.name, member.params, document)
    except FAILURES as error:
        advice = "" if isinstance(error, AutoMLError) else " Give its estimator `dump` and `load`."
        return (
            f"The model {member.model!r} cannot be stored and opened again, so a run that it won "
            f"could not predict. {cause(error)}{advice}"
        )
    return None

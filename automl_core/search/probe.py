"""One small fit of each plugin before the search: can it be stored, and has it an equation?"""

import json
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.model.predictor import Member
from automl_core.plugin.calls import FAILURES, cause
from automl_core.plugin.contracts import Buildable
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator, load_estimator
from automl_core.search.cache import Cache
from automl_core.search.fitter import Fitter
from automl_core.search.space import Space
from automl_core.search.threads import single_threaded

ROWS = 60


def probe(
    data: Dataset, space: Space, settings: Settings, registry: Registry, stored: bool
) -> tuple[Space, list[Problem]]:
    """The space with its linear models marked, and a note for each plugin that it left out.

    A plugin that a run could not store is refused. One that is merely installed is left out, so
    that it cannot stop other work. One that fails to fit is left for its trials to report.
    """
    candidates = {name: space.start(name) for name in space.contenders}
    for start in space.starts[:1]:
        candidates |= {name: space.preprocessed(start, name, {}) for name in space.transformers}
    linear, failures = set(), {}
    with single_threaded():
        fitter = Fitter(data.take(_few_rows(data, space)), space, settings, 0, Cache())
        for name, candidate in candidates.items():
            steps = space.steps(candidate)
            try:
                member = fitter.fit_to_all_features(steps[len(steps) // 2], name in space.models)
            except FAILURES:
                continue
            if member.equation:
                linear.add(name)
            if stored and (failure := _storage_failure(member, space)):
                if (
                    name in (*settings.models, *settings.preprocess)
                    or name not in registry.installed
                ):
                    raise AutoMLError(failure)
                failures[name] = failure
    space = replace(
        space,
        models={name: model for name, model in space.models.items() if name not in failures},
        transformers={n: each for n, each in space.transformers.items() if n not in failures},
        preprocess=tuple(name for name in space.preprocess if name not in failures),
        linear=frozenset(linear - failures.keys()),
    )
    return space, [
        Problem.note("broken_plugin", f"{f} It was left out.") for f in failures.values()
    ]


def _few_rows(data: Dataset, space: Space) -> Ints:
    """Some of each class."""
    strata = space.task.strata(data.y)
    strata = np.zeros(len(data), dtype=np.intp) if strata is None else strata
    kinds, shuffled = np.unique(strata), np.random.default_rng(0).permutation(len(data))
    each = max(ROWS // len(kinds), 3)
    return np.sort(np.concatenate([shuffled[strata[shuffled] == kind][:each] for kind in kinds]))


def _storage_failure(member: Member, space: Space) -> str | None:
    """Why the member's transformer or, if it has none, its estimator cannot be stored."""
    record: Buildable = space.models[member.model]
    fitted, params = member.estimator, member.params
    if step := member.preprocessor:
        record, fitted, params = space.transformers[step.name], step.transformer, step.params
    try:
        document = json.loads(json.dumps(dump_estimator(fitted), allow_nan=False))
        load_estimator(record, space.task.name, params, document)
    except FAILURES as error:
        advice = "" if isinstance(error, AutoMLError) else " Give its estimator `dump` and `load`."
        return (
            f"The {record.kind} {record.name!r} cannot be stored and opened again, so a run that "
            f"it won could not predict. {cause(error)}{advice}"
        )
    return None

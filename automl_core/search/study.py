"""One search as one Optuna study, by ask and tell over a conditional space."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    distribution_to_json,
)
from optuna.trial import TrialState

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import Candidate, StudyLog, Trial
from automl_core.plugin import calls
from automl_core.plugin.ranges import readable
from automl_core.search.budget import extra_trials
from automl_core.search.space import Space
from automl_core.search.trials import Search


def tune(train: Dataset, space: Space, settings: Settings, seed: int, threads: int = 1) -> Search:
    """The finished trials of one search, which is given training rows and nothing else."""
    search = Search(train, space, settings, seed, threads)
    for name, model in space.models.items():
        if model.baseline:
            search.run(space.start(name), "baseline")
    if not space.contenders:
        return search
    try:
        with calls.quiet_optuna():
            search.study = _run_study(search, space, settings.trials or 0, seed)
    except calls.FAILURES as error:  # what a trial raises is kept as its failure
        message = f"The sampler {space.sampler.name!r} failed. {calls.cause(error)}"
        raise AutoMLError(message) from error
    if not any(trial.candidate.strategy for trial in search.ranked()):
        causes = list(dict.fromkeys(trial.failure for trial in search.trials if trial.failure))
        raise AutoMLError(
            f"Every trial failed. Mend the plugin, or choose another. {' '.join(causes[:2])}"
        )
    return search


def _run_study(search: Search, space: Space, n_trials: int, seed: int) -> StudyLog:
    study = optuna.create_study(
        sampler=calls.new_sampler(space.sampler, seed),
        direction="minimize" if search.inner.metric.sign > 0 else "maximize",
    )
    _enqueue(study, search, space, n_trials)
    distributions, answered = _distributions(search, space), list[int]()
    for _ in range(n_trials):
        asked = study.ask()
        candidate = _suggest_candidate(asked, distributions, search, space)
        trial = search.run(candidate, asked.user_attrs.get("origin", "sampler"))
        _report_path(asked, distributions, trial, space)
        if trial.inner is None or trial.number in answered:
            # TPE steers away from a pruned trial. It ignores a failed one, and would ask again.
            study.tell(asked, state=TrialState.PRUNED)
        else:
            study.tell(asked, trial.inner.value)
        answered.append(trial.number)
    return StudyLog({name: distribution_to_json(d) for name, d in distributions.items()}, answered)


def _enqueue(study: optuna.Study, search: Search, space: Space, n_trials: int) -> None:
    """Queues every model's starts, and the extra trials of a model that declares none.

    Those go first. TPE learns from the best trials of the whole study, so among better models it
    would learn nothing of this one. Most keep the start's features, to show what a parameter does.
    """
    extra = extra_trials(space, n_trials)
    for start in sorted(space.starts[:n_trials], key=lambda start: start.model not in extra):
        start = space.preprocessed(search.with_most_features(start), space.preprocess[0], {})
        study.enqueue_trial(start.study_params, {"origin": "start"})
        count, same_features = extra.get(start.model, 0), replace(start, params={}).study_params
        for number in range(count):
            study.enqueue_trial(same_features if number < 0.75 * count else {"model": start.model})


def _distributions(search: Search, space: Space) -> dict[str, BaseDistribution]:
    """Every parameter of the study, under the names of `Candidate.study_params`."""
    found: dict[str, BaseDistribution] = {
        "model": CategoricalDistribution(space.contenders),
        "preprocess": CategoricalDistribution(space.preprocess),
        "strategy": CategoricalDistribution(list(space.strategies)),
    }
    for plugin in [*space.contenders, *space.transformers]:
        found |= {f"{plugin}.{name}": d for name, d in space.searched(plugin).items()}
    for model in space.contenders:
        if path := space.path(model):
            found[f"{model}.{path[0]}"] = _spanning(path[1])
    sized = [strategy for strategy, record in space.strategies.items() if record.scorer != "none"]
    for strategy in sized:
        scorers = [each.scorer for each in space.selections if each.strategy == strategy]
        found[f"{strategy}.scorer"] = CategoricalDistribution(scorers)
    if sized:
        found["k"] = _spanning([k for strategy in sized for k in search.sizes[strategy]])
    return found


def _suggest_candidate(
    asked: optuna.Trial, distributions: dict[str, BaseDistribution], search: Search, space: Space
) -> Candidate:
    """The model with its parameters, then the transformer with its own, then the features."""

    def suggest(name: str) -> Any:
        value = _suggest(asked, name, distributions[name])
        return value if asked.user_attrs else readable(value, distributions[name])

    def params(plugin: str) -> Params:
        return {name: suggest(f"{plugin}.{name}") for name in space.searched(plugin)}

    model = suggest("model")
    candidate = Candidate(model, space.params(model, params(model)))
    if (preprocess := suggest("preprocess")) in space.transformers:
        candidate = space.preprocessed(candidate, preprocess, params(preprocess))
    if space.models[model].prespecified:
        return search.with_most_features(candidate)
    strategy = suggest("strategy")
    if space.strategies[strategy].scorer == "none":
        return replace(candidate, strategy=strategy)
    scorer, wanted = suggest(f"{strategy}.scorer"), suggest("k")
    k = min(search.sizes[strategy], key=lambda size: abs(math.log(size / wanted)))
    return replace(candidate, strategy=strategy, scorer=scorer, k=k)


def _report_path(
    asked: optuna.Trial, distributions: dict[str, BaseDistribution], trial: Trial, space: Space
) -> None:
    """Makes the best value on the path, such as λ, a parameter of the study's trial."""
    if trial.inner and (path := space.path(trial.candidate.model)):
        name, best = f"{trial.candidate.model}.{path[0]}", trial.candidate.params[path[0]]
        whole = isinstance(distributions[name], IntDistribution)
        suggest: Callable[..., Any] = asked.suggest_int if whole else asked.suggest_float
        suggest(name, best, best, log=True)  # a range of one value is not sampled


def _suggest(asked: optuna.Trial, name: str, d: BaseDistribution) -> Any:
    if isinstance(d, FloatDistribution):
        return asked.suggest_float(name, d.low, d.high, step=d.step, log=d.log)
    if isinstance(d, IntDistribution):
        return asked.suggest_int(name, d.low, d.high, step=d.step, log=d.log)
    assert isinstance(d, CategoricalDistribution)
    return asked.suggest_categorical(name, d.choices)


def _spanning(values: Any) -> BaseDistribution:
    kind = IntDistribution if all(isinstance(value, int) for value in values) else FloatDistribution
    return kind(min(values), max(values), log=True)

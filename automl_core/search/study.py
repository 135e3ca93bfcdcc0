"""One search as one Optuna study, by ask and tell over a conditional space.

Its number of trials follows from declared costs, and reads no clock.
"""

import math
from dataclasses import replace
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, distribution_to_json
from optuna.trial import TrialState

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params
from automl_core.core.trials import Candidate, StudyLog
from automl_core.plugin import calls
from automl_core.plugin.ranges import readable, spanning, suggest
from automl_core.search.space import Space
from automl_core.search.trials import Search

FEWEST_PROPOSALS, MOST_PROPOSALS = 3, 8  # a small table cannot tell many candidates apart
PROPOSALS_COST = 200  # milliseconds for all of them in one fold, at the costliest model
TRANSFORMER_PROPOSALS = 4  # more for each transformer
EXTRA_EACH, MOST_EXTRA = 12, 36  # for each parameter of a model that declares no starts
EXTRA_SHARE = 0.75  # of the trials after the starts, at most


def tune(search: Search) -> StudyLog | None:
    """Runs the search's trials. It has no study if it has no model but the baseline."""
    space = search.space
    for name, model in space.models.items():
        if model.baseline:
            search.run(space.start(name), "baseline")
    if not space.contenders:
        return None
    try:
        with calls.quiet_optuna():
            log = _run_study(search, space.settings.trials or 0)
    except calls.FAILURES as error:  # what a trial raises is kept as its failure
        message = f"The sampler {space.sampler.name!r} failed. {calls.cause(error)}"
        raise AutoMLError(message) from error
    if not search.with_features():
        causes = list(dict.fromkeys(trial.failure for trial in search.trials if trial.failure))
        raise AutoMLError(
            f"Every trial failed. Mend the plugin, or choose another. {' '.join(causes[:2])}"
        )
    return log


def _run_study(search: Search, n_trials: int) -> StudyLog:
    study = optuna.create_study(
        sampler=calls.new_sampler(search.space.sampler, search.seed),
        direction="minimize" if search.inner.metric.sign > 0 else "maximize",
    )
    _enqueue(study, search, n_trials)
    distributions, answered = _distributions(search), list[int]()
    for _ in range(n_trials):
        asked = study.ask()
        candidate = _suggest_candidate(asked, distributions, search)
        trial = search.run(candidate, asked.user_attrs.get("origin", "sampler"))
        if trial.inner and (path := search.space.path(candidate.model)):
            # The path's best value, such as λ, joins the trial: a range of one is not sampled.
            name, best = f"{candidate.model}.{path.name}", trial.candidate.params[path.name]
            suggest(asked, name, spanning(path.values, only=best))
        if trial.inner is None or trial.number in answered:
            # TPE steers away from a pruned trial. It ignores a failed one, and would ask again.
            study.tell(asked, state=TrialState.PRUNED)
        else:
            study.tell(asked, trial.inner.value)
        answered.append(trial.number)
    return StudyLog({name: distribution_to_json(d) for name, d in distributions.items()}, answered)


def _distributions(search: Search) -> dict[str, BaseDistribution]:
    """Every parameter of the study, under the names of `Candidate.study_params`."""
    space = search.space
    found: dict[str, BaseDistribution] = {
        "model": CategoricalDistribution(space.contenders),
        "preprocess": CategoricalDistribution(space.preprocess),
        "strategy": CategoricalDistribution(list(space.strategies)),
    }
    for plugin in [*space.contenders, *space.transformers]:
        found |= {f"{plugin}.{name}": d for name, d in space.searched(plugin).items()}
    for model in space.contenders:
        if path := space.path(model):
            found[f"{model}.{path.name}"] = spanning(path.values)
    for strategy in search.sizes:
        scorers = [scorer for each, scorer in space.selections if each == strategy]
        found[f"{strategy}.scorer"] = CategoricalDistribution(scorers)
    if search.sizes:
        found["k"] = spanning([k for sizes in search.sizes.values() for k in sizes])
    return found


def _suggest_candidate(
    asked: optuna.Trial, distributions: dict[str, BaseDistribution], search: Search
) -> Candidate:
    """The model with its parameters, then the transformer with its own, then the features."""
    space = search.space

    def value(name: str) -> Any:
        found = suggest(asked, name, distributions[name])
        return found if asked.user_attrs else readable(found, distributions[name])

    def params(plugin: str) -> Params:
        return {name: value(f"{plugin}.{name}") for name in space.searched(plugin)}

    model = value("model")
    candidate = Candidate(model, space.params(model, params(model)))
    if (preprocess := value("preprocess")) in space.transformers:
        candidate = space.preprocessed(candidate, preprocess, params(preprocess))
    if space.models[model].prespecified:
        return search.with_most_features(candidate)
    if (strategy := value("strategy")) in space.unscored:
        return replace(candidate, strategy=strategy)
    scorer, wanted = value(f"{strategy}.scorer"), value("k")
    k = min(search.sizes[strategy], key=lambda size: abs(math.log(size / wanted)))
    return replace(candidate, strategy=strategy, scorer=scorer, k=k)


def _enqueue(study: optuna.Study, search: Search, n_trials: int) -> None:
    """Queues every model's starts, and the extra trials of a model that declares none.

    Those go first. TPE learns from the best trials of the whole study, so among better models it
    would learn nothing of this one. Most keep the start's features, to show what a parameter does.
    """
    space, extra = search.space, _extra_trials(search.space)
    room = EXTRA_SHARE * max(n_trials - len(space.starts), 0)
    share = min(room / (sum(extra.values()) or 1), 1)
    for start in sorted(space.starts[:n_trials], key=lambda start: start.model not in extra):
        start = space.preprocessed(search.with_most_features(start), space.preprocess[0], {})
        study.enqueue_trial(start.study_params, {"origin": "start"})
        count = int(share * extra.get(start.model, 0))
        same_features = replace(start, params={}).study_params
        for number in range(count):
            study.enqueue_trial(same_features if number < 0.75 * count else {"model": start.model})


def _extra_trials(space: Space) -> dict[str, int]:
    """By model with no starts, the trials that it wants: its middle can be far from its best."""
    free = {m: len(space.searched(m)) for m in space.contenders if not space.models[m].starts}
    return {model: min(EXTRA_EACH * count, MOST_EXTRA) for model, count in free.items() if count}


def usual_trials(space: Space) -> int:
    """The default number: the starts, any extra trials, and a few proposals.

    Where the starts are good, proposals gain mostly by finding a subset of the features. So there
    is one for each doubling of the features, and fewer if the models are costly.
    """
    rows, features = space.shape.rows, space.shape.features
    costs = (space.cost(model, rows, math.isqrt(features)) for model in space.contenders)
    affordable = int(PROPOSALS_COST / max(costs, default=1))
    proposals = max(min(features.bit_length(), affordable, MOST_PROPOSALS), FEWEST_PROPOSALS)
    proposals += TRANSFORMER_PROPOSALS * len(space.transformers)
    extra = sum(_extra_trials(space).values())
    return len(space.starts) + max(proposals + extra, math.ceil(extra / EXTRA_SHARE))

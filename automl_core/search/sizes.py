"""One model at several numbers of features, each tuned on a search's inner folds."""

from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter

from automl_core.core.trials import Candidate, Trial
from automl_core.search.space import Space
from automl_core.search.trials import Search

SIZES = (1, 2, 5, 10, 20, 50, 200)  # beyond the kept features


def trials_by_size(search: Search, space: Space, kept: int) -> Iterator[tuple[int | None, Trial]]:
    """The best additive model, or else the best model, with the best way of choosing features.

    None stands for all the features. It adds trials to the search, so call it after every choice.
    """
    ranked = [trial.candidate for trial in search.ranked() if trial.candidate.strategy]
    if not (selecting := next((own for own in ranked if own.scorer), None)):
        return
    model = next((own for own in ranked if own.model in space.linear), ranked[0])
    sized = replace(model, strategy=selecting.strategy, scorer=selecting.scorer)
    largest = search.with_most_features(sized)
    offered = search.sizes[str(sized.strategy)]
    for k in offered:
        if k - kept in SIZES and k != largest.k:
            yield k, _tuned(search, space, replace(sized, k=k))
    last = largest.k if largest.k and largest.k < search.fitter.feature_count else None
    yield last, _tuned(search, space, replace(sized, k=last) if last in offered else largest)


def _tuned(search: Search, space: Space, candidate: Candidate) -> Trial:
    """At the best value of its path. The search may have tried it already."""
    swept = dict.fromkeys(space.path_range(candidate.model))
    for trial in search.ranked():
        own = trial.candidate
        alike = {**own.params, **swept} == {**candidate.params, **swept}
        if alike and replace(own, params=candidate.params) == candidate:
            return trial
    start, path = perf_counter(), search.inner.path(candidate)
    return search.record(path.steps[path.best], "path", path.outputs[path.best], start)

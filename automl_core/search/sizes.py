"""One model at several numbers of features, each tuned on a search's inner folds."""

from collections.abc import Iterator
from dataclasses import replace

from automl_core.core.problems import AutoMLError
from automl_core.core.trials import Candidate, Trial
from automl_core.search.space import Space
from automl_core.search.trials import Search

SIZES = (1, 2, 5, 10, 20, 50, 200)  # beyond the kept features


def trials_by_size(search: Search, space: Space, kept: int) -> Iterator[tuple[int | None, Trial]]:
    """The best linear model, or else the best model, with the best way of choosing features.

    None stands for all the features. It adds trials to the search, so call it after every choice.
    """
    ranked = [trial.candidate for trial in search.ranked() if trial.candidate.strategy]
    selections = [(c.strategy, c.scorer) for c in ranked if c.scorer]
    selections += [(each.strategy, each.scorer) for each in space.selections if each.scorer]
    if not selections:
        return
    model = next((c for c in ranked if c.model in space.linear), ranked[0])
    sized = replace(model, strategy=selections[0][0], scorer=selections[0][1])
    largest = search.with_most_features(sized)
    offered = search.sizes[str(sized.strategy)]
    for k in offered:
        if k - kept in SIZES and k != largest.k:
            yield k, _trial(search, replace(sized, k=k))
    last = largest.k if largest.k and largest.k < search.fitter.feature_count else None
    yield last, _trial(search, replace(sized, k=last) if last in offered else largest)


def _trial(search: Search, candidate: Candidate) -> Trial:
    trial = search.run(candidate, "path")
    if trial.failure:
        raise AutoMLError(trial.failure)
    return trial

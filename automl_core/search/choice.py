"""Which of a search's trials make its model, its simple model, and its model of each size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Estimate
from automl_core.core.trials import Choice, Trial
from automl_core.search.trials import Search
from automl_core.stats.intervals import SINGLE_REPEAT, critical

ROUNDS = 25  # of adding one trial to the blend; the best round is kept
MOST_CANDIDATES = 20  # trials that a blend may draw on, beside each model's best
IMPOSSIBLE = 0.01  # the share of negative prices, say, from which the simple model needs a log link
REPORTED_SIZES = (1, 2, 5, 10, 20, 50, 200)  # beyond the kept features


def mean_of(*trials: Trial) -> Choice:
    return Choice(trials, (1 / len(trials),) * len(trials))


def choose(search: Search) -> Choice:
    """The trials that make the search's model, with their weights."""
    space, ranked = search.space, search.ranked()
    if space.prespecified:
        return mean_of(search.with_features()[0])
    if space.settings.select == "simplest":
        close = _close_to(ranked[0], search)
        near = [trial for trial in ranked if close(trial.inner)]
        return mean_of(
            min(near, key=lambda t: (t.size, space.models[t.candidate.model].complexity))
        )
    if space.settings.blend is None:
        return _weighted(search)
    best = search.best_of_each_model()[: space.settings.blend]
    blends = [mean_of(*best[:count]) for count in range(1, len(best) + 1)]
    blends = [blend for blend in blends if search.within_limit(blend.trials)]
    return min(blends, key=lambda blend: search.inner.loss(search.inner_output(blend)))


def _weighted(search: Search) -> Choice:
    """A blend: each round adds the trial that helps most, even again (Caruana et al. 2004)."""
    inner, task = search.inner, search.space.task
    pool = {t.number: t for t in [*search.ranked()[:MOST_CANDIDATES], *search.best_of_each_model()]}
    trials = list(pool.values())
    outputs = [inner.output(trial.candidate) for trial in trials]
    if inner.metric.squared:
        y, weights = inner.info.y, inner.info.relative_weights
        roots = 1.0 if weights is None else np.sqrt(weights)[:, None]
        residuals = np.stack([(roots * task.residuals(y, o, weights)).ravel() for o in outputs])
        products = residuals @ residuals.T

    def losses(counts: Floats) -> Floats:
        """The blend's loss with one more of each trial."""
        if inner.metric.squared:
            totals = counts @ products @ counts + 2 * products @ counts + products.diagonal()
            return np.asarray(totals / (counts.sum() + 1) ** 2)
        total = np.tensordot(counts, outputs, 1)
        return np.array([inner.loss((total + each) / (counts.sum() + 1)) for each in outputs])

    counts, rounds = np.zeros(len(trials)), []
    for _ in range(ROUNDS):
        found, members = losses(counts), [trials[at] for at in np.flatnonzero(counts)]
        helpful = np.argsort(found, kind="stable")
        added = next(at for at in helpful if search.within_limit([*members, trials[at]]))
        counts[added] += 1
        rounds.append((found[added], counts.copy()))
    _, counts = min(rounds, key=lambda pair: pair[0])
    used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return Choice(tuple(trials[at] for at in used), tuple((counts[used] / counts.sum()).tolist()))


def choose_simple(search: Search) -> Choice | None:
    """The linear model with the fewest features, within a standard error of the best linear one.

    A stronger penalty can drop features too, so each model's best path is looked along. Curves are
    harder to read than lines, so they must be clearly better.
    """
    space, inner = search.space, search.inner
    if not (linear := [trial for trial in search.ranked() if space.has_equation(trial.candidate)]):
        return None
    always_positive = space.shape.amounts and inner.info.y.min() > 0
    if always_positive and (inner.output(linear[0].candidate) <= 0).mean() > IMPOSSIBLE:
        linear = [t for t in linear if space.models[t.candidate.model].amounts] or linear
    straight = [t for t in linear if space.models[t.candidate.model].input != "splines"]
    if straight and not _clearly_better(linear[0], straight[0], search):
        linear = straight
    close = _close_to(linear[0], search)
    near = [trial for trial in linear if close(trial.inner)]
    chosen = min(near, key=lambda trial: trial.size)
    fewest, sparser, start = len(search.refit(chosen).features) or np.inf, None, perf_counter()
    for model in dict.fromkeys(trial.candidate.model for trial in near):
        along = zip(search.paths[model].steps, search.paths[model].outputs, strict=True)
        first = next(((step, out) for step, out in along if close(inner.estimate(out))), None)
        if first and 0 < (count := len(search.fit(first[0]).features)) < fewest:
            fewest, sparser = count, first
    if sparser is None:
        return mean_of(chosen)
    step, output = sparser
    known = next((trial for trial in linear if trial.candidate == step), None)
    return mean_of(known or search.record(step, "path", output, start))


def _clearly_better(one: Trial, other: Trial, search: Search) -> bool:
    """Whether its gain in squared error, row by row, is above that gain's standard error."""
    rows = search.inner.info
    ours, theirs = (
        search.space.task.squared_errors(rows.y, search.inner.output(t.candidate), rows.weights)
        for t in (one, other)
    )
    gains = (theirs - ours) * (1 if rows.weights is None else rows.weights)
    return bool(gains.mean() > gains.std() / math.sqrt(len(gains)))


def _close_to(best: Trial, search: Search) -> Callable[[Estimate | None], bool]:
    """Whether a score is within one standard error of this trial's."""
    assert best.inner is not None
    sign = search.inner.metric.sign
    # An inner score's interval is wider than that of independent rows.
    widening = 2 * critical(search.space.settings.confidence) * math.sqrt(SINGLE_REPEAT)
    limit = sign * best.inner.value + (best.inner.high - best.inner.low) / widening
    return lambda score: score is not None and sign * score.value <= limit


def trials_by_size(search: Search) -> Iterator[tuple[int, Trial]]:
    """The best linear model, or else the best model, at several numbers of features.

    It takes the best way of choosing them. It adds trials, so call it after every choice.
    """
    space, ranked = search.space, [trial.candidate for trial in search.with_features()]
    if not space.selections:
        return
    tried = ((each.strategy, each.scorer) for each in ranked if each.strategy and each.scorer)
    strategy, scorer = next(tried, space.selections[0])
    model = next((each for each in ranked if each.model in space.linear), ranked[0])
    sized = replace(model, strategy=strategy, scorer=scorer)
    largest = search.with_most_features(model)
    offered, kept = search.sizes[strategy], len(space.settings.keep)
    reported = [k for k in offered if k - kept in REPORTED_SIZES and k != largest.k]
    candidates = {k: replace(sized, k=k) for k in reported}
    if largest.k and largest.k < search.fitter.feature_count:
        candidates[largest.k] = replace(sized, k=largest.k) if largest.k in offered else largest
    else:
        candidates[len(search.train.table.layout.features)] = largest
    for k, candidate in candidates.items():
        trial = search.run(candidate, "path")
        if trial.failure:
            raise AutoMLError(trial.failure)
        yield k, trial

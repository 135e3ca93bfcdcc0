"""The rules for a search strategy."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.plugin.calls import NO_FEATURES
from automl_core.plugin.conformance.rules import Case, check_record, require
from automl_core.plugin.contracts import SearchStrategy

SCORES = {
    "one feature": np.array([1.0]),
    "features with distinct scores": np.array([0.3, -1.0, 2.0, 0.0, 0.9, 5.0, 1.5]),
    "features with equal scores": np.zeros(5),
    "features of which some score -inf": np.array([-np.inf, 1.0, -np.inf, 2.0]),
    "100 features": np.sin(np.arange(100.0)),
}


def check_strategy(strategy: SearchStrategy) -> None:
    """Runs the strategy on made-up scores.

    Parameters
    ----------
    strategy : SearchStrategy

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(strategy, SearchStrategy)
    for description, scores in SCORES.items():
        most = min(len(scores), strategy.max_size or len(scores), 10)
        sizes = [len(scores)] if strategy.scorer == "none" else sorted({1, (most + 1) // 2, most})
        for max_size in sizes:
            _check(strategy, scores, max_size, f"on {description} (max_size={max_size})")


def _check(strategy: SearchStrategy, scores: Floats, max_size: int, situation: str) -> None:
    rule, count = Case(strategy, situation).rule, len(scores)

    def score(candidates: Ints, given: Ints = NO_FEATURES) -> Floats:
        asked = scores[np.asarray(candidates, dtype=np.intp)]
        return np.asarray(asked / (1 + len(given)))

    def subsets() -> list[Ints]:
        found = []
        for subset in islice(strategy.search(score, count, max_size), count + 1):  # it may not end
            require(isinstance(subset, Collection), "It gives features. Yield whole subsets.")
            found.append(np.sort(list(subset)))
        return found

    with rule("runs"):
        found = subsets()
    with rule("valid subsets"):
        for subset in found:
            whole = subset.dtype.kind in "iu" and 0 < len(subset) == len(set(subset))
            complaint = f"{subset.tolist()} is not a set of whole numbers from 0 to {count - 1}."
            require(whole and subset[0] >= 0 and subset[-1] < count, complaint)
    with rule("sizes"):
        sizes = [len(subset) for subset in found]
        require(sizes, "It yields no subset.")
        require(len(set(sizes)) == len(sizes), "It yields two subsets of one size.")
        require(max(sizes) <= max_size, f"It yields a subset of {max(sizes)} features.")
        single = strategy.scorer != "none" or len(sizes) == 1
        require(single, 'With `scorer="none"`, it must yield exactly one subset.')
    with rule("repeatable"):
        same = [subset.tolist() for subset in subsets()] == [subset.tolist() for subset in found]
        require(same, "The same scores gave other subsets. Fix any seed.")

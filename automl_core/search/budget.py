"""How many trials a search gets. These rules count declared costs, and read no clock."""

import math

from automl_core.search.space import Space

FEWEST_PROPOSALS, MOST_PROPOSALS = 3, 8  # a small table cannot tell many candidates apart
PROPOSALS_COST = 200  # milliseconds for all of them in one fold, at the costliest model
TRANSFORMER_PROPOSALS = 4  # more for each transformer
EXTRA_EACH, MOST_EXTRA = 12, 36  # for each parameter of a model that declares no starts
EXTRA_SHARE = 0.75  # of the trials after the starts, at most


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
    extra = sum(_wanted(space).values())
    return len(space.starts) + max(proposals + extra, math.ceil(extra / EXTRA_SHARE))


def extra_trials(space: Space, trials: int) -> dict[str, int]:
    """By model, how many of these trials are set aside for those that declare no starts."""
    wanted, room = _wanted(space), EXTRA_SHARE * max(trials - len(space.starts), 0)
    share = min(room / (sum(wanted.values()) or 1), 1)
    return {model: int(share * count) for model, count in wanted.items()}


def _wanted(space: Space) -> dict[str, int]:
    """Such a model starts at the middle of its space, which can be far from its best."""
    free = {m: len(space.searched(m)) for m in space.contenders if not space.models[m].starts}
    return {model: min(EXTRA_EACH * count, MOST_EXTRA) for model, count in free.items() if count}

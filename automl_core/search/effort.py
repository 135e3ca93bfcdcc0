"""Which models may have the next trial. The rules count trials and declared costs, never time."""

from collections import Counter, defaultdict

from automl_core.core.trials import Trial
from automl_core.search.space import Space
from automl_core.search.trials import Search, standard_error

OWED_EACH = 12  # proposals for each searched parameter of a model that declares no starts
MOST_OWED = 36
OWED_SHARE = 0.75  # of the sampler's proposals, at most
OWED_FEATURES = 0.25  # the last share of a model's owed proposals, which try subsets
FEWEST_FREE = 6
NEAR = 0.5  # of the highest priority: the sampler chooses among the models that reach this


def owed(space: Space) -> dict[str, int]:
    """The middle of a space can be poor, so such a model is tuned before it is judged."""
    untuned = (name for name in space.contenders if not space.models[name].starts)
    return {name: min(OWED_EACH * len(space.searched(name)), MOST_OWED) for name in untuned}


def usual_trials(space: Space) -> int:
    """The sampler makes more trials than all else: the starts, the baseline and the simple model.

    That is few on purpose. A small table cannot tell many candidates apart.
    """
    starts, debts = len(space.starts), sum(owed(space).values())
    return starts + max(max(starts + 2, FEWEST_FREE) + debts, round(debts / OWED_SHARE))


class Effort:
    """A model's priority is its promise, over what it has cost so far and would cost again."""

    def __init__(self, search: Search, space: Space, proposals: int) -> None:
        self._search, self._space = search, space
        self._owed, self._reserved = Counter(owed(space)), int(OWED_SHARE * proposals)
        self._spent: dict[str, float] = defaultdict(float)

    def take_owed(self) -> str | None:
        """The model that is owed most, if any is."""
        if not (self._reserved and +self._owed):
            return None
        [(name, _)] = self._owed.most_common(1)
        self._owed[name] -= 1
        self._reserved -= 1
        return name

    def is_tuned(self, model: str) -> bool:
        """Whether it has had enough of its owed proposals to spend the rest on features."""
        return self._owed[model] < OWED_FEATURES * owed(self._space)[model]

    def spend(self, model: str, k: int | None) -> None:
        self._spent[model] += self._search.inner.cost(model, k)

    def eligible(self) -> list[str]:
        by_model: dict[str, list[Trial]] = defaultdict(list)
        for trial in self._search.ranked():
            if trial.candidate.strategy:
                by_model[trial.candidate.model].append(trial)
        if not by_model:
            return self._space.contenders  # other parameters may work where the starts failed
        leader = next(iter(by_model.values()))[0]
        priorities = {
            name: self._promise(own, leader) / (self._spent[name] + self._search.inner.cost(name))
            for name, own in by_model.items()
        }
        highest = max(priorities.values())
        return [name for name, priority in priorities.items() if priority >= NEAR * highest]

    def _promise(self, own: list[Trial], leader: Trial) -> float:
        """It falls with the standard errors by which a model trails, less its latest gain."""
        best, sign = own[0], self._search.inner.metric.sign
        before = next((trial for trial in own if trial.number < best.number), best)
        improving = sum(trial.number > best.number for trial in own) < 2
        assert best.inner and before.inner and leader.inner  # noqa: PT018
        gain = sign * (before.inner.value - best.inner.value) * improving
        gap = max(sign * (best.inner.value - leader.inner.value) - gain, 0)
        error = standard_error(leader.inner, self._space.scoring.confidence)
        return 1 / (1 + gap / (error or 1e-300))

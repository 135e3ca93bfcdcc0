"""From a time limit to a number of trials. It is the one place where a clock decides anything."""

from dataclasses import replace
from time import perf_counter

from automl_core.core.problems import Problem, remedy
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.search.space import Space
from automl_core.search.study import tune
from automl_core.search.threads import single_threaded

MOST_TIMED_TRIALS = 200  # beyond this, the sampler's own time outgrows what a pilot measured


def affordable_trials(
    data: Dataset, space: Space, settings: Settings, limit: float, rounds: int, most: int | None
) -> tuple[int, Problem]:
    """For `rounds` searches in turn. It times a short search, and uses nothing else of it."""
    fewest = max(len(space.contenders), 1)
    start = perf_counter()
    with single_threaded():
        tune(data, space, replace(settings, trials=2 * fewest), settings.seed)
    pilot = perf_counter() - start
    affordable = int((limit - pilot) / (pilot / (2 * fewest) * rounds))
    trials = max(min(affordable, most or MOST_TIMED_TRIALS), fewest)
    message = f"The time limit of {limit:g} s became {trials} trials."
    if affordable < fewest:
        message += " Even that will take longer: use fewer outer folds or models."
    return trials, Problem.settled(
        "time_limit", message, remedy("To repeat this run", trials=trials)
    )

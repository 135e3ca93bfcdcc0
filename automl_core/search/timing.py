"""From a time limit to a number of trials. It is the one place where a clock decides anything."""

from dataclasses import replace
from time import perf_counter

from automl_core.core.problems import Problem, remedy
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.search.space import Space
from automl_core.search.study import tune
from automl_core.search.threads import single_threaded

MOST_TIMED_TRIALS = 200  # beyond this, the sampler's time outgrows what a pilot measured
PILOT_PROPOSALS = 2


def affordable_trials(
    data: Dataset, space: Space, settings: Settings, limit: float, rounds: int, most: int | None
) -> tuple[int, Problem]:
    """The trials that `rounds` searches in turn can each have, by the time of a short search.

    Further trials go mostly to the leading models, so they are priced as the pilot's best two.
    """
    fewest = max(len(space.contenders), 1)
    tried, start = fewest + PILOT_PROPOSALS, perf_counter()
    with single_threaded():
        search = tune(data, space, replace(settings, trials=tried), settings.seed)
    pilot = perf_counter() - start
    each = max(pilot / tried, *(trial.seconds for trial in search.best_of_each_model()[:2]))
    seconds = (limit - pilot) / rounds  # for each search
    affordable = int(
        tried + (seconds - pilot) / each if seconds > pilot else tried * seconds / pilot
    )
    trials = max(min(affordable, most or MOST_TIMED_TRIALS), fewest)
    message = f"The time limit of {limit:g} s became {trials} trials."
    if affordable < fewest:
        message += " Even that will take longer: use fewer outer folds or models."
    return trials, Problem.settled(
        "time_limit", message, remedy("To repeat this run", trials=trials)
    )

"""The rules for a sampler."""

import optuna

from automl_core.plugin import calls
from automl_core.plugin.conformance.rules import Case, check_record, require
from automl_core.plugin.contracts import Sampler

TRIALS = 15


def check_sampler(sampler: Sampler) -> None:
    """Runs a small study over a conditional space twice, from one seed.

    Parameters
    ----------
    sampler : Sampler

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(sampler, Sampler)
    case = Case(sampler, "on a conditional space")
    with case.rule("runs"):
        first = _proposals(sampler)
    with case.rule("repeatable"):
        require(_proposals(sampler) == first, "One seed gave two studies. Pass it to the sampler.")


def _proposals(sampler: Sampler) -> list[dict[str, object]]:
    with calls.quiet_optuna():
        study = optuna.create_study(sampler=calls.new_sampler(sampler, 0))
        for _ in range(TRIALS):
            trial = study.ask()
            if trial.suggest_categorical("model", ["a", "b"]) == "a":
                study.tell(trial, trial.suggest_float("a.x", 0.1, 10, log=True))
            else:
                study.tell(trial, trial.suggest_int("b.n", 1, 9))
    return [trial.params for trial in study.trials]

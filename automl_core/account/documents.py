"""The JSON shapes of results. A key, once published, stays."""

from collections.abc import Mapping

from automl_core.account.account import Account
from automl_core.account.telling import account_of, account_of_evaluation
from automl_core.core.documents import to_document
from automl_core.core.outcome import Evaluation, Outcome
from automl_core.core.records import Document, Estimate
from automl_core.core.trials import Choice, Trial
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Summary
from automl_core.store.trials import StoredTrial

TRIAL_COLUMNS = (
    *("outer_repeat", "outer_fold", "model", "scorer", "strategy", "k", "params", "metric"),
    *("inner_score", "inner_low", "inner_high", "trial", "size", "winner", "failure", "seconds"),
    *("origin", "weight", "simple", "transformer", "transformer_params"),
)
"""Those of the `trial_results` view."""
_NO_OUTCOME = Outcome("", {}, {}, "not_shown", (), (), ())


def run_document(run: Run) -> Document:
    """One entry of `automl runs --json`."""
    setup = run.setup
    return {
        "run": run.id,
        "name": run.name,
        "status": run.status,
        "task": setup.task,
        "target": setup.target,
        "rows": setup.rows,
        "features": setup.features,
        "data": setup.data_path,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "searches": {"finished": run.finished_searches, "planned": setup.planned_searches},
        "metric": run.metric.name if run.metric else None,
        "estimate": to_document(run.estimate) if run.estimate else None,
        "verdict": run.verdict,
    }


def summary_document(summary: Summary) -> Document:
    """What `search --json` and `show --json` print. An unfinished run has the same keys."""
    setup, outcome, choice = summary.run.setup, summary.outcome or _NO_OUTCOME, summary.choice
    document = run_document(summary.run) | {
        "classes": setup.classes,
        "estimates": outcome.estimates,
        "baseline": outcome.baseline,
        "verdicts": outcome.verdicts,
        "subgroups": outcome.subgroups,
        **_told(account_of(summary) if choice else None),
        "test_estimates": summary.test,
        "evaluations": [evaluation_document(each, summary.run.id) for each in summary.evaluations],
        "optimistic": {"inner": choice.inner, "training": choice.training} if choice else None,
        "model": _final_model(choice) if choice else None,
        "simple_model": _simple_model(summary.simple, outcome) if summary.simple else None,
        "families": outcome.leaderboard,
        "confusion": outcome.confusion,
        "warnings": [problem.dump() for problem in summary.problems],
        "settings": setup.settings,
        "versions": setup.versions,
    }
    return to_document(document)


def evaluation_document(evaluation: Evaluation, run: int | None) -> Document:
    """What `evaluate --json` prints. The keys that it shares with a summary mean the same."""
    outcome = evaluation.outcome
    document = {
        "run": run,
        "evaluation": evaluation.number,
        "evaluated_at": evaluation.evaluated_at,
        "data": evaluation.data_path,
        "simple": evaluation.simple,
        "target": evaluation.target,
        "rows": evaluation.rows,
        "classes": evaluation.classes,
        "positive": evaluation.positive,
        "threshold": evaluation.threshold,
        "metric": outcome.metric,
        "estimate": outcome.estimates.get(outcome.metric),
        "verdict": outcome.verdict if outcome.verdicts else None,
        "verdicts": outcome.verdicts,
        **_told(account_of_evaluation(evaluation)),
        "estimates": outcome.estimates,
        "baseline": outcome.baseline,
        "nested_estimates": evaluation.nested,
        "confusion": outcome.confusion,
        "subgroups": outcome.subgroups,
        "shifts": evaluation.shifts,
        "warnings": [problem.dump() for problem in outcome.problems],
    }
    return to_document(document)


def validation_document(setup: Setup, estimates: Mapping[str, Estimate]) -> Document:
    """How a run scored its model, which an evaluation repeats and is set against."""
    return {
        "target": setup.target,
        "metric": setup.settings.metric,
        "confidence": setup.settings.confidence,
        "prevalence": setup.settings.prevalence,
        "estimates": to_document(estimates),
    }


def trial_document(stored: StoredTrial) -> Document:
    """A trial's TRIAL_COLUMNS. Most are fields of the same name in one of its records."""
    trial, candidate = stored.trial, stored.trial.candidate
    values = vars(stored) | vars(trial) | vars(candidate) | {"simple": int(stored.simple)}
    values |= {"outer_repeat": stored.repeat, "outer_fold": stored.fold, "trial": trial.number}
    if inner := trial.inner:
        values |= {"inner_score": inner.value, "inner_low": inner.low, "inner_high": inner.high}
    if not candidate.transformer:
        values["transformer_params"] = None
    return {column: values.get(column) for column in TRIAL_COLUMNS}


def _told(account: Account | None) -> Document:
    if account is None:
        return {"conclusion": None, "favourable": None, "failures": [], "cut_off": None}
    cut_off = account.cut_off
    return {
        "conclusion": account.conclusion,
        "favourable": account.favourable,
        "failures": [{"code": each.code, "message": each.text} for each in account.failures],
        "cut_off": {"value": cut_off.value, "message": str(cut_off)} if cut_off else None,
    }


def _member(trial: Trial) -> Document:
    keys = ("params", "scorer", "strategy", "transformer", "transformer_params")
    return {"name": trial.candidate.model} | {key: getattr(trial.candidate, key) for key in keys}


def _model(choice: Choice) -> Document:
    return _member(choice.trials[0]) | {"features": choice.features, "threshold": choice.threshold}


def _final_model(choice: Choice) -> Document:
    weighted = zip(choice.trials, choice.weights, strict=True)
    return _model(choice) | {
        "blended_with": [_member(trial) for trial in choice.trials[1:]],
        "members": [_member(trial) | {"weight": weight} for trial, weight in weighted],
    }


def _simple_model(choice: Choice, outcome: Outcome) -> Document:
    found = outcome.simple
    return _model(choice) | {
        "estimate": found.estimates.get(outcome.metric) if found else None,
        "estimates": found.estimates if found else {},
        "difference": found.difference if found else None,
        "tied": found.tied if found else None,
    }

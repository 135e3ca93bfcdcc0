"""The JSON shapes of results. A key, once published, stays."""

from collections.abc import Mapping
from dataclasses import asdict

from automl_core.account.account import Account
from automl_core.account.telling import account_of, account_of_evaluation
from automl_core.core.outcome import Evaluation, Outcome
from automl_core.core.records import Document, Estimate
from automl_core.core.trials import Choice
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Summary
from automl_core.store.trials import StoredTrial

TRIAL_COLUMNS = (
    *("outer_repeat", "outer_fold", "model", "scorer", "strategy", "k", "params", "metric"),
    *("inner_score", "inner_low", "inner_high", "trial", "size", "winner", "failure", "seconds"),
    *("origin", "weight", "simple", "transformer", "transformer_params"),
)
"""Those of the `trial_results` view."""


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
        "metric": run.metric and run.metric.name,
        "estimate": run.estimate and asdict(run.estimate),
        "verdict": run.verdict,
    }


def summary_document(summary: Summary) -> Document:
    """What `search --json` and `show --json` print. An unfinished run has the same keys."""
    setup, outcome, choice = summary.run.setup, summary.outcome, summary.choice
    return {
        **run_document(summary.run),
        "classes": dict(setup.classes),
        "estimates": estimates_document(outcome.estimates if outcome else {}),
        "baseline": dict(outcome.baseline if outcome else {}),
        "verdicts": dict(outcome.verdicts if outcome else {}),
        "subgroups": [asdict(subgroup) for subgroup in outcome.subgroups] if outcome else [],
        **_told(account_of(summary) if outcome and choice else None),
        "test_estimates": estimates_document(summary.test),
        "evaluations": [evaluation_document(own, summary.run.id) for own in summary.evaluations],
        "optimistic": choice and {"inner": dict(choice.inner), "training": dict(choice.training)},
        "model": choice and model_document(choice),
        "simple_model": simple_document(summary.simple, outcome),
        "families": [asdict(ranking) for ranking in outcome.leaderboard] if outcome else [],
        "confusion": outcome.confusion if outcome else [],
        "warnings": [problem.dump() for problem in summary.problems],
        "settings": asdict(setup.settings),
        "versions": dict(setup.versions),
    }


def evaluation_document(evaluation: Evaluation, run: int | None) -> Document:
    """What `evaluate --json` prints. The keys that it shares with a summary mean the same."""
    outcome, shifts = evaluation.outcome, evaluation.shifts
    estimates = estimates_document(outcome.estimates)
    return {
        "run": run,
        "evaluation": evaluation.number,
        "evaluated_at": evaluation.evaluated_at,
        "data": evaluation.data_path,
        "simple": evaluation.simple,
        "target": evaluation.target,
        "rows": evaluation.rows,
        "classes": dict(evaluation.classes),
        "positive": evaluation.positive,
        "threshold": evaluation.threshold,
        "metric": outcome.metric,
        "estimate": estimates.get(outcome.metric),
        "verdict": outcome.verdict if outcome.verdicts else None,
        "verdicts": dict(outcome.verdicts),
        **_told(account_of_evaluation(evaluation)),
        "estimates": estimates,
        "baseline": dict(outcome.baseline),
        "nested_estimates": estimates_document(evaluation.nested),
        "confusion": [list(line) for line in outcome.confusion],
        "subgroups": [asdict(subgroup) for subgroup in outcome.subgroups],
        "shifts": None if shifts is None else [asdict(shift) for shift in shifts],
        "warnings": [problem.dump() for problem in outcome.problems],
    }


def _told(account: Account | None) -> Document:
    cut_off = account.cut_off if account else None
    return {
        "conclusion": account and account.conclusion,
        "favourable": account and account.favourable,
        "failures": [{"code": f.code, "message": f.text} for f in account.failures]
        if account
        else [],
        "cut_off": cut_off and {"value": cut_off.value, "message": str(cut_off)},
    }


def validation_document(setup: Setup, estimates: Mapping[str, Estimate]) -> Document:
    """How a run scored its model, which an evaluation repeats and is set against."""
    return {
        "target": setup.target,
        "metric": setup.settings.metric,
        "confidence": setup.settings.confidence,
        "prevalence": setup.settings.prevalence,
        "estimates": estimates_document(estimates),
    }


def estimates_document(estimates: Mapping[str, Estimate]) -> Document:
    return {metric: asdict(estimate) for metric, estimate in estimates.items()}


def trial_document(stored: StoredTrial) -> Document:
    trial, candidate, inner = stored.trial, stored.trial.candidate, stored.trial.inner
    values = (
        *(stored.repeat, stored.fold, candidate.model, candidate.scorer, candidate.strategy),
        *(candidate.k, dict(candidate.params), trial.metric),
        *((inner.value, inner.low, inner.high) if inner else (None, None, None)),
        *(trial.number, trial.size, stored.winner, trial.failure, trial.seconds),
        *(trial.origin, stored.weight, int(stored.simple)),
        *(
            candidate.transformer,
            dict(candidate.transformer_params) if candidate.transformer else None,
        ),
    )
    return dict(zip(TRIAL_COLUMNS, values, strict=True))


def model_document(choice: Choice) -> Document:
    best, *others = (
        {"name": c.model, "params": dict(c.params), "scorer": c.scorer, "strategy": c.strategy}
        | {"transformer": c.transformer, "transformer_params": dict(c.transformer_params)}
        for c in (winner.candidate for winner in choice.trials)
    )
    weighted = zip([best, *others], choice.weights, strict=True)
    return {
        **best,
        "features": list(choice.features),
        "threshold": choice.threshold,
        "blended_with": others,
        "members": [{**member, "weight": weight} for member, weight in weighted],
    }


def simple_document(choice: Choice | None, outcome: Outcome | None) -> Document | None:
    if choice is None or outcome is None:
        return None
    model, own = model_document(choice), outcome.simple
    del model["blended_with"], model["members"]
    estimates = estimates_document(own.estimates if own else {})
    return {
        **model,
        "estimate": estimates.get(outcome.metric),
        "estimates": estimates,
        "difference": own and asdict(own.difference),
        "tied": own and own.tied,
    }

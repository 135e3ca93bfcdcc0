"""What a run found. It is read without its predictions, its plugins or NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from itertools import groupby

from sqlalchemy import Connection, select

from automl_core.core.equation import Equation
from automl_core.core.outcome import Evaluation, Outcome, Ranking, SimpleOutcome
from automl_core.core.problems import Problem
from automl_core.core.records import CurvePoint, Document, Estimate
from automl_core.core.trials import Choice
from automl_core.stats.verdicts import verdicts
from automl_core.store import schema
from automl_core.store.evaluations import load_evaluations, load_subgroups, save_subgroups
from automl_core.store.features import Stability, load_stability
from automl_core.store.models import load_choice, load_curves, load_scores, save_scores
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.runs import Run, add_problems, load_problems, now
from automl_core.store.trials import count_trials, final_winners


@dataclass(frozen=True)
class Summary:
    run: Run
    problems: tuple[Problem, ...]
    trials: int
    outcome: Outcome | None = None  # None until the run is complete, like `choice`
    choice: Choice | None = None
    evaluations: Sequence[Evaluation] = ()  # on other cohorts, in order
    simple: Choice | None = None
    stability: Stability | None = None  # of the outer folds' choice of features
    simple_stability: Stability | None = None
    sizes: Sequence[CurvePoint] = ()  # the held-out score by the number of features

    @property
    def test(self) -> Mapping[str, Estimate]:
        """The final model's scores on the test file."""
        return next((each.outcome.estimates for each in self.evaluations if each.with_search), {})

    @property
    def simple_is_final(self) -> bool:
        return bool(self.simple and self.choice and self.simple.trials == self.choice.trials)

    @property
    def shows_simple_features(self) -> bool:
        """Whether the simple model has coefficients where the final one has none."""
        return bool(self.simple and self.choice and not self.choice.strongest)

    @property
    def simple_outcome(self) -> Outcome:
        """The outcome with the simple model's estimates and verdicts in place of the final's."""
        outcome = self.outcome
        assert outcome is not None
        estimates = outcome.simple.estimates if outcome.simple else {}
        found = verdicts(estimates, outcome.baseline, self.run.setup.metrics, outcome.metric)
        return replace(outcome, estimates=estimates, verdicts=found)

    def equation(self, simple: bool) -> Equation | None:
        """That of the simple model or of the final one, if it has one."""
        choice = self.simple if simple else self.choice
        return choice.equation if choice else None


def finish_run(connection: Connection, run: Run, outcome: Outcome) -> None:
    """Stores the estimates and marks the run complete, so that neither is seen alone."""
    labels, simple = list(run.setup.classes), outcome.simple
    estimates = ({"metric": metric, **asdict(e)} for metric, e in outcome.estimates.items())
    standings = (
        {"model": r.model, "tied": bool(r.tied), **asdict(r.estimate), **_difference(r.difference)}
        for r in outcome.leaderboard
    )
    confusion = (
        {"actual_label": labels[i], "predicted_label": labels[j], "rows": rows}
        for i, line in enumerate(outcome.confusion)
        for j, rows in enumerate(line)
    )
    insert_rows(connection, schema.estimates, estimates, run_id=run.id)
    insert_rows(connection, schema.standings, standings, run_id=run.id)
    insert_rows(connection, schema.confusion, confusion, run_id=run.id)
    if simple:
        gaps = {outcome.metric: simple.difference}
        rows = (
            {"metric": metric, **asdict(estimate), **_difference(gaps.get(metric))}
            for metric, estimate in simple.estimates.items()
        )
        insert_rows(connection, schema.simple_estimates, rows, run_id=run.id)
    save_scores(connection, run, "baseline", outcome.baseline)
    save_subgroups(connection, run, outcome.subgroups)
    add_problems(connection, run.id, outcome.problems)
    finished = {"finished_at": now(), "metric": outcome.metric, "verdict": outcome.verdict}
    connection.execute(schema.runs.update().where(schema.runs.c.id == run.id), finished)


def _difference(gap: Estimate | None) -> Document:
    values = astuple(gap) if gap else (None, None, None)
    return dict(zip(("difference", "difference_low", "difference_high"), values, strict=True))


def load_summary(connection: Connection, run: Run) -> Summary:
    problems, tried = load_problems(connection, run.id), count_trials(connection, run)
    if run.metric is None or run.verdict is None:
        return Summary(run, problems, sum(tried.values()))
    rows = rows_of_run(connection, schema.estimates, run.id)
    estimates = {metric: Estimate(*numbers) for metric, *numbers in rows}
    baseline = load_scores(connection, run, "baseline")
    confusion = groupby(rows_of_run(connection, schema.confusion, run.id), lambda r: r.actual_label)
    outcome = Outcome(
        metric=run.metric.name,
        estimates=estimates,
        baseline=baseline,
        verdict=run.verdict,
        confusion=tuple(tuple(cell.rows for cell in line) for _, line in confusion),
        leaderboard=tuple(
            Ranking(model, Estimate(*values[:3]), Estimate(*values[3:]), tied, tried.get(model, 0))
            for model, *values, tied in rows_of_run(connection, schema.standings, run.id)
        ),
        problems=problems,
        simple=_simple_outcome(connection, run),
        verdicts=verdicts(estimates, baseline, run.setup.metrics, run.metric.name),
        subgroups=load_subgroups(connection, run),
    )
    is_final = schema.searches.c.outer_repeat.is_(None)
    [final] = rows_of_run(connection, schema.searches, run.id, is_final)
    winners = final_winners(connection, run)
    return Summary(
        run,
        problems,
        sum(tried.values()),
        outcome,
        choice=load_choice(connection, run, final, winners, simple=False),
        simple=load_choice(connection, run, final, winners, simple=True),
        evaluations=load_evaluations(connection, run),
        stability=load_stability(connection, run, simple=False),
        simple_stability=load_stability(connection, run, simple=True),
        sizes=[point for point in load_curves(connection, run) if point.curve == "size"],
    )


def _simple_outcome(connection: Connection, run: Run) -> SimpleOutcome | None:
    rows = rows_of_run(connection, schema.simple_estimates, run.id)
    estimates = {metric: Estimate(*numbers[:3]) for metric, *numbers in rows}
    gaps = [Estimate(*row[-3:]) for row in rows if row.difference is not None]
    return SimpleOutcome(estimates, gaps[0]) if gaps else None


def first_fold(connection: Connection, run: int) -> set[int]:
    """The rows that a run held out first. Runs with the same scheme and these share all folds."""
    searches, held_out = schema.searches.c, schema.held_out.c
    query = select(held_out.data_row).join_from(schema.held_out, schema.searches)
    first = searches.run_id == run, searches.outer_repeat == 1, searches.outer_fold == 1
    return set(connection.scalars(query.where(*first)))

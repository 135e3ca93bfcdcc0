"""What a run found, read without its predictions, its plugins or NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from automl_core.core.outcome import Evaluation, Outcome, Ranking, SimpleOutcome
from automl_core.core.problems import Problem
from automl_core.core.records import CurvePoint, Estimate
from automl_core.core.trials import Choice
from automl_core.stats.verdicts import verdicts
from automl_core.store import schema
from automl_core.store.evaluations import load_evaluations, load_subgroups
from automl_core.store.features import Stability, load_sizes, load_stability
from automl_core.store.models import choice_of, load_scores
from automl_core.store.rows import rows_of_run
from automl_core.store.runs import Run, load_problems
from automl_core.store.trials import count_trials, final_winners


@dataclass(frozen=True)
class Summary:
    run: Run
    problems: tuple[Problem, ...]
    trials: int
    outcome: Outcome | None  # None until the run is complete, like `choice`
    choice: Choice | None
    evaluations: Sequence[Evaluation]  # on other cohorts, in order
    simple: Choice | None = None
    stability: Stability | None = None  # of the outer folds' choice of features
    simple_stability: Stability | None = None
    sizes: Sequence[CurvePoint] = ()  # the held-out score by the number of features

    @property
    def test(self) -> Mapping[str, Estimate]:
        """The final model's scores on the test file."""
        return next((own.outcome.estimates for own in self.evaluations if own.with_search), {})

    @property
    def simple_is_final(self) -> bool:
        return bool(self.simple and self.choice and self.simple.trials == self.choice.trials)

    @property
    def shows_simple_features(self) -> bool:
        """Whether the simple model has coefficients where the final one has none."""
        return bool(self.simple and self.choice and not self.choice.strongest)


def load_summary(connection: Connection, run: Run) -> Summary:
    problems, tried = load_problems(connection, run.id), count_trials(connection, run.id)
    trials = sum(tried.values())
    if run.metric is None or run.verdict is None:
        return Summary(run, problems, trials, None, None, ())
    estimates = load_estimates(connection, run.id)
    baseline = load_scores(connection, run.id, "baseline")
    outcome = Outcome(
        metric=run.metric.name,
        estimates=estimates,
        baseline=baseline,
        verdict=run.verdict,
        confusion=_confusion(connection, run.id),
        leaderboard=tuple(
            Ranking(
                model, Estimate(*numbers[:3]), Estimate(*numbers[3:]), tied, tried.get(model, 0)
            )
            for model, *numbers, tied in rows_of_run(connection, schema.standings, run.id)
        ),
        problems=problems,
        simple=_simple_outcome(connection, run.id),
        verdicts=verdicts(estimates, baseline, run.setup.metrics, run.metric.name),
        subgroups=load_subgroups(connection, run.id),
    )
    evaluations = load_evaluations(connection, run)
    choice, simple = (_choice(connection, run.id, simple) for simple in (False, True))
    stabilities = [load_stability(connection, run, simple) for simple in (False, True)]
    selection = stabilities[0], stabilities[1], load_sizes(connection, run.id)
    return Summary(run, problems, trials, outcome, choice, evaluations, simple, *selection)


def first_fold(connection: Connection, run: int) -> set[int]:
    """The rows that a run held out first. Runs with the same scheme and these share all folds."""
    searches, held_out = schema.searches.c, schema.held_out.c
    query = select(held_out.data_row).join_from(schema.held_out, schema.searches)
    first = searches.run_id == run, searches.outer_repeat == 1, searches.outer_fold == 1
    return set(connection.scalars(query.where(*first)))


def _simple_outcome(connection: Connection, run: int) -> SimpleOutcome | None:
    rows = rows_of_run(connection, schema.simple_estimates, run)
    gaps = [Estimate(*numbers[3:]) for _, *numbers in rows if numbers[3] is not None]
    return SimpleOutcome(load_estimates(connection, run, simple=True), gaps[0]) if gaps else None


def load_estimates(connection: Connection, run: int, simple: bool = False) -> dict[str, Estimate]:
    """The nested estimates of the final model, or of the simple one."""
    rows = rows_of_run(connection, schema.simple_estimates if simple else schema.estimates, run)
    return {metric: Estimate(*numbers[:3]) for metric, *numbers in rows}


def _confusion(connection: Connection, run: int) -> tuple[tuple[float, ...], ...]:
    lines: dict[str, list[float]] = {}
    for actual, _, rows in rows_of_run(connection, schema.confusion, run):
        lines.setdefault(actual, []).append(rows)
    return tuple(map(tuple, lines.values()))


def _choice(connection: Connection, run: int, simple: bool) -> Choice | None:
    """Without its document and curves, which are large."""
    if not (winners := final_winners(connection, run, simple)):
        return None
    searches = schema.searches
    final = select(searches).where(searches.c.run_id == run, searches.c.outer_repeat.is_(None))
    return choice_of(connection, connection.execute(final).one(), winners, simple)

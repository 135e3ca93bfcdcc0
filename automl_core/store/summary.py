"""What a run found, read without its predictions, its plugins or NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, Table, select

from automl_core.records import Estimate, Notice, Outcome, Ranking, Trial
from automl_core.store import schema
from automl_core.store.models import load_scores, strongest_features
from automl_core.store.rows import rows_of_run
from automl_core.store.runs import Run, load_notices
from automl_core.store.trials import count_trials, final_winners


@dataclass(frozen=True)
class Choice:
    """The final model, in words and scores."""

    winners: tuple[Trial, ...]  # best first; more than one in a blend
    features: tuple[str, ...]
    threshold: float | None
    training: Mapping[str, float]  # optimistic, like `inner`
    inner: Mapping[str, float]


@dataclass(frozen=True)
class Summary:
    run: Run
    notices: tuple[Notice, ...]
    trials: int
    outcome: Outcome | None  # None until the run is complete, like `choice`
    choice: Choice | None
    test: Mapping[str, Estimate]  # the final model on a separate file
    strongest: tuple[str, ...] = ()  # the features that have coefficients, the largest first


def load_summary(connection: Connection, run: Run) -> Summary:
    notices, trials = load_notices(connection, run.id), count_trials(connection, run.id)
    if run.metric is None or run.verdict is None:
        return Summary(run, notices, trials, None, None, {})
    outcome = Outcome(
        metric=run.metric.name,
        estimates=_estimates(connection, schema.estimates, run.id),
        baseline=load_scores(connection, run.id, "baseline"),
        verdict=run.verdict,
        confusion=_confusion(connection, run.id),
        leaderboard=tuple(
            Ranking(model, Estimate(*numbers[:3]), Estimate(*numbers[3:]), tied)
            for model, *numbers, tied in rows_of_run(connection, schema.standings, run.id)
        ),
        notices=notices,
    )
    test = _estimates(connection, schema.test_estimates, run.id)
    choice, strongest = _choice(connection, run.id), strongest_features(connection, run.id)
    return Summary(run, notices, trials, outcome, choice, test, strongest)


def _estimates(connection: Connection, table: Table, run: int) -> dict[str, Estimate]:
    return {metric: Estimate(*numbers) for metric, *numbers in rows_of_run(connection, table, run)}


def _confusion(connection: Connection, run: int) -> tuple[tuple[float, ...], ...]:
    lines: dict[str, list[float]] = {}
    for actual, _, rows in rows_of_run(connection, schema.confusion, run):
        lines.setdefault(actual, []).append(rows)
    return tuple(map(tuple, lines.values()))


def _choice(connection: Connection, run: int) -> Choice:
    searches = schema.searches
    final = select(searches).where(searches.c.run_id == run, searches.c.outer_repeat.is_(None))
    search = connection.execute(final).one()
    return Choice(
        winners=final_winners(connection, run),
        features=tuple(search.features),
        threshold=search.threshold,
        training=load_scores(connection, run, "training"),
        inner=load_scores(connection, run, "inner"),
    )

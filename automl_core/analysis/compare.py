"""Two stored runs, paired on their held-out predictions."""

from dataclasses import asdict, dataclass

from automl_core.core.outcome import MetricInfo, Ranking
from automl_core.core.problems import AutoMLError, remedy, unknown
from automl_core.core.records import Document
from automl_core.core.trials import held_out_of
from automl_core.plugin.registry import Registry
from automl_core.stats.compare import compare
from automl_core.stats.metrics import Metric
from automl_core.stats.scoring import Scoring
from automl_core.store.database import Database
from automl_core.store.runs import Run, find_complete_run
from automl_core.store.searches import load_searches
from automl_core.store.summary import load_summary
from automl_core.tasks import task_of


@dataclass(frozen=True)
class Comparison:
    metric: MetricInfo
    leaderboard: tuple[Ranking, ...]  # the better run first; `model` holds the run's number

    @property
    def better(self) -> str | None:
        """The run that is shown to be, if either is."""
        return None if self.leaderboard[1].tied else self.leaderboard[0].model

    def document(self) -> Document:
        other = self.leaderboard[1]
        runs = [{"run": int(s.model), "estimate": asdict(s.estimate)} for s in self.leaderboard]
        return {"runs": runs, "difference": asdict(other.difference), "tied": other.tied}


def compare_runs(
    database: Database,
    first: int | str,
    second: int | str,
    registry: Registry,
    metric: str | None = None,
) -> list[Comparison]:
    """In `metric` or the first run's, then in each other metric that can rank models.

    The confidence is the first run's.
    """
    with database.reading() as connection:
        runs = [find_complete_run(connection, name) for name in (first, second)]
        _check_comparable(*runs)
        outcome = load_summary(connection, runs[0]).outcome
        folds = {
            str(run.id): held_out_of(r.choice for r in load_searches(connection, run))
            for run in runs
        }
    assert outcome is not None
    metric, setup = metric or outcome.metric, runs[0].setup
    if metric not in outcome.estimates:
        raise unknown("metric for these runs named", metric, outcome.estimates)
    measure, offered = registry.find(Metric, metric), registry.of_kind(Metric)
    others = [offered[name] for name in outcome.baseline if name in offered and name != metric]
    task = task_of(setup.task, setup.classes, setup.settings)
    scoring = Scoring(task, {metric: measure}, measure, measure, setup.settings.confidence)
    found = [Comparison(own, compare(dict(folds), own, scoring)) for own in [measure, *others]]
    if len(found[0].leaderboard) < 2:
        raise AutoMLError(
            f"One run's predictions do not define {metric}.",
            remedy("To compare by another", metric=None),
        )
    return [own for own in found if len(own.leaderboard) == 2]


def _check_comparable(first: Run, second: Run) -> None:
    if first.id == second.id:
        raise AutoMLError(
            f"Both are run {first.id}. Name two runs.", remedy("To list them", command="runs")
        )
    for run in (first, second):
        if run.estimate is None:
            raise AutoMLError(f"Run {run.id} has no nested estimate. Search with outer folds.")
    a, b = first.setup, second.setup
    pairs = {
        "data": (a.data_hash, b.data_hash),
        "target": ((a.target, a.classes), (b.target, b.classes)),
        "event": (a.read_options.get("event"), b.read_options.get("event")),
        "horizon": (a.settings.horizon, b.settings.horizon),
        "outer folds": (a.settings.outer, b.settings.outer),
    }
    if differing := [name for name, (one, other) in pairs.items() if one != other]:
        raise AutoMLError(
            f"Runs {first.id} and {second.id} differ in their {' and '.join(differing)}, so they "
            f"were not scored on the same folds. Search one file with the same target, groups, "
            f"outer folds and seed."
        )

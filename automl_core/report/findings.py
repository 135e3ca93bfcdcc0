"""All that a report shows, read from the database alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from automl_core.data.reading.recipe import Recipe
from automl_core.records import CurvePoint, MetricInfo, Outcome, Trial
from automl_core.search.studies.permute import p_value
from automl_core.stats.predictions import Predictions
from automl_core.store.database import Database
from automl_core.store.features import Feature, load_features
from automl_core.store.models import load_curves, load_recipe
from automl_core.store.permutations import load_permutations
from automl_core.store.runs import Run, Setup, find_complete_run
from automl_core.store.searches import load_searches
from automl_core.store.summary import Choice, Summary, load_summary
from automl_core.tasks import task_of


@dataclass(frozen=True, eq=False)
class Findings:
    summary: Summary
    outcome: Outcome
    choice: Choice
    recipe: Recipe
    features: list[Feature]
    curves: tuple[CurvePoint, ...]
    history: tuple[Trial, ...]  # of the final search, in order
    wins: Mapping[str, int]  # by model, the outer folds in which it had the best trial
    selected: bool  # whether any outer fold chose among the features
    predictions: Predictions | None  # the held-out predictions; None without outer folds
    shuffled: list[float]  # the nested estimate on each shuffle of the labels

    @property
    def run(self) -> Run:
        return self.summary.run

    @property
    def setup(self) -> Setup:
        return self.run.setup

    @property
    def metric(self) -> MetricInfo:
        """What the verdict is in."""
        return self.setup.metrics[self.outcome.metric]

    @property
    def selection(self) -> MetricInfo:
        """What the searches chose by."""
        return self.setup.metrics[self.history[0].metric]

    @property
    def positive(self) -> str | None:
        return self.setup.settings.positive

    @property
    def p_value(self) -> float | None:
        if not (self.shuffled and self.run.estimate):
            return None
        return p_value(self.run.estimate.value, self.shuffled, self.metric)

    def curve(self, kind: str) -> list[CurvePoint]:
        return [point for point in self.curves if point.curve == kind]


def load_findings(database: Database, run: Run) -> Findings:
    with database.reading() as connection:
        run = find_complete_run(connection, run.id)
        summary = load_summary(connection, run)
        *folds, final = load_searches(connection, run)
        features, curves = load_features(connection, run.id), load_curves(connection, run.id)
        recipe = Recipe.load(load_recipe(connection, run.id))
        shuffled = [permutation.score for permutation in load_permutations(connection, run.id)]
    assert summary.outcome is not None
    assert summary.choice is not None
    held_out = [fold.held_out for fold in folds if fold.held_out]
    task = task_of(run.setup.task, run.setup.classes, run.setup.settings)
    return Findings(
        summary,
        summary.outcome,
        summary.choice,
        recipe,
        features,
        curves,
        final.trials,
        Counter(fold.trials[fold.winners[0]].candidate.model for fold in folds),
        any(fold.trials[number].candidate.scorer for fold in folds for number in fold.winners),
        Predictions.of(held_out, task, run.setup.settings.confidence) if held_out else None,
        shuffled,
    )

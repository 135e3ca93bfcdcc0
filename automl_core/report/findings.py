"""All that a report shows, read from the database alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from automl_core.account.account import Account
from automl_core.account.telling import account_of
from automl_core.analysis.shuffles import p_value
from automl_core.core.outcome import MetricInfo, Outcome, PluginInfo
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import CurvePoint, Document
from automl_core.core.trials import Choice, Trial, held_out_of
from automl_core.export.equation import load_equation_table
from automl_core.model.equation_table import EquationTable
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.report.wording import is_prespecified
from automl_core.stats.predictions import Predictions
from automl_core.store.database import Database
from automl_core.store.features import Feature, load_features, made_a_choice
from automl_core.store.models import load_curves, load_model_document, load_recipe
from automl_core.store.permutations import load_permutations
from automl_core.store.predictions import load_evaluated
from automl_core.store.runs import Run, Setup, find_complete_run
from automl_core.store.searches import load_searches
from automl_core.store.summary import Summary, load_summary
from automl_core.tasks import task_of


@dataclass(frozen=True, eq=False)
class Findings:
    summary: Summary
    account: Account
    outcome: Outcome
    choice: Choice
    recipe: Recipe
    features: list[Feature]  # of the simple model, where only that has coefficients
    final_features: list[Feature]
    curves: tuple[CurvePoint, ...]
    history: tuple[Trial, ...]  # of the final search, in order
    wins: Mapping[str, int]  # by model, the outer folds in which it had the best trial
    selected: bool  # whether any outer fold chose among the features
    predictions: Predictions | None  # the held-out predictions; None without outer folds
    evaluated: Mapping[int, Predictions]  # on other cohorts, by the number of the evaluation
    shuffled: list[float]  # the nested estimate on each shuffle of the labels
    trials: tuple[Trial, ...]  # of every search
    blends: int  # the searches that chose a blend
    equation: EquationTable | None  # of the simple model, or of the final one if it has none
    documents: Mapping[str, Document]  # the stored models: the final one, and any simple one
    plugins: tuple[object, ...]

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """Those of the stored models that can be opened with the plugins at hand."""
        registry, found = Registry.load(self.plugins), {}
        for name, document in self.documents.items():
            with suppress(AutoMLError):
                found[name] = Predictor.load(document, registry)
        return found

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
    def prespecified(self) -> bool:
        return is_prespecified(self.choice)

    @property
    def weighted(self) -> bool:
        """Whether the held-out rows have weights."""
        return self.predictions is not None and self.predictions.weights is not None

    @property
    def p_value(self) -> float | None:
        if not (self.shuffled and self.run.estimate):
            return None
        return p_value(self.run.estimate.value, self.shuffled, self.metric)

    def plugin(self, name: str) -> PluginInfo:
        return self.setup.description.plugins.get(name, PluginInfo())

    def prose(self, plugin: str) -> str:
        """How a paper names it."""
        return self.plugin(plugin).prose or f'"{plugin}"'

    def warned(self, code: str) -> bool:
        return any(problem.code == code for problem in self.summary.problems)

    def curve(self, kind: str) -> list[CurvePoint]:
        return [point for point in self.curves if point.curve == kind]


def load_findings(database: Database, run: Run, plugins: Iterable[object] = ()) -> Findings:
    with database.reading() as connection:
        run = find_complete_run(connection, run.id)
        summary = load_summary(connection, run)
        *folds, final = load_searches(connection, run)
        simple = summary.shows_simple_features
        final_features = load_features(connection, run.id)
        features = load_features(connection, run.id, simple) if simple else final_features
        evaluated = load_evaluated(connection, run.id, list(run.setup.classes))
        curves = load_curves(connection, run.id)
        recipe = Recipe.load(load_recipe(connection, run.id))
        equation = load_equation_table(connection, run, summary.simple is not None, shared=True)
        documents = {"Final model": load_model_document(connection, run.id)}
        if summary.simple and not summary.simple_is_final:
            documents["Simple model"] = load_model_document(connection, run.id, simple=True)
        selected = made_a_choice(connection, run.id, simple)
        shuffled = [permutation.score for permutation in load_permutations(connection, run.id)]
    assert summary.outcome is not None
    assert summary.choice is not None
    held_out = held_out_of(fold.choice for fold in folds)
    task = task_of(run.setup.task, run.setup.classes, run.setup.settings)
    return Findings(
        summary,
        account_of(summary),
        summary.outcome,
        summary.choice,
        recipe,
        features,
        final_features,
        curves,
        final.trials,
        Counter(_leader(fold.trials, run.setup) for fold in folds),
        selected,
        Predictions.of(held_out, task, run.setup.settings.confidence) if held_out else None,
        {
            n: Predictions.of([own], task, run.setup.settings.confidence)
            for n, own in evaluated.items()
        },
        shuffled,
        tuple(trial for search in (final, *folds) for trial in search.trials),
        sum(len(search.choice.trials) > 1 for search in (final, *folds)),
        equation,
        documents,
        tuple(plugins),
    )


def _leader(trials: tuple[Trial, ...], setup: Setup) -> str:
    """The model with the best inner score, whichever was chosen."""
    scored = ((setup.metrics[t.metric].sign * t.inner.value, t.number) for t in trials if t.inner)
    return trials[min(scored)[1]].candidate.model

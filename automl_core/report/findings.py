"""All that a report shows, read from the database alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from automl_core.account.account import Account
from automl_core.account.telling import account_of
from automl_core.analysis.permute import p_value
from automl_core.core.outcome import MetricInfo, Outcome, PluginInfo
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import CurvePoint, Document
from automl_core.core.trials import Choice, Trial, held_out_of
from automl_core.export.equation import equation_table
from automl_core.model.equation_table import EquationTable
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.report.wording import is_prespecified
from automl_core.stats.predictions import Predictions
from automl_core.store.database import Database
from automl_core.store.features import Feature, load_permutations, made_a_choice
from automl_core.store.predictions import load_evaluated
from automl_core.store.runs import Run, Setup
from automl_core.store.stored import StoredRun, open_run
from automl_core.store.summary import Summary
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


def findings_of(run: StoredRun, plugins: Iterable[object] = ()) -> Findings:
    summary, setup, (*folds, final) = run.summary, run.setup, run.searches
    assert summary.outcome is not None
    assert summary.choice is not None
    task = task_of(setup.task, setup.classes, setup.settings)
    pooled = partial(Predictions.of, task=task, confidence=setup.settings.confidence)
    held_out, final_features = held_out_of(run.choices()), run.features()
    documents = {"Final model": final.choice.document}
    if final.simple and not summary.simple_is_final:
        documents["Simple model"] = final.simple.document
    return Findings(
        summary=summary,
        account=account_of(summary),
        outcome=summary.outcome,
        choice=summary.choice,
        recipe=run.recipe,
        features=run.features(simple=True) if summary.shows_simple_features else final_features,
        final_features=final_features,
        curves=final.choice.curves,
        history=final.trials,
        wins=Counter(_leader(fold.trials, setup) for fold in folds),
        selected=run.read(made_a_choice, summary.shows_simple_features),
        predictions=pooled(held_out) if held_out else None,
        evaluated={number: pooled([rows]) for number, rows in run.read(load_evaluated).items()},
        shuffled=[permutation.score for permutation in run.read(load_permutations)],
        trials=tuple(trial for search in (final, *folds) for trial in search.trials),
        blends=sum(len(choice.trials) > 1 for choice in run.choices()),
        equation=equation_table(run, summary.simple is not None, shared=True),
        documents=documents,
        plugins=tuple(plugins),
    )


def load_findings(database: Database, run: Run) -> Findings:
    return findings_of(open_run(database, run.id))


def _leader(trials: tuple[Trial, ...], setup: Setup) -> str:
    """The model with the best inner score, whichever was chosen."""
    scored = ((setup.metrics[t.metric].sign * t.inner.value, t.number) for t in trials if t.inner)
    return trials[min(scored)[1]].candidate.model

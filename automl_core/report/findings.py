"""All that a report shows, read from the database alone."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from automl_core.account.telling import account_of
from automl_core.core.outcome import PluginInfo
from automl_core.core.problems import AutoMLError
from automl_core.core.records import CurvePoint
from automl_core.core.trials import held_out_of
from automl_core.export.equation import equation_table
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.report.wording import is_prespecified
from automl_core.stats.predictions import Predictions
from automl_core.store.features import load_permutations
from automl_core.store.predictions import load_evaluated
from automl_core.store.stored import StoredRun
from automl_core.tasks import task_of


class Findings:
    """A complete run, with what several parts of its report need."""

    def __init__(self, run: StoredRun, plugins: Iterable[object] = ()) -> None:
        summary, setup, (*folds, final) = run.summary, run.setup, run.searches
        assert summary.outcome is not None
        assert summary.choice is not None
        self.run, self.setup = run, setup
        self.recipe, self.summary = run.recipe, summary
        self.outcome, self.choice = summary.outcome, summary.choice
        self.account = account_of(summary)
        self.prespecified = is_prespecified(self.choice)
        self.metric = setup.metrics[self.outcome.metric]  # what the verdict is in
        self.selection = setup.metrics[final.trials[0].metric]  # what the searches chose by
        self.history = final.trials  # in order
        self.trials = tuple(trial for search in (final, *folds) for trial in search.trials)
        self.final_features = run.features()
        # Those of the simple model, where only that has coefficients.
        self.features = run.features(True) if summary.shows_simple_features else self.final_features
        # That of the simple model, or of the final one if there is none.
        self.equation = equation_table(run, summary.simple is not None, shared=True)
        # The nested estimate on each shuffle of the labels.
        self.shuffled = [permutation.score for permutation in run.read(load_permutations)]

        self._plugins = plugins
        self._task = task_of(setup.task, setup.classes, setup.settings)
        pooled = partial(Predictions.of, task=self._task, confidence=setup.settings.confidence)
        # The held-out predictions, and those of each evaluation by its number.
        self.predictions = pooled(held_out) if (held_out := held_out_of(run.choices())) else None
        self.evaluated = {n: pooled([rows]) for n, rows in run.read(load_evaluated).items()}
        self.documents = {"Final model": final.choice.document}
        if final.simple and not summary.simple_is_final:
            self.documents["Simple model"] = final.simple.document

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """Those of the stored models that can be opened with the plugins at hand."""
        registry, found = Registry.load(self._plugins), {}
        for name, document in self.documents.items():
            with suppress(AutoMLError):
                found[name] = Predictor.load(document, registry)
        return found

    def recalibrated(self) -> list[str] | None:
        """The names of the models that were. It is None, for unknown, if one was not stored."""
        names, classes = [], np.arange(len(self._task.classes))
        for name, document in self.documents.items():
            if "failure" in document:
                return None
            slope, offsets = self._task.decision_type.load(document).rescaling(classes)
            if slope != 1 or np.any(offsets):
                names.append(name.lower())
        return names

    def plugin(self, name: str) -> PluginInfo:
        return self.setup.description.plugins.get(name, PluginInfo())

    def prose(self, plugin: str) -> str:
        """How a paper names it."""
        return self.plugin(plugin).prose or f'"{plugin}"'

    def curve(self, kind: str) -> list[CurvePoint]:
        return [point for point in self.run.searches[-1].choice.curves if point.curve == kind]

"""The hooks. Each only lists records: the engine makes every call that touches data."""

from collections.abc import Iterable
from typing import Protocol, get_args, get_type_hints

import pluggy

from automl_core.plugin import contracts
from automl_core.stats.metrics import Metric

PROJECT = "automl"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks(Protocol):
    @hookspec
    def automl_models(self) -> Iterable[contracts.Model]:
        """The models that this plugin offers."""

    @hookspec
    def automl_transformers(self) -> Iterable[contracts.Transformer]:
        """The preprocessing that this plugin offers."""

    @hookspec
    def automl_feature_scorers(self) -> Iterable[contracts.FeatureScorer]:
        """The feature scorers that this plugin offers."""

    @hookspec
    def automl_search_strategies(self) -> Iterable[contracts.SearchStrategy]:
        """The search strategies that this plugin offers."""

    @hookspec
    def automl_samplers(self) -> Iterable[contracts.Sampler]:
        """The Optuna samplers that this plugin offers."""

    @hookspec
    def automl_metrics(self) -> Iterable[Metric]:
        """The metrics that this plugin offers."""

    @hookspec
    def automl_splitters(self) -> Iterable[contracts.Splitter]:
        """The ways of splitting rows into folds that this plugin offers."""


HOOKS: dict[str, type[contracts.Record]] = {
    name: get_args(get_type_hints(hook)["return"])[0]
    for name, hook in vars(Hooks).items()
    if name.startswith(PROJECT)
}
"""The kind of record that each hook lists."""

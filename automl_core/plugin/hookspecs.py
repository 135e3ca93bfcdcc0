"""The hooks. Each only lists records: the engine makes every call that touches data."""

from collections.abc import Iterable

import pluggy

from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    Sampler,
    SearchStrategy,
    Splitter,
    Transformer,
)
from automl_core.stats.metrics import Metric

PROJECT = "automl"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def automl_models() -> Iterable[Model]:
    """The models that this plugin offers."""
    return ()


@hookspec
def automl_transformers() -> Iterable[Transformer]:
    """The preprocessing that this plugin offers."""
    return ()


@hookspec
def automl_feature_scorers() -> Iterable[FeatureScorer]:
    """The feature scorers that this plugin offers."""
    return ()


@hookspec
def automl_search_strategies() -> Iterable[SearchStrategy]:
    """The search strategies that this plugin offers."""
    return ()


@hookspec
def automl_samplers() -> Iterable[Sampler]:
    """The Optuna samplers that this plugin offers."""
    return ()


@hookspec
def automl_metrics() -> Iterable[Metric]:
    """The metrics that this plugin offers."""
    return ()


@hookspec
def automl_splitters() -> Iterable[Splitter]:
    """The ways of splitting rows into folds that this plugin offers."""
    return ()

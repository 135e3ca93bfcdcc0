"""The built-in plugins. They use the same hooks, and the same imports, as anyone else's."""

from automl_core.plugin import (
    FeatureScorer,
    Metric,
    Model,
    Sampler,
    SearchStrategy,
    Splitter,
    Transformer,
    hookimpl,
)
from automl_plugins import (
    baseline,
    bayes,
    linear,
    metrics,
    samplers,
    scorers,
    smooth,
    splitters,
    strategies,
    transformers,
    trees,
)


@hookimpl
def automl_models() -> list[Model]:
    return [baseline.MODEL, *bayes.MODELS, *linear.MODELS, *smooth.MODELS, *trees.MODELS]


@hookimpl
def automl_feature_scorers() -> list[FeatureScorer]:
    return scorers.SCORERS


@hookimpl
def automl_search_strategies() -> list[SearchStrategy]:
    return strategies.STRATEGIES


@hookimpl
def automl_metrics() -> list[Metric]:
    return metrics.METRICS


@hookimpl
def automl_splitters() -> list[Splitter]:
    return splitters.SPLITTERS


@hookimpl
def automl_transformers() -> list[Transformer]:
    return transformers.TRANSFORMERS


@hookimpl
def automl_samplers() -> list[Sampler]:
    return samplers.SAMPLERS

"""All that a plugin imports. The built-ins use nothing else from the core."""

from automl_core.core.arrays import Floats, Ints, Matrix, Targets, quantiles
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Estimate, Params
from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    ParameterPath,
    Sampler,
    Score,
    SearchStrategy,
    Shape,
    Splitter,
    TrainingRows,
    Transformer,
)
from automl_core.plugin.encoding import Columns
from automl_core.plugin.hookspecs import hookimpl
from automl_core.plugin.likelihood import Likelihood
from automl_core.plugin.rows import Rows
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions
from automl_core.tasks.censoring import censoring_weights, kaplan_meier

__all__ = [
    "AutoMLError",
    "Columns",
    "Document",
    "Estimate",
    "FeatureScorer",
    "Floats",
    "Ints",
    "Likelihood",
    "Matrix",
    "Metric",
    "Model",
    "ParameterPath",
    "Params",
    "Predictions",
    "Rows",
    "Sampler",
    "Score",
    "SearchStrategy",
    "Shape",
    "Splitter",
    "Targets",
    "TrainingRows",
    "Transformer",
    "censoring_weights",
    "hookimpl",
    "kaplan_meier",
    "quantiles",
]

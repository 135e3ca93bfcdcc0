"""All that a plugin imports. The built-ins use nothing else from the core."""

from automl_core.arrays import Floats, Ints, Matrix, Targets
from automl_core.data.encoding import Columns
from automl_core.errors import AutoMLError
from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    ParameterPath,
    Score,
    SearchStrategy,
    Shape,
    TrainingRows,
)
from automl_core.plugin.hookspecs import hookimpl
from automl_core.records import Document, Params

__all__ = [
    "AutoMLError",
    "Columns",
    "Document",
    "FeatureScorer",
    "Floats",
    "Ints",
    "Matrix",
    "Model",
    "ParameterPath",
    "Params",
    "Score",
    "SearchStrategy",
    "Shape",
    "Targets",
    "TrainingRows",
    "hookimpl",
]

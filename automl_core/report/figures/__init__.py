"""A run's figures. One that the run has nothing for is left out."""

from automl_core.report.figures import curves, features, scores, survival
from automl_core.report.figures.chart import Chart
from automl_core.report.figures.importance import importance
from automl_core.report.figures.predictions import predictions
from automl_core.report.findings import Findings

_MAKERS = (
    scores.side_by_side,
    scores.shuffles,
    scores.families,
    predictions,
    survival.risks,
    importance,
    curves.sizes,
    features.weights,
    features.selection,
    curves.fitting,
    curves.learning,
    curves.bias_variance,
    scores.history,
)


def charts(findings: Findings) -> dict[str, Chart]:
    return {chart.name: chart for make in _MAKERS for chart in make(findings)}

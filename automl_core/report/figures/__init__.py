"""A run's figures. One that the run has nothing for is left out."""

from collections.abc import Iterator
from dataclasses import replace

from automl_core.report.figures import curves, features, scores, survival
from automl_core.report.figures.chart import Chart
from automl_core.report.figures.cohorts import forests
from automl_core.report.figures.effects import effect_charts
from automl_core.report.figures.forest import forest
from automl_core.report.figures.importance import importance
from automl_core.report.figures.predictions import predictions
from automl_core.report.findings import Findings

_OF_PREDICTIONS = (predictions, survival.risks, forests)
_MAKERS = (
    scores.side_by_side,
    scores.shuffles,
    scores.families,
    *_OF_PREDICTIONS,
    importance,
    curves.sizes,
    features.weights,
    forest,
    features.selection,
    effect_charts,
    curves.fitting,
    curves.learning,
    curves.bias_variance,
    scores.history,
)


def charts(findings: Findings) -> dict[str, Chart]:
    own = (chart for make in _MAKERS for chart in make(findings))
    return {chart.name: chart for chart in (*own, *_of_evaluations(findings))}


def _of_evaluations(findings: Findings) -> Iterator[Chart]:
    """Each cohort gets the figures that the held-out rows have."""
    for evaluation in findings.summary.evaluations:
        scored = findings.evaluated.get(evaluation.number or 0)
        there = replace(findings, outcome=evaluation.outcome, predictions=scored)
        for chart in (chart for make in _OF_PREDICTIONS for chart in make(there)):
            yield replace(chart, name=f"evaluation_{evaluation.number}_{chart.name}")

"""A run's figures. One that the run has nothing for is left out."""

from collections.abc import Iterator
from dataclasses import replace

from automl_core.account.telling import measures_of
from automl_core.core.outcome import Outcome
from automl_core.report.figures import curves, features, predictions, scores
from automl_core.report.figures.chart import Chart, styled
from automl_core.report.figures.effects import effect_charts
from automl_core.report.figures.risks import risk_charts
from automl_core.report.figures.survival import survival_charts
from automl_core.report.findings import Findings
from automl_core.stats.predictions import Predictions
from automl_core.store.runs import Setup

_MAKERS = (
    *(scores.side_by_side, scores.shuffles, scores.families, scores.history),
    *(features.importance, features.weights, features.coefficients, features.selection),
    *(curves.sizes, curves.fitting, curves.learning, curves.bias_variance),
    effect_charts,
)


def charts(findings: Findings) -> dict[str, Chart]:
    """Every figure by its name. Each other cohort gets those that the held-out rows have."""
    with styled():
        found = [chart for make in _MAKERS for chart in make(findings)]
        found += _of_rows(findings.setup, findings.outcome, findings.predictions)
        for cohort in findings.summary.evaluations:
            scored = findings.evaluated.get(cohort.number or 0)
            for chart in _of_rows(findings.setup, cohort.outcome, scored):
                found.append(replace(chart, name=f"evaluation_{cohort.number}_{chart.name}"))
    return {chart.name: chart for chart in found}


def _of_rows(setup: Setup, outcome: Outcome, held_out: Predictions | None) -> Iterator[Chart]:
    if held_out and held_out.classes:
        yield predictions.confusion(held_out, outcome.confusion)
        yield from risk_charts(held_out, measures_of(outcome, setup.metrics))
    elif held_out and held_out.times:
        yield from survival_charts(held_out, setup)
    elif held_out:
        yield from predictions.residuals(held_out, setup.target)
    yield from scores.forests(outcome, setup.metrics)

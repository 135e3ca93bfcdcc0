"""The items of TRIPOD+AI (Collins et al. 2024) that a run answers, and those that it cannot."""

from automl_core.core.records import PERIOD
from automl_core.report.findings import Findings


def checklist(findings: Findings) -> list[tuple[str, str, str]]:
    """All 27 items: each one's number, its topic, and where the report answers it, if it does."""
    setup, cohorts = findings.setup, findings.summary.evaluations
    estimated = findings.outcome.estimates or cohorts
    described = setup.description.missing_cells is not None
    outcomes = [findings.outcome, *(cohort.outcome for cohort in cohorts)]
    split = any(column != PERIOD for outcome in outcomes for column in outcome.by_column)
    imbalance = "Methods" if setup.classes else "It does not arise without classes"
    return [
        ("1–4", "Title, abstract, background and objectives", ""),
        ("5, 6", "Sources and dates of the data; setting, eligibility and treatments", ""),
        ("7", "Any cleaning before the file was read", ""),
        ("8", "How the outcome was defined and assessed, and who was blinded", ""),
        ("9", "Why these candidate features, and how and when they were measured", ""),
        ("10", "How the size of the study was arrived at", ""),
        ("11", "Missing data", "Methods" if described else ""),
        ("12a, c", "Splits, models, tuning and internal validation", "Methods"),
        ("12b", "Scaling and coding of the features", "Methods" if described else ""),
        ("12d, 23b", "Differences between sites", "The tables and forest plots" if split else ""),
        ("12e", "Measures and plots", "Every measure, and the figures" if estimated else ""),
        ("12f, 24", "Any updating after an evaluation, and its results", ""),
        ("12g", "How an evaluation's predictions were made", "Methods" if cohorts else ""),
        ("13", "Class imbalance", imbalance),
        ("14", "Fairness: the search does nothing about it", ""),
        ("15", "The model's output, and any cut-off", "Methods"),
        ("16", "How any other cohort differs in setting, eligibility and definitions", ""),
        ("17–19", "Ethical approval, funding, registration, sharing, patients' involvement", ""),
        ("20", "The flow and characteristics of the participants", ""),
        ("21", "Rows and events in each analysis", "Methods and Results" if described else ""),
        ("22", "The full model: export it, and say where readers can get it", ""),
        ("23a", "Performance, with intervals", "Results, and every measure" if estimated else ""),
        ("25–27", "Interpretation, limitations, and use in practice", ""),
    ]

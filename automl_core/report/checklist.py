"""The items of TRIPOD+AI (Collins et al. 2024) that a run answers, and those that it cannot."""

from dataclasses import dataclass

from automl_core.core.records import PERIOD
from automl_core.report.findings import Findings


@dataclass(frozen=True)
class Item:
    number: str
    topic: str
    answer: str = ""  # where the report gives it; empty if only the authors can


def checklist(findings: Findings) -> list[Item]:
    """All 27 items in order. One that this run has nothing for is left to the authors."""
    setup, cohorts = findings.setup, findings.summary.evaluations
    estimated, tested = bool(findings.outcome.estimates or cohorts), bool(cohorts)
    described = setup.description.missing_cells is not None
    outcomes = [findings.outcome, *(cohort.outcome for cohort in cohorts)]
    split = any(column != PERIOD for outcome in outcomes for column in outcome.by_column)
    imbalance = "Methods" if setup.classes else "It does not arise without classes"
    return [
        Item("1–4", "Title, abstract, background and objectives"),
        Item("5, 6", "Sources and dates of the data; setting, eligibility and treatments"),
        Item("7", "Any cleaning before the file was read"),
        Item("8", "How the outcome was defined and assessed, and who was blinded"),
        Item("9", "Why these candidate features, and how and when they were measured"),
        Item("10", "How the size of the study was arrived at"),
        Item("11", "Missing data", "Methods" * described),
        Item("12a, c", "Splits, models, tuning and internal validation", "Methods"),
        Item("12b", "Scaling and coding of the features", "Methods" * described),
        Item("12d, 23b", "Differences between sites", "The tables and forest plots" * split),
        Item("12e", "Measures and plots", "Every measure, and the figures" * estimated),
        Item("12f, 24", "Any updating after an evaluation, and its results"),
        Item("12g", "How an evaluation's predictions were made", "Methods" * tested),
        Item("13", "Class imbalance", imbalance),
        Item("14", "Fairness: the search does nothing about it"),
        Item("15", "The model's output, and any cut-off", "Methods"),
        Item("16", "How any other cohort differs in setting, eligibility and definitions"),
        Item("17–19", "Ethical approval, funding, registration, sharing, patients' involvement"),
        Item("20", "The flow and characteristics of the participants"),
        Item("21", "Rows and events in each analysis", "Methods and Results" * described),
        Item("22", "The full model: export it, and say where readers can get it"),
        Item("23a", "Performance, with intervals", "Results, and every measure" * estimated),
        Item("25–27", "Interpretation, limitations, and use in practice"),
    ]

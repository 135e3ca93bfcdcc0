"""The items of TRIPOD+AI (Collins et al. 2024) that a run answers, and those that it cannot."""

from collections.abc import Iterator
from dataclasses import dataclass

from automl_core.core.records import PERIOD
from automl_core.report.findings import Findings


@dataclass(frozen=True)
class Item:
    number: str
    topic: str
    answer: str = ""  # where the report gives it; empty if only the authors can


_AUTHORS = (
    Item("1–4", "Title, abstract, background and objectives"),
    Item("5, 6", "Sources and dates of the data; setting, eligibility and treatments"),
    Item("7", "Any cleaning before the file was read"),
    Item("8", "How the outcome was defined and assessed, and who was blinded"),
    Item("9", "Why these candidate features, and how and when they were measured"),
    Item("10", "How the size of the study was arrived at"),
    Item("14", "Fairness: the search does nothing about it"),
    Item("16", "How any other cohort differs in setting, eligibility and definitions"),
    Item("17–19", "Ethical approval, funding, registration, sharing, and patients' involvement"),
    Item("20", "The flow and characteristics of the participants"),
    Item("25–27", "Interpretation, limitations, and use in practice"),
)


def checklist(findings: Findings) -> list[Item]:
    return sorted([*_from_run(findings), *_AUTHORS], key=_position)


def _from_run(findings: Findings) -> Iterator[Item]:
    """An item that this run has nothing for is left to the authors."""
    estimated, classes = bool(findings.outcome.estimates), bool(findings.setup.classes)
    yield Item("11", "Missing data", "Methods")
    yield Item("12a–c", "Splits, handling of features, models, tuning and validation", "Methods")
    outcomes = [findings.outcome, *(own.outcome for own in findings.summary.evaluations)]
    split = any(own.column != PERIOD for outcome in outcomes for own in outcome.subgroups)
    yield Item("12d, 23b", "Differences between sites or subgroups", "The forest plots" * split)
    yield Item("12e", "Measures and plots", "Every measure, and the figures" * estimated)
    if classes:
        yield Item("13", "Class imbalance", "No class was resampled to balance it; see Methods")
    output = "A probability for each class, and a class; see Methods" if classes else "Methods"
    yield Item("15", "The model's output", output)
    yield Item("21", "Rows and events", "Methods")
    yield Item("22", "The full model", "The exported model, which you must share")
    yield Item("23a", "Performance, with intervals", "Every measure" * estimated)


def _position(item: Item) -> int:
    return int("".join(filter(str.isdigit, item.number[:2])))

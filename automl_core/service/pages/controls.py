"""The names of the pages' controls, and a problem's remedies as those controls."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from automl_core.account import numbers
from automl_core.account.telling import horizon_of
from automl_core.core.problems import Problem, Terms, listed
from automl_core.core.records import Value
from automl_core.service.forms import SearchFields, as_pairs, as_text
from automl_core.service.served import ServedRun
from automl_core.service.uploads import Pairs
from automl_core.store.runs import Setup

LABELS = {
    "target": "Target",
    "task": "The target holds",
    "event": "Event",
    "horizon": "Horizon",
    "group": "Group",
    "independent": "Every row is a separate case",
    "censored": "Means no event yet",
    "order_by": "Time order",
    "by": "Subgroups",
    "weight": "Weight",
    "prevalence": "Prevalence",
    "models": "Model",
    "spline": "Numbers, as a curve",
    "simple": "Use the simple model",
    "positive": "Positive class",
    "threshold": "Threshold",
    "max_features": "Most features",
    "outer": "Estimate",
    "drop": "Leave out",
    "numeric": "Numbers",
    "categorical": "Categories",
    "text": "Free text",
    "keep": "Always use",
    "feature": "An ordinary feature",
    "find": "Find a column",
    "sheet": "Sheet",
    "missing": "Missing values",
    "recode": "Numbers for text",
    "as_is": "Take the rows as they are",
    "header": "No column names",
    "header_line": "Line of the column names",
    "data_line": "First line of data",
    "transpose": "Cases are columns",
    "quotes": "Quotation marks are ordinary",
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "dates": "Dates",
}
"""By field."""

VALUES = {
    "task": {"classification": "Classes", "regression": "Quantities"},
    "outer": {"1x5": "Quick", "loo": "Hold out one row or group at a time"},
    "decimal": {".": "Point", ",": "Comma"},
    "dates": {"dmy": "Day first", "mdy": "Month first"},
    "header": {"false": ""},
    "quotes": {"false": ""},
    "transpose": {"true": ""},
    "independent": {"true": ""},
    "as_is": {"true": ""},
    "simple": {"true": ""},
}
"""By field, what a list offers. A box that is only ticked has no words for its value."""

THRESHOLDS = {
    "": "A probability, such as 0.2",
    "sensitivity": "The share of positives to find, such as 0.9",
    "specificity": "The share of negatives to clear, such as 0.9",
    "cost": "False alarms worth one miss, such as 5",
}
"""What the number in a threshold can be, by the word that stands before it."""

STATUSES = {
    "queued": "Waiting for its turn",
    "running": "Searching",
    "cancelled": "Cancelled",
    "failed": "The search failed",
    "unfinished": "Interrupted",
    "complete": "Complete",
}


def label(field: str) -> str:
    return LABELS.get(field, field.replace("_", " ").capitalize())


def choice(field: str, value: str) -> str:
    """A control with its value, as in "Dates: Day first"."""
    words = VALUES.get(field, {}).get(value, value)
    return f"{label(field)}: {words}" if words else label(field)


def chosen(setup: Setup) -> Pairs:
    """A run's fields that were not left at their defaults.

    An older run stored only its settings with the defaults filled in, so it gives a few of them.
    """
    few = ("outer", "positive", "threshold", "max_features", "horizon")
    asked = setup.asked or {name: getattr(setup.settings, name) for name in few}
    stored, usual = {**setup.read_options, **asked}, SearchFields.model_validate({}).model_dump()
    return as_pairs({n: stored[n] for n in usual if stored.get(n) not in (None, (), usual[n])})


def options(run: ServedRun) -> list[str]:
    """What sets a run apart from a default one, in the words of the form."""
    by_field: dict[str, list[str]] = {}
    for name, value in chosen(run.setup):
        by_field.setdefault(name, []).append(value)
    return [choice(name, listed(values)) for name, values in by_field.items() if name != "target"]


def predicted(setup: Setup) -> str:
    """What a run's prediction is."""
    if setup.settings.horizon:
        return f"risk of the event by {horizon_of(setup)}"
    return f"predicted {setup.target}"


def truth(setup: Setup) -> str:
    """The columns that an evaluation needs beside the features."""
    return " and ".join(f"“{n}”" for n in (setup.target, setup.read_options.get("event")) if n)


def has_other_model(run: ServedRun) -> bool:
    """Whether the run has a simple model that is not also its final one."""
    return run.summary.simple is not None and not run.summary.simple_is_final


def answer(value: Value, is_probability: bool) -> str:
    """A model's answer, for reading. The files have every digit."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if not is_probability:
        return numbers.number(value)
    if value < 0.0001:
        return "<0.01%"
    return ">99.9%" if value > 0.999 else numbers.risk(value)


class Controls(Terms):
    """Remedies as the names of the pages' controls, where they are only read, as in the report."""

    verb = "use"

    def name(self, option: str) -> str:
        return f"“{label(option)}”"

    def option(self, option: str, value: Value) -> str | None:
        typed = "" if value is None else as_text(value)
        return f"“{choice(option, typed)}”" if option in LABELS else None

    def command(self, words: str) -> None:
        return None


@dataclass(frozen=True)
class Control:
    """A remedy as a page offers it."""

    purpose: str
    field: str  # the first that it names
    words: str
    pairs: str  # what its button chooses, as a query; empty if the user must give a value


def controls_of(problem: Problem, fields: Collection[str]) -> list[Control]:
    """Those of a problem's remedies that a form with these fields can carry out."""
    found = []
    for way in problem.remedies:
        given = as_pairs({name: value for name, value in way.options if value is not None})
        asked = [name for name, value in way.options if value is None]
        names = [name for name, _ in way.options]
        if names and all(name in fields for name in names) and all(n in LABELS for n in asked):
            words = ", ".join([*(choice(*pair) for pair in given), *map(label, asked)])
            found.append(Control(way.purpose, names[0], words, urlencode(given)))
    return found


def named(problems: Iterable[Problem]) -> set[str]:
    """The fields for which these problems ask a value, whose controls must be in sight."""
    fields = set()
    for problem in problems:
        fields |= {name for way in problem.remedies for name, value in way.options if value is None}
        fields |= {problem.option} if problem.option else set()
    return fields


def time_left(seconds: float) -> str:
    if seconds < 50:
        return "Under a minute left."
    return f"About {numbers.count(round(seconds / 60), 'minute')} left."

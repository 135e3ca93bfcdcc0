"""The names of the pages' controls, and messages that speak of those in place of flags.

A message is written once, for the command line. Every flag is a field of the forms, so a page can
name the control that stands for it.
"""

import re
from collections.abc import Iterable

from automl_core.core.records import Value
from automl_core.core.settings import OPTIONS
from automl_core.report import terminal
from automl_core.store.runs import Setup
from automl_core.store.summary import Summary

LABELS = {
    "target": "Target",
    "task": "The target holds",
    "event": "Event",
    "horizon": "Horizon",
    "group": "Group",
    "order_by": "Time order",
    "by": "Subgroups",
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
    "find": "Find a column",
    "sheet": "Sheet",
    "missing": "Missing values",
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

_FIELDS = {option.flag: name for name, option in OPTIONS.items()}
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_LISTED = "|".join(re.escape(value) for values in VALUES.values() for value in values)
_FLAG = re.compile(
    r"(?<![\w-])(?P<flag>--[a-z][a-z-]*)(?P<file> file\b)?"
    # A value is quoted, listed, or has a digit. Otherwise it is known by ending the sentence.
    rf"(?: (?P<value>\0|(?:{_LISTED})(?!\w)|[\w:.]*\d(?:\w|[:.]\d)*|(?!instead)[^\s\0]+?(?=\.$)))?"
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[^ ][.?]) (?=[A-Z`(\0]|--)")
_PASS = re.compile(r"\b[Pp]ass\b(?=(?P<to> (it|them|the value) to\b)?)")
_COMMAND = re.compile(r"`(automl )([^`]*)`")


def label(field: str) -> str:
    return LABELS.get(field, field.replace("_", " ").capitalize())


def choice(field: str, value: str | None) -> str:
    """A control with its value, as in "Dates: Day first"."""
    words = value and VALUES.get(field, {}).get(value, value)
    return f"{label(field)}: {words}" if words else label(field)


def predicted(setup: Setup) -> str:
    """What a run's prediction is."""
    if horizon := setup.settings.horizon:
        event = setup.read_options.get("event") or "the event"
        return f"risk of {event} by {setup.target} = {horizon:g}"
    return f"predicted {setup.target}"


def truth(setup: Setup) -> str:
    """The columns that an evaluation needs beside the features."""
    return " and ".join(f"“{n}”" for n in (setup.target, setup.read_options.get("event")) if n)


def has_other_model(summary: Summary) -> bool:
    """Whether the run has a simple model that is not also its final one."""
    simple, final = summary.simple, summary.choice
    return bool(simple and final and simple.winners != final.winners)


def answer(value: Value, is_probability: bool) -> str:
    """A model's answer, for reading. The files have every digit."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if is_probability:
        return "<0.1%" if value < 0.001 else ">99.9%" if value > 0.999 else f"{value:.1%}"
    return terminal.number(value)


def cause(message: str) -> str:
    """The first sentence, for a page on which a file's mends do not apply."""
    masked = _QUOTED.sub(lambda found: "\0" * len(found[0]), message)
    return message[: len(_BETWEEN_SENTENCES.split(masked)[0])]


def plain(message: str) -> str:
    """The message for a page. A mend that needs a terminal is left out, but never the cause.

    What is quoted is the user's own text, and stays as it is.
    """
    message = message.replace("\0", "")
    quoted = iter(_QUOTED.findall(message))
    kept: list[str] = []
    for sentence in _BETWEEN_SENTENCES.split(_QUOTED.sub("\0", message)):
        offered = not _COMMAND.search(sentence) and all(
            found["file"] or _field(found["flag"]) in LABELS for found in _FLAG.finditer(sentence)
        )
        worded = re.sub("\0", lambda _: next(quoted), _reworded(sentence))
        if offered or not kept:
            kept.append(worded)
    return " ".join(kept)


def named(messages: Iterable[str]) -> set[str]:
    """The fields that these messages speak of, whose controls must be in sight."""
    return {_field(found["flag"]) for message in messages for found in _FLAG.finditer(message)}


def _field(flag: str) -> str:
    return _FIELDS.get(flag, flag.removeprefix("--").removeprefix("no-").replace("-", "_"))


def _reworded(sentence: str) -> str:
    def control(found: re.Match[str]) -> str:
        field = _field(found["flag"])
        if found["file"] or field not in LABELS:
            return found[0].removeprefix("--")
        return f"“{choice(field, found['value'])}”"

    def verb(found: re.Match[str]) -> str:
        word = "add" if found["to"] else "use"
        return word.capitalize() if found[0].istitle() else word

    if _FLAG.search(sentence):
        sentence = _PASS.sub(verb, sentence)
    return _FLAG.sub(control, _COMMAND.sub(r"\2", sentence)).replace("” “", "” with “")

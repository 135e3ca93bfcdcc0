"""Which columns name rows instead of describing them. No rule here looks at the target."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, listed, remedy

_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_ID_WORDS = {"id", "uuid", "guid", "mrn", "identifier"}
_NUMBERED = "(id|no|nr|num|number|code)"
_INDIVIDUAL = re.compile(
    rf"(id|u?subj(ect)?|patient|participant|person|respondent|customer|user|animal|donor){_NUMBERED}?"
    r"|(study|record|case|sample|pt|pat|p|hh|household|family|child|student|client|member)id"
    r"|row(name|label)s?"
)
_COUNTER = re.compile(r"(row|record|sample|case|serial|obs)?(id|no|nr|num|number|index|idx)?")
_MANY_GROUPS = 10  # fewer values are more often a category, such as a store or a type


def number_identifier(name: str, values: Floats, leading: bool) -> str | None:
    """Why a numeric column is an identifier, if it is. `leading`: a headerless file's first."""
    if values[0] % 1 > 0:  # spares a wide table of measurements the rest
        return None
    values = values[~np.isnan(values)]
    rows = len(values)
    if rows < 4 or (values % 1).any() or values.min() < 0:
        return None
    whole = values.tolist()
    if reason := _named(name, whole):
        return reason
    low, distinct = values.min(), len(set(whole))
    # Other unbroken runs, such as ages and years, are often real features.
    if distinct == rows == values.max() - low + 1 and rows >= 10 and (low <= 1 or low > 2100):
        return "it numbers the rows"
    # Large, distinct amounts are common. Only serial numbers also rise down the file.
    if leading and low >= 10_000 and distinct >= 0.9 * rows >= 18:
        return "it holds serial numbers" if (np.diff(values) >= 0).mean() >= 0.8 else None
    return None


def named_identifier(name: str, present: Sequence[str]) -> str | None:
    """Why a column of words is an identifier by its name, if it is."""
    distinct = set(present)
    coded = all(any(map(str.isdigit, cell)) for cell in distinct)
    # A `subject` of Maths and Physics is a feature; one of S01 and S02 is not.
    return _named(name, present) if present and (coded or len(distinct) >= 10) else None


def varied_identifier(present: Sequence[str]) -> str | None:
    """Why a column of words is an identifier by its variety, if it is."""
    distinct = len(set(present))
    if distinct == len(present) >= 10 or distinct > max(20, len(present) / 2):
        return f"it has {distinct:,} different values in {len(present):,} cells"
    return None


def identifier_problems(
    found: Mapping[str, tuple[str, int]], grouped: bool, key: str | None
) -> list[Problem]:
    """`found` gives each identifier's reason, and how many rows share their value with another.

    That the `key` of a join is left out surprises nobody.
    """
    problems = []
    repeated = {name: shared for name, (_, shared) in found.items() if shared}
    found = {name: about for name, about in found.items() if name != key}
    if len(found) == 1:
        [(name, (reason, _))] = found.items()
        message = f"Column {name!r} is left out as an identifier: {reason}."
        problems.append(
            Problem.settled("identifier", message, remedy("To use it", feature=name), column=name)
        )
    elif found:
        message = f"Columns {listed([*map(repr, found)])} are left out as identifiers."
        problems.append(Problem.settled("identifier", message, remedy("To use one", feature=None)))
    if repeated and not grouped:
        counts = [f"{name!r} ({shared:,} rows)" for name, shared in repeated.items()]
        message = (
            f"Values repeat in {listed(counts)}. If such rows come from one individual, the "
            f"estimate is too good."
        )
        problems.append(
            Problem.note(
                "repeated_identifier",
                message,
                remedy("To keep them together", group=next(iter(repeated))),
            )
        )
    return problems


def group_hint(name: str, present: Sequence[str]) -> tuple[str, bool] | None:
    """A hint for a feature that is named like an identifier, and whether it merits a warning."""
    count = len(set(present))
    message = (
        f"Column {name!r} is named like an identifier, but is used as a feature. Its {count:,} "
        f"values repeat."
    )
    return (message, count >= _MANY_GROUPS) if 2 < count < len(present) else None


def is_marked(name: str) -> bool:
    """Whether the name's first or last word is one such as ID."""
    words = _words(name)
    return not _ID_WORDS.isdisjoint((words[0], words[-1]))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)] or [name]


def _named(name: str, present: Sequence[Hashable]) -> str | None:
    joined = "".join(_words(name))
    marked, individual = is_marked(name), bool(_INDIVIDUAL.fullmatch(joined))
    counter = joined == "#" or bool(_COUNTER.fullmatch(joined))
    if not (marked or individual or counter):
        return None
    counts = Counter(present)
    if len(counts) == len(present):
        return "it is named like one, and no value repeats"
    # A `type_id` with a few values is a category, and counts of the word "id" are mostly zero.
    spread = max(counts.values()) <= len(present) / 3
    enough = 4 if individual else 20
    if (marked or individual) and spread and len(counts) >= min(enough, len(present) / 2):
        return "it is named like one"
    return None

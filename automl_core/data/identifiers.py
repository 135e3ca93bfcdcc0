"""Which columns name rows instead of describing them. No rule here looks at the target."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from automl_core.arrays import Floats

_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_ID_WORDS = {"id", "uuid", "guid", "mrn", "identifier"}
_INDIVIDUAL = re.compile(
    r"(subj(ect)?|patient|participant|person|respondent|customer|user|animal|donor)"
    r"(id|no|nr|num|number|code)?"
)
_COUNTER = re.compile(r"(row|record|sample|case|serial|obs)?(id|no|nr|num|number|index|idx)?")


def number_identifier(name: str, values: Floats, leading: bool) -> str | None:
    """Why a numeric column is an identifier, if it is. `leading`: a headerless file's first."""
    if values[0] % 1 > 0:  # spares a wide table of measurements the rest
        return None
    values = values[~np.isnan(values)]
    rows = len(values)
    if rows < 4 or (values % 1).any() or values.min() < 0:
        return None
    listed = values.tolist()
    if reason := _named(name, listed):
        return reason
    low, distinct = values.min(), len(set(listed))
    # Other unbroken runs, such as ages and years, are often real features.
    if distinct == rows == values.max() - low + 1 and rows >= 10 and (low <= 1 or low > 2100):
        return "it numbers the rows"
    # Large, distinct amounts are common. Only serial numbers also rise down the file.
    if leading and low >= 10_000 and distinct >= 0.9 * rows >= 18:
        return "it holds serial numbers" if (np.diff(values) >= 0).mean() >= 0.8 else None
    return None


def word_identifier(name: str, present: Sequence[str]) -> str | None:
    """Why a column of words is an identifier, if it is."""
    distinct = set(present)
    coded = all(any(map(str.isdigit, cell)) for cell in distinct)
    # A `subject` of Maths and Physics is a feature; one of S01 and S02 is not.
    if (coded or len(distinct) >= 10) and (reason := _named(name, present)):
        return reason
    if len(distinct) == len(present) >= 10 or len(distinct) > max(20, len(present) / 2):
        return f"it has {len(distinct):,} different values in {len(present):,} cells"
    return None


def _named(name: str, present: Sequence[Hashable]) -> str | None:
    words = [word.lower() for word in _WORDS.findall(name)] or [name]
    joined = "".join(words)
    marked = bool(_ID_WORDS & {words[0], words[-1]})
    individual = bool(_INDIVIDUAL.fullmatch(joined))
    counter = joined == "#" or bool(_COUNTER.fullmatch(joined))
    if not (marked or individual or counter):
        return None
    counts = Counter(present)
    if len(counts) == len(present):
        return "it is named like one, and no value repeats"
    # A `type_id` with a few values is a category, and counts of the word "id" are mostly zero.
    spread = max(counts.values()) <= len(present) / 3
    enough = 4 if individual or joined == "id" else 20
    if (marked or individual) and spread and len(counts) >= min(enough, len(present) / 2):
        return "it is named like one"
    return None

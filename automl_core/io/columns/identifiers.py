"""Which columns name rows instead of describing them. No rule here looks at the target."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from automl_core.core.arrays import Floats

_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_ID_WORDS = {"id", "uuid", "guid", "mrn", "identifier"}
_NUMBERED = "(id|no|nr|num|number|code)"
_INDIVIDUAL = re.compile(
    rf"(id|u?subj(ect)?|patient|participant|person|respondent|customer|user|animal|donor){_NUMBERED}?"
    r"|(study|record|case|sample|pt|pat|p|hh|household|family|child|student|client|member)id"
    r"|row(name|label)s?"
)
_ROW_NAMES = re.compile(r"X(\.\d+)?|\.\.\.1|V1")  # what R calls them when it reads them back
_SURE_REPEATS = 8  # expected pairs of equal values, from which none at all is no chance
_COUNTER = re.compile(r"#|(row|record|sample|case|serial|obs)?(id|no|nr|num|number|index|idx)?")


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
    low, high, distinct = values.min(), values.max(), len(set(whole))
    in_r = _ROW_NAMES.fullmatch(name) and (np.diff(values) > 0).all()
    # Ages and years that each occur once are often real features.
    real = (low > 9 and high < 130) or (low > 1500 and high < 2100)
    if distinct >= max(10, 0.95 * rows) and (in_r or not real):
        # Measurements as dense as this would repeat, whichever rows were deleted or moved.
        repeats = rows**2 / (2 * (high - low))
        if in_r or distinct == high - low + 1 or repeats > _SURE_REPEATS + 4 * (rows - distinct):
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


def _named(name: str, present: Sequence[Hashable]) -> str | None:
    words = [word.lower() for word in _WORDS.findall(name)] or [name]
    joined, marked = "".join(words), words[0] in _ID_WORDS or words[-1] in _ID_WORDS
    individual = _INDIVIDUAL.fullmatch(joined)
    if not (marked or individual or _COUNTER.fullmatch(joined)):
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

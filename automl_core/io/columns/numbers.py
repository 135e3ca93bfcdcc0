"""One cell as a number: either decimal mark, thousands, a sign or a unit, or a time."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from automl_core.core.arrays import Floats
from automl_core.core.problems import AutoMLError

SIGNS = "$€£¥₹%"

TIME = "h:mm:ss"
"""The unit of clock times and durations. They are read in days, as dates are."""

_GAPS = " \u00a0\u202f\u2009'’"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
    digits = rf"(?:{groups}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    sign = rf"(?:\s?[{SIGNS}]\s?)?"
    return re.compile(rf"([-+−]?){sign}([-−]?)((?:{digits})(?:[eE][-+]?\d+)?){sign}")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", "," + _GAPS), ",": str.maketrans(",", ".", "." + _GAPS)}
_BOUND = re.compile(r"(?:[<>]=?|[≤≥]) ?(-?[\d.,]+)|([\d.,]+) ?(?:\+|or (?:more|less|fewer))")
_MEASURE = re.compile(
    r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?+\s?((?:[^\W\d_]|°)[^\s\d/]{0,11}[23]?(?:/\S{1,16})?)"
)
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d{1,6}) days?,? \+?|(?P<minus>-))?(?P<h>\d{1,6}):(?P<m>[0-5]\d)"
    r"(?::(?P<s>[0-5]\d))?(?P<fraction>\.\d+)?\s?(?P<half>[ap]m)?",
    re.IGNORECASE,
)
_SPELLED = re.compile(  # 1h 30min, and ISO 8601's PT1H30M
    r"(?=pt|p\d+d|\d+ ?[a-z]+ ?\d)p?(?:(\d{1,6}) ?d(?:ays?)? ?)?t?(?:(\d{1,6}) ?h(?:rs?|ours?)? ?)?"
    r"(?:(\d{1,6}) ?m(?:ins?|inutes?)? ?)?(?:(\d{1,9}(?:\.\d+)?) ?s(?:ecs?|econds?)?)?",
    re.IGNORECASE,
)
_SINGLE = re.compile(r"\d+ ?[a-z]+", re.IGNORECASE)


def read_number(cell: str, mark: str) -> float | None:
    """The cell's number, if it is one with this decimal mark."""
    match = _NUMBER[mark].fullmatch(cell)
    if match is None:
        word = cell.lower().lstrip("+-")
        return float(word) if word in ("nan", "inf", "infinity") else None
    try:
        value = float(match[3].translate(_TO_PLAIN[mark]))
    except ValueError:
        return None
    return -value if match[1] + match[2] in ("-", "−") else value


def is_numeral(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell.strip()) for pattern in _NUMBER.values())


def proven_mark(cells: Sequence[str]) -> str | None:
    """The mark that most of the first few telling cells use. `1.234` and `12` tell nothing."""
    votes: list[str] = []
    for cell in (cell for cell in cells if "." in cell or "," in cell):
        fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fitting) == 1:
            votes += fitting
        if len(votes) == 3:
            break
    return max(votes, key=votes.count, default=None)


def bound_in(cell: str) -> str | None:
    """The number in a cell such as `<0.5` or `3+`."""
    match = _BOUND.fullmatch(cell)
    return (match[1] or match[2]) if match else None


def find_unit(present: Sequence[str]) -> str | None:
    """The unit of all the cells or, where they are too varied to be levels, of nearly all."""
    if not present:
        return None
    distinct = list(dict.fromkeys(present))[:1000]
    units = Counter(map(_unit, distinct))
    if units[TIME]:  # among times, "45 min" is one too
        units = Counter(TIME if _days(cell) is not None else None for cell in distinct)
    [(unit, count)] = units.most_common(1)
    return unit if count >= len(distinct) * (0.9 if len(distinct) > 10 else 1) else None


def read_times(distinct: Collection[str]) -> dict[str, float | None]:
    """Each clock time or duration in days, and None for any other cell."""
    days = {cell: _days(cell) for cell in distinct}
    clocks = {cell: clock for cell in days if (clock := _CLOCK.fullmatch(cell))}
    if any(clock["s"] or clock["fraction"] for clock in clocks.values()):
        # Beside 1:02:10, a bare 59:30 could be minutes and seconds.
        days |= {c: None for c, k in clocks.items() if not (k["s"] or k["fraction"] or k["half"])}
    return days


def _unit(cell: str) -> str | None:
    if measure := _MEASURE.fullmatch(cell):
        return measure[1]
    return None if _days(cell) is None else TIME


def _days(cell: str) -> float | None:
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = int(clock["h"]), int(clock["m"]), int(clock["s"] or 0)
        if clock["fraction"] and not clock["s"]:  # 1:23.4 is minutes and seconds
            hours, minutes, seconds = 0, hours, minutes
        if clock["half"]:
            hours = hours % 12 + (12 if clock["half"].lower() == "pm" else 0)
        total = 3600 * hours + 60 * minutes + seconds + float(clock["fraction"] or 0)
        return int(clock["days"] or 0) + (-total if clock["minus"] else total) / 86_400
    spelled = _SPELLED.fullmatch(f"P0DT{cell}" if _SINGLE.fullmatch(cell) else cell)
    if not spelled:
        return None
    parts = zip(spelled.groups("0"), (86_400, 3600, 60, 1), strict=True)
    return sum(float(part) * size for part, size in parts) / 86_400


def too_large(values: Floats) -> NDArray[np.bool_]:
    """Infinity, and numbers whose powers would be."""
    return (values > 1e100) | (values < -1e100)


def require_scale(name: str, values: Floats) -> None:
    """Stops if a column's values differ so little that the squares of their errors would be 0."""
    if 0 < np.fmax.reduce(values) - np.fmin.reduce(values) < 1e-100:
        raise AutoMLError(
            f"The values of {name!r} differ by less than 1e-100, which is too little to compute "
            "with. Multiply them by a power of ten, or take logarithms.",
            column=name,
        )

"""Numbers that carry one unit, such as `84 kg`, and clock times and durations."""

import re
from collections import Counter
from collections.abc import Sequence

from automl_core.io.columns.numbers import NumberReader, Parsed

TIME = "h:mm:ss"
"""The unit of clock times and durations. They are read in days, as dates are."""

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


def read_in(reader: NumberReader, j: int, unit: str | None) -> Parsed:
    """A column's numbers, with or without `unit`. A cell in any other unit is a stray."""
    if unit != TIME:
        return reader.read(j, unit or "")
    plain = reader.read(j)
    if not plain.strays:  # a data frame's durations are days already
        return plain
    cells = reader.grid.cells(j)
    days = {cell: _days(cell) for cell in set(cells) if cell not in reader.markers}
    clocks = {cell: clock for cell in days if (clock := _CLOCK.fullmatch(cell))}
    if any(clock["s"] or clock["fraction"] for clock in clocks.values()):
        # Beside 1:02:10, a bare 59:30 could be minutes and seconds.
        days |= {c: None for c, k in clocks.items() if not (k["s"] or k["fraction"] or k["half"])}
    return reader.recode(j, Parsed.of(cells, days))


def wanted_in(unit: str | None) -> str:
    """What a cell should have been, for a message."""
    if unit == TIME:
        return "a time written like the column's others"
    return f"a number of {unit}" if unit else "a number"


def unit_note(name: str, unit: str) -> str:
    """The sentence that says how a column with a unit is read."""
    if unit == TIME:
        return f"Column {name!r} holds times. They are read in days, so 12:00 is 0.5."
    return f"Column {name!r} is read as numbers of {unit}."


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
            hours = hours % 12 + 12 * (clock["half"].lower() == "pm")
        total = 3600 * hours + 60 * minutes + seconds + float(clock["fraction"] or 0)
        return int(clock["days"] or 0) + (-total if clock["minus"] else total) / 86_400
    spelled = _SPELLED.fullmatch(f"P0DT{cell}" if _SINGLE.fullmatch(cell) else cell)
    if not spelled:
        return None
    parts = zip(spelled.groups("0"), (86_400, 3600, 60, 1), strict=True)
    return sum(float(part) * size for part, size in parts) / 86_400

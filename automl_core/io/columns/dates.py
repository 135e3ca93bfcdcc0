"""Dates, read as days since 1970-01-01 UTC. A time of day is the fraction."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import UTC, date, datetime

from automl_core.core.problems import remedy
from automl_core.io.columns.numbers import Parsed
from automl_core.io.grid import Grid, shown

# Not the calendar module's names, which follow the machine's locale.
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES, 1) for n in (3, 4, len(name))}

_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_NAME, _GAP = r"(?P<month>[a-z]{3,9})", r"[-/., ]{1,2}"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s?(?P<half>[ap]m)? ?(?:z|[a-z]{1,3}t|utc|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?" + spelling + _TIME)
    for spelling in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
        rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<other>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is more likely a version
        rf"{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        rf"{_NAME}{_GAP}(?P<year>\d{{4}})",
    )
]
_EPOCH = date(1970, 1, 1).toordinal()


def look_like_dates(distinct: Collection[str]) -> bool:
    sample = [_parts(cell) for cell, _ in zip(distinct, range(30), strict=False)]
    dates = sum(
        _days(parts, "dmy") is not None or _days(parts, "mdy") is not None for parts in sample
    )
    return 2 * dates > len(sample)


def read_dates(
    grid: Grid, j: int, markers: Collection[str], chosen: str | None, usual: str | None = None
) -> tuple[Parsed, str | None]:
    """A column's days, and the order of day and month where its spelling needs one.

    The order is the `chosen` one, else the one that the cells prove, else the `usual` one.
    """
    cells = grid.cells(j)
    if pattern := grid.date_formats.get(grid.names[j]):
        return Parsed.of(
            cells, {c: _declared(c, pattern) for c in {*cells} if c not in markers}
        ), None
    parts = {cell: _parts(cell) for cell in dict.fromkeys(cells) if cell not in markers}
    pairs = {cell: (int(p["first"]), int(p["other"])) for cell, p in parts.items() if "first" in p}
    day_first = sum(first > 12 for first, _ in pairs.values())
    month_first = sum(other > 12 for _, other in pairs.values())
    proven = None if day_first == month_first == 0 else "dmy" if day_first > month_first else "mdy"
    order = (chosen or proven or usual) if pairs else None
    doubtful = next((cell for cell, (first, other) in pairs.items() if first != other), None)
    if order is None and doubtful:
        raise grid.error(
            cells.index(doubtful),
            j,
            f"{shown(doubtful)} could have the day or the month first.",
            remedy("If the day is first", dates="dmy"),
            remedy("If the month is", dates="mdy"),
            code="date_order",
        )
    return Parsed.of(cells, {cell: _days(fields, order) for cell, fields in parts.items()}), order


def _declared(cell: str, pattern: str) -> float | None:
    try:
        moment = datetime.strptime(cell, pattern)
    except (ValueError, re.error):  # the latter if the format has a field twice
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def _parts(cell: str) -> dict[str, str]:
    cell = cell.lower()
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(cell):
            return {name: part for name, part in match.groupdict().items() if part}
    return {}


def _days(parts: dict[str, str], order: str | None) -> float | None:
    if not parts:
        return None
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        pair = parts["first"], parts["other"]
        month, day = pair if order == "mdy" else pair[::-1]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # the POSIX rule
    try:
        whole = date(year, _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
    hour = int(parts.get("hour", 0))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    zone = parts.get("zone", "+0")
    offset = 60 * int(zone) + int(zone[0] + parts.get("zone_minute", "0"))
    minutes = 60 * hour + int(parts.get("minute", 0)) - offset
    return whole + (60 * minutes + float(parts.get("second", 0))) / 86_400

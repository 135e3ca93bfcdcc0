"""Dates, read as days since 1970-01-01 UTC. A time of day is the fraction."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import compress, islice, pairwise

from automl_core.core.problems import remedy
from automl_core.io.columns.cells import Cells, Parsed
from automl_core.io.grid import shown, spell

# Not the calendar module's names, which follow the machine's locale.
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES, 1) for n in (3, 4, len(name))}

_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>(?:19|20)\d\d)"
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
        rf"{_FULL_YEAR}(?:[-/.]|[- ]?m)(?P<month>\d\d?)",
        rf"(?P<month>\d\d?)(?:[-/]|\. ?){_FULL_YEAR}",
        rf"{_NAME}(?:{_GAP})?(?P<year>\d{{4}})",
        rf"{_FULL_YEAR}(?:{_GAP})?{_NAME}",
        rf"{_NAME}(?:[-/]| ?['’])?(?P<year>\d\d)",
        rf"{_FULL_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
        rf"(?P<quarter>[1-4]) ?q ?{_YEAR}",
        rf"{_FULL_YEAR}[- ]?w(?P<week>\d\d?)",
    )
]
# Dates that pass for numbers: 4.2021, 42021, 14042021, 202104, 20210414 and 2021.4.
_AS_NUMBERS = [
    re.compile(spelling)
    for spelling in (
        r"(?P<month>\d\d?)\.(?P<decimals>19\d{0,2}|20\d{0,2}|2)",  # a number loses 2020's zero
        rf"(?P<month>0?[1-9]|1[0-2]){_FULL_YEAR}",
        rf"(?P<first>\d\d?)(?P<other>\d\d){_FULL_YEAR}",
        rf"{_FULL_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
        rf"{_FULL_YEAR}\.(?P<month>[1-9]|1[0-2])",
    )
]
_EPOCH = date(1970, 1, 1).toordinal()
_RECENT = (*range(20, 40), *range(120, 140))  # 2020 to 2039, also after a turn of the century


def look_like_dates(cells: Cells) -> bool:
    """Whether most of the first few cells are dates."""
    distinct = dict.fromkeys(cells.present)
    sample = list(islice(distinct, 30))
    days = [int(cell[-2:]) for cell in distinct if re.fullmatch(r"[A-Za-z]+\W?\d\d", cell)]
    if days and min(days) <= 10 and 28 <= max(days) <= 31:  # Apr-21 is then the 21st of April
        return False
    return 2 * sum(_is_date(_match(cell, _SPELLINGS)) for cell in sample) > len(sample)


def numbers_are_dates(cells: Cells) -> bool:
    """Whether the cells are numbers such as 04.2021 that are all dates, and not by chance."""
    if cells.plain.strays:
        return False
    values = cells.plain.values
    first = spell(next((value for value in values[:100].tolist() if value == value), None))
    for spelling in (each for each in _AS_NUMBERS if each.fullmatch(first)):
        distinct = set(compress(cells.typed, values == values))
        dates = [_match(cell, [spelling]) for cell in distinct]
        if len(dates) >= 3 and all(map(_is_date, dates)):
            months = {int(parts.get("month") or parts["other"]) for parts in dates}
            if spelling is _AS_NUMBERS[-1]:  # unlike years with decimals
                return bool(months & {11, 12}) and bool(months & {*range(2, 10)})
            # Amounts such as 1.2 and 12000 would have years that end in 0.
            amounts = spelling in _AS_NUMBERS[:2] and not any(int(p["year"]) % 10 for p in dates)
            return len(first) == 8 or (len(months) > 1 and not amounts)
    return False


def read_dates(
    cells: Cells, usual: str | None = None, trained: tuple[float, float] | None = None
) -> tuple[Parsed, str | None]:
    """A column's days, and the order of day and month where its spelling needs one.

    The order is that of the options, else the one that the cells prove, else the `usual` one.
    Two-digit years of new rows are put nearest to the range of days that was `trained` on.
    """
    typed = cells.typed
    distinct = [cell for cell in dict.fromkeys(typed) if cell not in cells.reader.markers]
    if pattern := cells.grid.date_formats.get(cells.name):
        parts = {cell: _declared(cell, pattern) for cell in distinct}
    else:
        numeric = [each for each in _AS_NUMBERS if all(map(each.fullmatch, distinct))]
        parts = {cell: _match(cell, numeric or _SPELLINGS) for cell in distinct}
    if short := [cell for cell in parts if len(parts[cell].get("year", "")) == 2]:
        first_year = _first_year([each["year"] for each in parts.values() if each], trained)
        if first_year is None:
            cause = f"Nothing shows the century of {shown(short[0])}."
            message = f"{cause} Write years with four digits."
            raise cells.error(typed.index(short[0]), message, code="century")
        for cell in short:
            parts[cell]["year"] = str(first_year + (int(parts[cell]["year"]) - first_year) % 100)
    pairs = {cell: (int(p["first"]), int(p["other"])) for cell, p in parts.items() if "first" in p}
    day_first = sum(first > 12 for first, _ in pairs.values())
    month_first = sum(other > 12 for _, other in pairs.values())
    if day_first or month_first:
        usual = "dmy" if day_first > month_first else "mdy"
    order = (cells.options.dates or usual) if pairs else None
    doubtful = next((cell for cell, (first, other) in pairs.items() if first != other), None)
    if order is None and doubtful:
        ways = remedy("If the day is first", dates="dmy"), remedy("If the month is", dates="mdy")
        message = f"{shown(doubtful)} could have the day or the month first."
        raise cells.error(typed.index(doubtful), message, *ways, code="date_order")
    return Parsed.of(typed, {cell: _days(fields, order) for cell, fields in parts.items()}), order


def _first_year(years: list[str], trained: tuple[float, float] | None) -> int | None:
    """The first of the hundred years that two digits stand for, or None if nothing shows it.

    A fixed rule would put the births of 1952 after those of 1999. So the century is cut where the
    column has no dates: in a long gap around 2030, or else in its one clear gap.
    """
    if trained:
        return 1970 + round(sum(trained) / 2 / 365.25) - 50
    found = sorted({int(year) % 100 for year in years})
    gaps = sorted(((b - a, b) for a, b in pairwise([*found, found[0] + 100])), reverse=True)
    recent = [
        end for size, end in gaps if size >= 10 and any(end - size < y < end for y in _RECENT)
    ]
    if not recent and gaps[0][0] < max(5, 2 * gaps[1][0]):
        return None
    first = (recent or [gaps[0][1]])[0] % 100
    if full := [int(year) for year in years if len(year) == 4]:
        return min(full) - (min(full) - first) % 100
    last = max(first + (year - first) % 100 for year in found)
    return first + (2039 - last) // 100 * 100  # most dates in a table lie in the past


def _declared(cell: str, pattern: str) -> dict[str, str]:
    """The parts of a date in a format for `strptime`."""
    try:
        moment = datetime.strptime(cell, pattern)
    except (ValueError, re.error):  # the latter if the format has a field twice
        return {}
    parts = _match(moment.isoformat(), _SPELLINGS)
    return parts | {"year": parts["year"][2:]} if "%y" in pattern else parts


def _match(cell: str, spellings: Iterable[re.Pattern[str]]) -> dict[str, str]:
    """The parts of a date, such as its year, by the first spelling that fits."""
    cell = cell.lower()
    for spelling in spellings:
        if match := spelling.fullmatch(cell):
            parts = {name: part for name, part in match.groupdict().items() if part}
            if "decimals" in parts:
                parts["year"] = parts["decimals"].ljust(4, "0")
            return parts
    return {}


def _is_date(parts: dict[str, str]) -> bool:
    return _days(parts, "dmy") is not None or _days(parts, "mdy") is not None


def _days(parts: dict[str, str], order: str | None) -> float | None:
    if not parts:
        return None
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        pair = parts["first"], parts["other"]
        month, day = pair if order == "mdy" else pair[::-1]
    if "quarter" in parts:
        month = str(3 * int(parts["quarter"]) - 2)
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    try:
        if "week" in parts:
            start = date.fromisocalendar(year, 1, 1) + timedelta(weeks=int(parts["week"]) - 1)
        else:
            start = date(year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
    hour = int(parts.get("hour", 0))
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    zone = parts.get("zone", "+0")
    offset = 60 * int(zone) + int(zone[0] + parts.get("zone_minute", "0"))
    minutes = 60 * hour + int(parts.get("minute", 0)) - offset
    return start.toordinal() - _EPOCH + (60 * minutes + float(parts.get("second", 0))) / 86_400

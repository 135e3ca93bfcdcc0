"""SPSS, Stata and SAS files. pyreadstat and pandas are imported only when one is read.

These programs store a date or a duration as a number with a display format. pyreadstat's own
conversion drops a duration's days and misses many formats, so the numbers are converted here.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from typing import TypeAlias

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, missing_extra, remedy
from automl_core.io import limits
from automl_core.io.formats.workbook import named_sheets, several_sheets
from automl_core.io.grid import Grid, spell

_TimeFormats: TypeAlias = Sequence[tuple[str, str | None, float]]
"""A pattern of display formats, the date that is 0 (None for a duration), and the size of 1.

The size is in seconds or, where that date is a month, in months.
"""

_DAY = 86_400
_SPSS: _TimeFormats = (
    (r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*", "1582-10-14", 1),
    (r"[DM]?TIME[\d.]*", None, 1),
)
_STATA: _TimeFormats = (
    (r"%-?t[cC]([Hh]{2}|MM|SS|[AaPp]\.?[Mm]|[s:._+])+", None, 0.001),
    (r"%-?t[cC].*", "1960-01-01", 0.001),
    (r"%-?t?d.*", "1960-01-01", _DAY),
    (r"%-?tw.*", "1960-01-01", 365.25 / 52 * _DAY),  # each of Stata's years has 52 weeks
    (r"%-?tm.*", "1960-01", 1),
    (r"%-?tq.*", "1960-01", 3),
    (r"%-?th.*", "1960-01", 6),
)
_SAS: _TimeFormats = (
    (
        r"(DATETIME|[A-Z]+(?<!TIME)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[NTXZ]|LX)"
        r"|NLDATM[A-Z]*|EURDFDT)[\d.]*",
        "1960-01-01",
        1,
    ),
    (
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|JULIAN|YEAR|QTRR?"
        r"|MONTH|(MON|DOW)NAME|WEEK(DAY|[UVW])|(WEEK|WORD)DAT[EX]|(E|B|IS)8601DA|NLDATE[A-Z]*"
        r"|EURDF[A-Z]+)[\d.]*",
        "1960-01-01",
        _DAY,
    ),
    (r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(E|B|IS)8601(T[MXZ]|LZ)|NLTIM[A-Z]+)[\d.]*", None, 1),
)
_MEMBER = re.compile(  # of a transport file: two records of 80 bytes, then one with the name
    rb"HEADER RECORD\*{7}MEMB(?:ER.{134}SAS {5}(.{8})|V8.{134}SAS {5}(.{32}))", re.DOTALL
)


def _read(kind: str, times: _TimeFormats, data: bytes, options: ReadOptions, *_: object) -> Grid:
    """The file's grid, with its declared missing codes missing. `kind` is pyreadstat's name."""
    if not find_spec("pyreadstat"):
        raise missing_extra("Reading SPSS, Stata and SAS files", "stats")
    import pyreadstat

    from automl_core.io.frames import frame_grid

    encoding = {} if kind == "por" else {"encoding": options.encoding}
    read = partial(
        getattr(pyreadstat, f"read_{kind}"), disable_datetime_conversion=True, **encoding
    )
    try:
        about = read(BytesIO(data), metadataonly=True)[1]
        rows, width = about.number_rows or 0, about.number_columns  # some files state no rows
        limits.check_shape(rows, width, rows * width)
        most = 0 if rows > 0 else 1 + min(limits.ROWS, limits.CELLS // max(width, 1))
        limits.check_bytes(rows * sum(about.variable_storage_width.values()))
        frame, about = read(BytesIO(data), row_limit=most)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise AutoMLError(
            f"The SPSS, Stata or SAS file cannot be read ({error}). Save it again.",
            remedy("If its text is in another encoding", encoding=None),
        ) from None
    limits.check_shape(len(frame), width, frame.size)

    labels = {
        name: {spell(code): label.strip() for code, label in codes.items() if label.strip()}
        for name, codes in about.variable_value_labels.items()
    }
    for name, stored in about.readstat_variable_types.items():
        display = about.original_variable_types[name] or ""
        timed = next((each for each in times if re.fullmatch(each[0], display)), None)
        if timed and stored != "string":
            frame[name] = _spell_times(frame[name].to_numpy(float), *timed[1:])
            labels.pop(name, None)
        elif stored == "float":
            frame[name] = frame[name].astype(np.float32)
    grid = frame_grid(frame)
    # Labels on only some values mark the ends of a scale, or codes among amounts.
    positions = {grid.position(name): {"", *codes} for name, codes in labels.items()}
    nominal = frozenset(j for j, codes in positions.items() if codes.issuperset(grid.cells(j)))
    return replace(grid, nominal=nominal, value_labels=labels)


read_sav = partial(_read, "sav", _SPSS)
read_por = partial(_read, "por", _SPSS)
read_dta = partial(_read, "dta", _STATA)
read_sas7bdat = partial(_read, "sas7bdat", _SAS)


def read_xpt(data: bytes, options: ReadOptions, *_: object) -> Grid:
    """One member of a transport file. pyreadstat would read the others as more rows."""
    starts = members(data)
    chosen = list(starts) if options.sheet is None else named_sheets(options.sheet, list(starts))
    if len(chosen) > 1:
        raise several_sheets("The SAS file has several tables", chosen)
    if len(starts) > 1:
        start = starts[chosen[0]]
        stop = min((other for other in starts.values() if other > start), default=len(data))
        data = data[: min(starts.values())] + data[start:stop]
    return _read("xport", _SAS, data, options)


def members(data: bytes) -> dict[str, int]:
    """The names of a transport file's tables, and where each starts."""
    starts: dict[str, int] = {}
    for match in _MEMBER.finditer(data):
        name = (match[1] or match[2]).decode("latin-1").strip()
        starts[f"{name} ({len(starts) + 1})" if name in starts else name] = match.start()
    return starts


def _spell_times(values: Floats, zero: str | None, size: float) -> list[str]:
    """Dates or durations as a CSV would hold them. A number out of their range stays one."""
    amounts = values * size
    valid = np.abs(amounts) < (1e5 if zero and len(zero) == 7 else 3e11)  # up to the year 9999
    amounts = np.where(valid, amounts, 0)
    if zero is None:
        cells = [str(timedelta(seconds=seconds)) for seconds in amounts.tolist()]
    elif len(zero) == 7:
        cells = (np.datetime64(zero) + amounts.astype("m8[M]")).astype("M8[D]").astype(str).tolist()
    else:
        moments = np.datetime64(zero) + np.round(amounts * 1000).astype("m8[ms]")
        cells = [
            cell.removesuffix(".000").removesuffix("T00:00:00") for cell in moments.astype(str)
        ]
    rows = zip(cells, valid, values.tolist(), strict=True)
    return [cell if is_valid else spell(value) for cell, is_valid, value in rows]

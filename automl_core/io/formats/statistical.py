"""SPSS, Stata and SAS files. Importing this module needs the `stats` extra."""

from dataclasses import replace
from io import BytesIO

import pyreadstat

from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.io import limits
from automl_core.io.frames import frame_grid
from automl_core.io.grid import Grid, spell


def read_statistical(data: bytes, kind: str, encoding: str | None) -> Grid:
    """`kind` is pyreadstat's name for the format. It reads declared missing codes as missing."""
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        _, about = read(BytesIO(data), metadataonly=True, encoding=encoding)
        rows, width = about.number_rows or 0, about.number_columns  # some files state no rows
        limits.check_shape(rows, width, rows * width)
        most = 0 if rows > 0 else 1 + min(limits.ROWS, limits.CELLS // max(width, 1))
        frame, about = read(BytesIO(data), encoding=encoding, row_limit=most)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as e:
        raise AutoMLError(
            f"The SPSS, Stata or SAS file cannot be read ({e}). Save it again.",
            remedy("If its text is the cause", encoding=None),
        ) from None
    limits.check_shape(len(frame), width, frame.size)
    grid = frame_grid(frame)
    labels = {
        name: {spell(code): label.strip() for code, label in codes.items() if label.strip()}
        for name, codes in about.variable_value_labels.items()
    }
    # Labels on only some values mark the ends of a scale, or codes among amounts.
    nominal, partly = set(), []
    for name, codes in labels.items():
        present = set(grid.cells(j := grid.position(name))) - {""}
        if present <= codes.keys():
            nominal.add(j)
        elif about.readstat_variable_types[name] != "string":
            partly += [f"{code} ({codes[code]!r}) in {name!r}" for code in codes if code in present]
    note = Problem.remark(
        f"Where only some values have labels, all are read as numbers: {listed(partly)}.",
        remedy("If one means missing", missing=None),
    )
    notes = (note,) if partly else ()
    return replace(grid, nominal=frozenset(nominal), value_labels=labels, problems=notes)

"""When two spellings are one level, and when they only look alike."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from automl_core.data.reading.grid import Grid, shown

TRUTHS = {"false": "0", "true": "1"}

_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?")


def tidy(cell: str) -> str:
    """A cell without the differences that cannot be seen."""
    visible = cell.replace("\0", "").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def read_levels(cells: Sequence[str], blanks: Collection[str]) -> list[str | None]:
    levels = {cell: None if cell in blanks else _level(cell) for cell in set(cells)}
    return [levels[cell] for cell in cells]


def match_levels(found: Iterable[str], known: Collection[str]) -> dict[str, str | None]:
    """For each level found, the known one that it is or alone resembles."""
    counts = Counter(map(_likeness, known))
    alike = {key: level for level in known if counts[key := _likeness(level)] == 1}
    exact = set(known)
    return {level: level if level in exact else alike.get(_likeness(level)) for level in found}


def find_lookalike(grid: Grid, j: int, levels: Sequence[str | None]) -> str | None:
    """A sentence on the first level that differs from a commoner one only in how it is typed."""
    seen: dict[str, str] = {}
    for level, _ in Counter(levels).most_common():
        if level is not None and (usual := seen.setdefault(_likeness(level), level)) != level:
            return (
                f"{grid.where(levels.index(level), j)}: {shown(level)} differs from "
                f"{shown(usual)} only in how it is typed."
            )
    return None


def _level(cell: str) -> str:
    """Programs that pass a table on turn 1 into 1.0 and true into TRUE. Neither is a new level."""
    cell = tidy(cell)
    if whole := _WHOLE.fullmatch(cell):
        return whole[1]
    return cell.lower() if cell.lower() in ("true", "false") else cell


def _likeness(level: str) -> str:
    key = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
    key = TRUTHS.get(key, key)
    return repr(float(key.replace(",", "."))) if _NUMBER.fullmatch(key) else key

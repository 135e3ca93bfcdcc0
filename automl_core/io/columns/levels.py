"""When two spellings are one level, and when they only look alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from automl_core.io.columns.cells import Cells
from automl_core.io.grid import shown

TRUTHS = {"false": "0", "true": "1"}

# Spellings that can mean only one thing, in a column whose two levels are such a pair.
_PAIRS = (
    ({"no", "n", "false", "f", "0.0"}, {"yes", "y", "true", "t", "1.0"}),
    ({"female", "f", "woman"}, {"male", "m", "man"}),
    ({"negative", "neg", "-"}, {"positive", "pos", "+"}),
)

_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_FRACTION = re.compile(r"\d+\.\d*[1-9]0*")
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?")


def tidy(cell: str) -> str:
    """A cell without the differences that cannot be seen."""
    visible = cell.replace("\0", "").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def read_levels(cells: Sequence[str], blanks: Collection[str]) -> list[str | None]:
    """Each cell's level, or None for a blank."""
    typed = {cell: tidy(cell) for cell in set(cells) if cell not in blanks}
    levels = {cell: _level(spelling) for cell, spelling in typed.items()}
    found = set(levels.values())
    if found <= {*TRUTHS, *TRUTHS.values()} and not found.isdisjoint(TRUTHS):
        words = {digit: word for word, digit in TRUTHS.items()}
        levels = {cell: words.get(level, level) for cell, level in levels.items()}
    elif any(map(_FRACTION.fullmatch, found)):  # among codes such as 250.1, 250.0 is not 250.00
        spellings = Counter(map(_level, set(typed.values())))
        levels |= {cell: typed[cell] for cell, level in levels.items() if spellings[level] > 1}
    return [levels.get(cell) for cell in cells]


def read_names(cells: Sequence[str], blanks: Collection[str]) -> list[str]:
    """The levels, where those that differ only in case take their first spelling. Blanks are ""."""
    first: dict[str, str] = {}
    return [first.setdefault(n.casefold(), n) if n else "" for n in read_levels(cells, blanks)]


def match_levels(found: Iterable[str], known: Collection[str]) -> dict[str, str | None]:
    """For each spelling found, the known level that it is or alone resembles."""
    counts = Counter(map(_likeness, known))
    alike = {key: level for level in known if counts[key := _likeness(level)] == 1}
    for pair in _PAIRS if len(known) == 2 else ():
        sides = [[level for key, level in alike.items() if key in words] for words in pair]
        if all(len(side) == 1 for side in sides):
            alike = {w: s[0] for words, s in zip(pair, sides, strict=True) for w in words} | alike
    exact = {level: level for level in known}
    return {
        cell: exact.get(tidy(cell)) or exact.get(_level(cell)) or alike.get(_likeness(tidy(cell)))
        for cell in found
    }


def find_lookalikes(cells: Cells, levels: Sequence[str | None]) -> Iterator[tuple[str, str]]:
    """Each level that differs from a commoner one only in how it is typed, and a sentence on it."""
    seen: dict[str, str] = {}
    for level, _ in Counter(levels).most_common():
        if level is not None and (usual := seen.setdefault(_likeness(level), level)) != level:
            pair = f"{cells.where(levels.index(level))}: {shown(level)} differs from {shown(usual)}"
            yield level, f"{pair} only in how it is typed."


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

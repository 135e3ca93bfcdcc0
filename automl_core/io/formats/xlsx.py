"""What an xlsx sheet would cost to load, measured from its XML in little memory.

calamine loads the whole rectangle around the filled cells, and copies a shared string into every
cell that uses it. Either can make a small file vast, and a failed allocation ends the process.
"""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat
from zipfile import ZipFile

from automl_core.io import limits

_LINKS = "xl/_rels/workbook.xml.rels"


@dataclass
class SheetSize:
    filled: int = 0
    text_bytes: int = 0  # with each shared string spelled out
    rows: set[int] = field(default_factory=set)  # those with a filled cell, from 1
    columns: set[int] = field(default_factory=set)
    void: int = 0  # errors and formulas with no saved value, which calamine leaves empty
    first_void: str = ""

    @property
    def cells(self) -> int:
        """The size of the rectangle around the filled cells."""
        height, width = (max(at) - min(at) + 1 if at else 0 for at in (self.rows, self.columns))
        return height * width


def parts_of(archive: ZipFile) -> dict[str, str]:
    """The names of the archive's files, by their usual spelling."""
    return {part.replace("\\", "/").lower(): part for part in archive.namelist()}


def measure_sheets(archive: ZipFile, names: Collection[str]) -> dict[str, SheetSize]:
    lengths: list[int] = []  # of the shared strings
    if "xl/sharedstrings.xml" in parts_of(archive):
        for tag, _, text in _tags(archive, "xl/sharedstrings.xml"):
            lengths += [0] * (tag == "si")
            if lengths:
                lengths[-1] += len(text.encode())
    links = {a.get("Id"): a.get("Target", "") for _, a, _ in _tags(archive, _LINKS)}
    sizes = {}
    for tag, about, _ in _tags(archive, "xl/workbook.xml"):
        if tag == "sheet" and about["name"] in names:
            link = next((links[value] for key, value in about.items() if key.endswith(":id")), "")
            path = posixpath.normpath(posixpath.join("/xl", link.removeprefix("xl/")))
            sizes[about["name"]] = _measure(archive, path[1:].lower(), lengths)
    return sizes


def cell_name(row: int, column: int) -> str:
    """As a spreadsheet shows it: row 2, column 28 is AB2."""
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"


def _measure(archive: ZipFile, part: str, lengths: Sequence[int]) -> SheetSize:
    size, row, column, kind, unsaved = SheetSize(), 0, 0, "", False
    for tag, about, text in _tags(archive, part):
        if tag in ("row", "c", "") and (unsaved or kind == "e"):  # the cell before has ended
            size.void, size.first_void = size.void + 1, size.first_void or cell_name(row, column)
            kind, unsaved = "", False
        if tag == "row":
            row, column = int(about.get("r", row + 1)), 0
        elif tag == "c":
            letters = (place := about.get("r", "")).rstrip("0123456789")
            row, column = int(place[len(letters) :] or row), _column(letters) or column + 1
            kind = about.get("t", "")
        elif tag == "f":
            unsaved = kind != "str"
        elif tag == "is" or (tag == "v" and (text.strip() or kind == "str")):
            size.filled, unsaved = size.filled + 1, False
            size.rows.add(row)
            size.columns.add(column)
            size.text_bytes += lengths[int(text)] if kind == "s" else 0
            if size.filled > limits.CELLS:
                break
    return size


def _tags(archive: ZipFile, part: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each opening tag with its attributes and the text up to the next, and then an empty tag."""
    found: list[tuple[str, dict[str, str], list[str]]] = []
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, about: found.append((tag.split(":")[-1], about, []))
    parser.CharacterDataHandler = lambda text: found[-1][2].append(text)
    with archive.open(parts_of(archive)[part]) as stream:
        while chunk := stream.read(2**16):
            parser.Parse(chunk)
            yield from ((tag, about, "".join(text)) for tag, about, text in found[:-1])
            del found[:-1]
    yield from ((tag, about, "".join(text)) for tag, about, text in [*found, ("", {}, [])])


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * int(26**i) for i, letter in enumerate(letters.upper()[:-9:-1]))

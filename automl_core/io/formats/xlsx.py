"""What an xlsx sheet would cost to load, measured from its XML in little memory.

calamine loads the whole rectangle around the filled cells, and copies a shared string into every
cell that uses it. Either can make a small file vast, and a failed allocation ends the process.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from automl_core.io import limits


class _Part:
    """Streams one XML part of the archive through `start`, `end` and `text`."""

    def read(self, archive: ZipFile, part: str, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called as it goes, so that a part past a limit is not read to its end."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.text
        with archive.open(part) as stream:
            while chunk := stream.read(2**16):
                parser.Parse(chunk)
                check()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        pass

    def end(self, tag: str) -> None:
        pass

    def text(self, text: str) -> None:
        pass


class _SharedStrings(_Part):
    def __init__(self) -> None:
        self.lengths: list[int] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if _local(tag) == "si":
            self.lengths.append(0)

    def text(self, text: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(text.encode())


class SheetSize(_Part):
    def __init__(self, lengths: Sequence[int]) -> None:
        self.filled = 0
        self.text_bytes = 0  # with each shared string spelled out
        self.rows, self.columns = set[int](), set[int]()  # those with a filled cell, from 1
        self.void = 0  # errors and formulas with no saved value, which calamine leaves empty
        self.first_void = ""
        self._lengths = lengths
        self._row = self._column = 0
        self._type = self._value = self._tag = ""
        self._formula = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag = _local(tag)
        if tag == "c":
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self._row, self._column = int(place[len(letters) :]), _column(letters)
            else:
                self._column += 1
            self._type, self._value, self._formula = attributes.get("t", ""), "", False
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "f":
            self._formula = True

    def text(self, text: str) -> None:
        if self._tag == "v":
            self._value += text

    def end(self, tag: str) -> None:
        self._tag = ""
        if _local(tag) != "c":
            return
        kind, value = self._type, self._value
        filled = bool(value) or kind in ("str", "inlineStr")
        if filled:
            self.filled += 1
            self.rows.add(self._row)
            self.columns.add(self._column)
            if kind == "s":
                self.text_bytes += self._lengths[int(value)]
        if kind == "e" or (self._formula and not filled):
            self.void += 1
            self.first_void = self.first_void or cell_name(self._row, self._column)

    @property
    def cells(self) -> int:
        """The size of the rectangle around the filled cells."""
        if not self.filled:
            return 0
        return (max(self.rows) - min(self.rows) + 1) * (max(self.columns) - min(self.columns) + 1)


def parts_of(archive: ZipFile) -> dict[str, str]:
    """The names of the archive's files, by their usual spelling."""
    return {part.replace("\\", "/").lower(): part for part in archive.namelist()}


def measure_sheets(
    archive: ZipFile, names: Sequence[str], check_text: Callable[[int], None]
) -> dict[str, SheetSize]:
    """The sizes of the named sheets."""
    parts = parts_of(archive)
    strings = _SharedStrings()
    if shared := parts.get("xl/sharedstrings.xml"):
        strings.read(archive, shared)
    links = ElementTree.fromstring(archive.read(parts["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sizes: dict[str, SheetSize] = {}

    def check() -> None:
        limits.check_shape(cells=sum(size.filled for size in sizes.values()))
        check_text(sum(size.text_bytes for size in sizes.values()))

    book = ElementTree.fromstring(archive.read(parts["xl/workbook.xml"]))
    for sheet in book.iterfind(".//{*}sheet"):
        if (name := sheet.get("name", "")) in names:
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            path = posixpath.normpath(posixpath.join("/xl", targets[link].removeprefix("xl/")))
            sizes[name] = SheetSize(strings.lengths)
            sizes[name].read(archive, parts[path[1:].lower()], check)
    return sizes


def cell_name(row: int, column: int) -> str:
    """As a spreadsheet shows it: row 2, column 28 is AB2."""
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"


@cache
def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * int(26**i) for i, letter in enumerate(letters.upper()[:-9:-1]))

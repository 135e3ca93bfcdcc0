"""A folder of figures, which holds one run's and no earlier one's."""

import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from automl_core.core.problems import Problem, remedy
from automl_core.io.writing import write_files
from automl_core.report.figures.chart import MISSING_GLYPH, Chart, signature

HEAD = 2048  # bytes at a file's start, among which a figure's signature stands


def save_figures(figures: Mapping[str, Chart], folder: Path, suffix: str) -> list[Problem]:
    """Figures saved earlier are drawn again in their own format, or removed. Other files stay."""
    folder.mkdir(exist_ok=True)
    earlier = set(_signed(folder))
    paths = {folder / f"{name}.{suffix}" for name in figures}
    paths |= {path for path in earlier if path.stem in figures}
    contents, boxes = {}, []
    for path in sorted(paths):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            contents[path] = figures[path.stem].render(path.suffix[1:])
        if any(re.match(MISSING_GLYPH, str(warning.message)) for warning in caught):
            boxes.append(path.name)
    write_files(contents)
    for path in earlier - paths:
        path.unlink()
    if not boxes:
        return []
    files = ", ".join(boxes)
    text = f"Some characters are drawn as boxes in {files}, since no installed font has them."
    return [Problem.note("missing_characters", text, remedy("To keep text as text", suffix="svg"))]


def _signed(folder: Path) -> Iterator[Path]:
    """The figures that a report wrote here, and that nobody has renamed."""
    for path in folder.iterdir():
        if path.suffix in (".svg", ".png") and path.is_file():
            with path.open("rb") as file:
                if signature(path.stem).encode() in file.read(HEAD):
                    yield path

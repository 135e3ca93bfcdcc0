from contextlib import contextmanager

import pytest

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Terms
from automl_core.io.cohorts import read_cohort
from automl_core.io.files import read_dataset, read_rows


class EveryOption(Terms):
    def name(self, option):
        return option


@contextmanager
def with_every_remedy():
    """Python's own messages leave out the options that only a file has."""
    try:
        yield
    except AutoMLError as error:
        error.args = (" ".join(error.lines(EveryOption())),)
        raise


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Writes text or bytes to a file whose name says nothing of its format."""
    path = tmp_path_factory.mktemp("files") / "data"

    def save(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="module")
def read(save):
    @with_every_remedy()
    def read(content, target="y", **options):
        return read_dataset(save(content), ReadOptions(target=target, **options))

    return read


@pytest.fixture(scope="module")
def read_column(read):
    """Reads cells as the first column of a file with two classes."""

    def read_column(cells, name="x", separator="\t", **options):
        rows = [(cell, i % 3, "ab"[i % 2]) for i, cell in enumerate(cells)]
        lines = (separator.join(map(str, row)) for row in [(name, "z", "y"), *rows])
        return read("\n".join(lines), **options)

    return read_column


@pytest.fixture(scope="module")
def read_new(save):
    """Reads new rows for a reading's model, and gives them in its layout."""

    @with_every_remedy()
    def read_new(reading, content, needed=None, carry=(), **options):
        layout = reading.dataset.table.layout
        needed = layout.columns if needed is None else needed
        path, options = save(content), ReadOptions(**options)
        rows = read_rows(path, reading.recipe, needed, options, carry)
        return rows, rows.table.align(layout, needed)

    return read_new


@pytest.fixture(scope="module")
def read_scored(save):
    """Reads a cohort for a reading's model."""

    def read_scored(reading, content, needed=None, **options):
        layout = reading.dataset.table.layout
        needed = layout.columns if needed is None else needed
        return read_cohort(save(content), reading.recipe, layout, needed, ReadOptions(**options))

    return read_scored

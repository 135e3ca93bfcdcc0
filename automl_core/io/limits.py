"""How large an input may be. Readers check each size before they spend memory on it."""

from automl_core.core.problems import AutoMLError

BYTES = 2**30  # of a file, and of what it unpacks to
ROWS = 10_000_000
COLUMNS = 2_000_000
CELLS = 100_000_000  # the zeros of a sparse file do not count
CELL_LENGTH = 1_000_000
CLASSES = 1_000
LEVELS = 10_000


def check_bytes(size: int) -> None:
    if size > BYTES:
        raise AutoMLError(
            f"The data takes more than the limit of {BYTES:,} bytes, unpacked. "
            "Use a sample of its rows."
        )


def check_shape(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    sizes = [(rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (cells, CELLS, "cells")]
    for size, limit, unit in sizes:
        if size > limit:
            raise AutoMLError(
                f"The data has more than the limit of {limit:,} {unit}. Use a part of it."
            )

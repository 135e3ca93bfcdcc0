"""Parquet files. Importing this module needs the `parquet` extra."""

from io import BytesIO

import pyarrow as pa
from pyarrow import parquet

from automl_core.data import limits
from automl_core.data.frames import frame_grid
from automl_core.data.grid import Grid
from automl_core.errors import AutoMLError


def read_parquet(data: bytes) -> Grid:
    try:
        file = parquet.ParquetFile(BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise AutoMLError(f"The Parquet file is damaged ({error}). Export it again.") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame_grid(frame.reset_index(named) if named else frame)

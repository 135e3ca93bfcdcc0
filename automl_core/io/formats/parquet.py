"""Parquet files. Importing this module needs the `parquet` extra."""

from io import BytesIO

import pyarrow as pa
from pyarrow import compute, parquet

from automl_core.core.problems import AutoMLError
from automl_core.io import limits
from automl_core.io.frames import frame_grid
from automl_core.io.grid import Grid


def read_parquet(data: bytes) -> Grid:
    try:
        file = parquet.ParquetFile(BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        limits.check_bytes(_text_bytes(data, about.num_columns))
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise AutoMLError(f"The Parquet file is damaged ({error}). Export it again.") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame_grid(frame.reset_index(named) if named else frame)


def _text_bytes(data: bytes, columns: int) -> int:
    """The size of the text once each repeat is spelled out, found without spelling any out."""
    table = parquet.ParquetFile(BytesIO(data), read_dictionary=range(columns)).read()
    coded = (c for column in table.columns for c in column.chunks if pa.types.is_dictionary(c.type))
    return sum(
        compute.sum(compute.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for chunk in coded
    )

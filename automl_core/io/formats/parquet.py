"""Parquet files. pyarrow and pandas are imported only when one is read."""

from importlib.util import find_spec
from io import BytesIO

from automl_core.core.problems import AutoMLError, missing_extra
from automl_core.io import limits
from automl_core.io.grid import Grid


def read_parquet(data: bytes, *_: object) -> Grid:
    if not find_spec("pyarrow"):
        raise missing_extra("Reading Parquet", "parquet")
    from pyarrow import ArrowException, parquet

    from automl_core.io.frames import frame_grid

    try:
        # In nanoseconds, a date after 2262 wraps round.
        file = parquet.ParquetFile(BytesIO(data), coerce_int96_timestamp_unit="us")
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, about.num_rows * about.num_columns)
        groups = list(map(about.row_group, range(about.num_row_groups)))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        chunks = (group.column(j) for group in groups for j in range(about.num_columns))
        limits.check_shape(cells=sum(chunk.num_values for chunk in chunks))  # a list has many
        limits.check_bytes(_text_bytes(data, about.num_columns))
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (ArrowException, OSError) as error:
        raise AutoMLError(f"The Parquet file is damaged ({error}). Export it again.") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame_grid(frame.reset_index(named) if named else frame)


def _text_bytes(data: bytes, columns: int) -> int:
    """The size of the text once each repeat is spelled out, found without spelling any out."""
    from pyarrow import compute, parquet, types

    table = parquet.ParquetFile(BytesIO(data), read_dictionary=range(columns)).read()
    coded = (c for column in table.columns for c in column.chunks if types.is_dictionary(c.type))
    return sum(
        compute.sum(compute.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for chunk in coded
    )

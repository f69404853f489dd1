"""Tables and columns of polars, DuckDB and any other library that has Arrow's PyCapsule interface."""

from typing import TYPE_CHECKING, Any

from graphkit.model.errors import InvalidInput
from graphkit.model.libraries import is_instance

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def is_arrow(given: object) -> bool:
    """pandas has the interface too, but its objects are used as they are, with their index."""
    if is_instance(given, "pandas", "DataFrame") or is_instance(given, "pandas", "Series"):
        return False
    has_interface = any(hasattr(type(given), name) for name in ("__arrow_c_stream__", "__arrow_c_array__"))
    return has_interface or is_instance(given, "polars", "LazyFrame")


def from_arrow(given: Any) -> Any:
    """Return an Arrow table as a pandas data frame, an Arrow column as a list, and anything else as it is.

    This runs a lazy query and uses up a stream, so the caller keeps what it returns.
    """
    if not is_arrow(given):
        return given
    import pyarrow as pa

    if is_instance(given, "polars", "LazyFrame"):
        given = given.collect()
    chunks = pa.chunked_array(given if hasattr(given, "__arrow_c_stream__") else [pa.array(given)])
    if isinstance(given, pa.RecordBatchReader) and not len(chunks):
        raise InvalidInput("This Arrow stream has no rows left. To use a stream twice, keep its read_all().")
    if not pa.types.is_struct(chunks.type):
        return _plain(chunks).to_pylist()
    # The metadata of a table that was made from a pandas frame says which column was its index.
    metadata = given.schema.metadata if isinstance(given, pa.Table | pa.RecordBatch) else None
    names = [field.name for field in chunks.type]
    return _frame(pa.table(list(map(_plain, chunks.flatten())), names, metadata=metadata))


def _plain(column: "pa.ChunkedArray") -> "pa.ChunkedArray":
    """Return the column in a type that pandas holds as plain numbers, text or lists."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):
        parts = [_plain(pa.chunked_array([chunk.dictionary])).take(chunk.indices) for chunk in column.chunks]
        return pa.chunked_array([chunk for part in parts for chunk in part.chunks], None if parts else pa.null())
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_decimal(kind):  # DuckDB gives sums, and literals such as 0.5, as decimals.
        if kind.scale:
            return column.cast(pa.string()).cast(pa.float64())  # The direct cast does not round to the nearest.
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:  # Such long numbers are ids, which a float would merge.
            return column
    if pa.types.is_nested(kind) and "_view" in str(kind):  # pyarrow cannot give these to pandas.
        return pa.chunked_array([pa.array(column.to_pylist())])
    return column


def _frame(table: "pa.Table") -> "pd.DataFrame":
    """Whole numbers stay so beside an empty cell, where pandas would round long ones to floats."""
    import pandas as pd
    import pyarrow as pa

    with_gaps = {column.type for column in table.columns if column.null_count and pa.types.is_integer(column.type)}
    nullable = {kind: pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype() for kind in with_gaps}
    frame: pd.DataFrame = table.to_pandas(types_mapper=nullable.get)
    return frame

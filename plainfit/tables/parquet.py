"""Parquet files, whose columns already have names and types."""

from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.layout import Grid
from plainfit.tables.options import Options


def read_parquet(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    try:
        facts = pq.read_metadata(stream)
        limits.check_shape(options.name, facts.num_rows, facts.num_columns)
        groups = map(facts.row_group, range(facts.num_row_groups))
        limits.check_bytes(options.name, sum(group.total_byte_size for group in groups))
        names = []
        for field in facts.schema.to_arrow_schema():
            if pa.types.is_nested(field.type) or "binary" in str(field.type):
                notes.append(f"Column {field.name!r} holds lists or bytes, so it is left out.")
            elif not field.name.startswith("__index_level_"):  # An unnamed index of pandas.
                names.append(field.name)
        # As dictionaries, so that a text repeated in every row is measured before it is copied.
        table = pq.ParquetFile(stream, read_dictionary=names).read(names, use_threads=False)
        limits.check_bytes(options.name, sum(map(_text_bytes, table.columns)))
        body = pd.DataFrame(dict(enumerate(map(_cells, table.columns))), copy=False)
    except (PlainfitError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise PlainfitError(
            f"{options.name} is not a readable Parquet file; get a whole copy, or save it as CSV."
        ) from None
    return Grid(table.column_names, body.set_axis(body.index + 1), ".")


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = (pc.binary_length(c.dictionary.cast("string")).take(c.indices) for c in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def _cells(column: pa.ChunkedArray) -> pd.Series:
    kind = column.type
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        # By way of its digits, so that 0.1 does not become 0.10000000149.
        return pd.Series(column.cast("string").cast("float64").to_numpy())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return pd.Series(column.to_numpy())
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return pd.Series(column.to_pandas(), dtype="str")
    return pd.Series(column.cast("large_string"), dtype="str")

"""Parquet, Stata and JSON files, whose columns already have names and types."""

import json
import re
import struct
import warnings
from collections.abc import Iterator
from typing import IO, Any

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
        return _grid(table)
    except (PlainfitError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise PlainfitError(
            f"{options.name} is not a readable Parquet file; get a whole copy, or save it as CSV."
        ) from None


def read_stata(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_stata(stream)
    except (ValueError, LookupError, OSError, StopIteration, struct.error) as error:
        raise PlainfitError(
            f"{options.name} is a Stata file that cannot be read ({str(error).strip()[:80]}); "
            "export it from Stata as CSV."
        ) from None
    limits.check_shape(options.name, *frame.shape)
    return _frame_grid(frame, notes)


def read_json(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    content, name = stream.read(limits.MAX_JSON_BYTES + 1), options.name
    limits.check_limit(name, len(content), limits.MAX_JSON_BYTES, "bytes of JSON")
    try:
        text = content.decode(options.encoding or json.detect_encoding(content))
        text = re.sub(r"(?m)^ *(//|```).*", "", re.sub(r"\r\n?", "\n", text)).strip()
        value, end = json.JSONDecoder().raw_decode(text)
        if end < len(text):  # JSON Lines. A blank line stays, so that an error names the right one.
            value = json.loads("[" + re.sub(r"(?<=\S) *\n", ",\n", text) + "]")
        records = [dict(_flat(record)) for record in _records(value)]
    except (ValueError, RecursionError) as error:
        raise PlainfitError(f"{name} is damaged JSON ({error}); correct it.") from None
    if not records:
        raise PlainfitError(
            f"{name} is JSON, but holds no table; give a list of records, such as "
            '[{"area": 52, "price": 310}, ...], or one record on each line.'
        )
    limits.check_shape(name, len(records), len(set[str]().union(*records)))
    return _frame_grid(pd.DataFrame(records, dtype=object), notes)


def _records(value: Any) -> list[dict[str, Any]]:
    """Of a list of objects, also as the only one in an object, or of pandas' other layouts."""
    match value:
        case list():
            return value if all(isinstance(each, dict) for each in value) else []
        case {"columns": list(names), "data": list(rows)} if all(type(r) is list for r in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    parts = list(value.values())
    if lists := [found for part in parts if isinstance(part, list) and (found := _records(part))]:
        return [] if lists[1:] else lists[0]
    if all(key.isdigit() for key in value):
        return _records(parts)
    if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        numbered = all(key.isdigit() for key in parts[0])
        return [{name: part[key] for name, part in value.items()} for key in parts[0] if numbered]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return [] if any(isinstance(part, list | dict) for part in parts) else [value]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _frame_grid(frame: pd.DataFrame, notes: list[str]) -> Grid:
    columns = {}
    for name, column in frame.items():
        if column.dtype == object and any(isinstance(cell, list) for cell in column):
            notes.append(f"Column {name!r} holds lists, so it is left out.")
        else:
            columns[name] = pa.array(column if column.dtype.kind in "iuf" else column.astype("str"))
    return _grid(pa.table(columns))


def _grid(table: pa.Table) -> Grid:
    body = pd.DataFrame(dict(enumerate(map(_cells, table.columns))), copy=False)
    return Grid(table.column_names, body.set_axis(pd.RangeIndex(1, len(body) + 1, name="row")), ".")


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

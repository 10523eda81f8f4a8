"""The largest table that is read."""

from plainfit.errors import PlainfitError

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 250_000_000
MAX_JSON_BYTES = 100_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 60_000_000


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise PlainfitError(
            f"{name} is past the limit of {limit:,} {unit}; keep fewer rows or columns."
        )


def check_bytes(name: str, count: int) -> None:
    check_limit(name, count, MAX_BYTES, "bytes after decompression")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells")

"""How to read a file, from its message."""

from functools import partial

from plainfit.tables.names import match_names
from plainfit.tables.numbers import tidy
from plainfit.tables.options import Options
from plainfit.v1.table_pb2 import ReadOptions


def options_from_wire(name: str, given: ReadOptions) -> Options:
    return Options(
        name,
        given.encoding or None,
        given.separator or None,
        given.decimal or None,
        given.header_line if given.HasField("header_line") else None,
        [tidy(name) for name in given.names],
        given.sheet or None,
        frozenset(map(tidy, given.missing)),
        partial(match_names, list(given.text)),
    )

"""CSV that a spreadsheet can open without running any of its text."""

import re
from typing import IO

import pandas as pd

_COMMAND = re.compile(r"^(?![+-]$|[+-][0-9.,]+(?:[eE][+-]?[0-9]+)?$)(?=[=+\-@\t\r])")


def to_csv(table: pd.DataFrame, stream: IO[bytes]) -> None:
    """Text that starts like a spreadsheet formula gets an apostrophe before it."""
    safe = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind not in "biuf":
            safe[name] = column.map(_as_text, na_action="ignore")
    header = [_as_text(name) for name in table.columns]
    safe.to_csv(stream, header=header, index=False, encoding="utf-8", lineterminator="\n")
    stream.flush()


def _as_text(cell: object) -> str:
    return _COMMAND.sub("'", str(cell))

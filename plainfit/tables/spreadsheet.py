"""CSV that a spreadsheet can open without running any of its text."""

from typing import IO

import pandas as pd

from plainfit.tables.numbers import read_number

_COMMANDS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE = r"-[0-9]+(\.[0-9]+)?"  # Most cells that start so, which need no closer look.


def to_csv(table: pd.DataFrame, stream: IO[bytes]) -> None:
    """Text that starts like a spreadsheet formula gets an apostrophe before it."""
    safe = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind not in "biuf":
            texts = (
                column
                if column.dtype == "str"
                else column.map(str, na_action="ignore").astype("str")
            )
            doubtful = texts.str.startswith(_COMMANDS) & ~texts.str.fullmatch(_NEGATIVE)
            safe[name] = texts.mask(
                doubtful, texts.where(doubtful).map(_as_text, na_action="ignore")
            )
    header = [_as_text(name) for name in table.columns]
    safe.to_csv(stream, header=header, index=False, encoding="utf-8", lineterminator="\n")
    stream.flush()


def _as_text(cell: object) -> str:
    text = str(cell)
    harmless = not text.startswith(_COMMANDS) or not text.strip("+-") or read_number(text)
    return text if harmless else f"'{text}"
